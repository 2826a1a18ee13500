import { BOOLEAN, DATE, INTEGER, VARCHAR, type DataType } from "../../../syntax/data-types";
import { storageFacts } from "../../marts/facts";
import { UNKNOWN_DATE } from "../../marts/keys";
import type { Calendar } from "../../marts/types";
import { id, join, list, sql, text, type Sql } from "../../sql";
import type { MartKind } from "../kind";

const DAY_MS = 86_400_000;
const MONTHS = "January February March April May June July August September October November December";
const WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

const nameOf = (number: Sql, all: string): Sql => sql`SPLIT_PART(${text(all)}, ' ', ${number})`;
const column = (name: string, type: DataType, value: Sql): { name: string; type: DataType; value: Sql } => ({
  name,
  type,
  value,
});

/** Weeks are ISO weeks, so that nothing depends on a session's settings. */
export const CALENDAR_COLUMNS = [
  column("DATE", DATE, sql`dv_day`),
  column("YEAR", INTEGER, sql`YEAR(dv_day)`),
  column("QUARTER", INTEGER, sql`QUARTER(dv_day)`),
  column("MONTH", INTEGER, sql`MONTH(dv_day)`),
  column("MONTH_NAME", VARCHAR, nameOf(sql`MONTH(dv_day)`, MONTHS)),
  column("YEAR_MONTH", VARCHAR, sql`TO_VARCHAR(dv_day, 'YYYY-MM')`),
  column("DAY_OF_MONTH", INTEGER, sql`DAYOFMONTH(dv_day)`),
  column("DAY_OF_YEAR", INTEGER, sql`DAYOFYEAR(dv_day)`),
  column("DAY_OF_WEEK", INTEGER, sql`DAYOFWEEKISO(dv_day)`),
  column("DAY_NAME", VARCHAR, nameOf(sql`DAYOFWEEKISO(dv_day)`, WEEKDAYS)),
  column("ISO_YEAR", INTEGER, sql`YEAROFWEEKISO(dv_day)`),
  column("ISO_WEEK", INTEGER, sql`WEEKISO(dv_day)`),
  column("WEEK_START", DATE, sql`DATEADD('day', 1 - DAYOFWEEKISO(dv_day), dv_day)`),
  column("MONTH_START", DATE, sql`DATE_TRUNC('month', dv_day)`),
  column("MONTH_END", DATE, sql`LAST_DAY(dv_day)`),
  column("IS_WEEKEND", BOOLEAN, sql`DAYOFWEEKISO(dv_day) > 5`),
];

/** The date dimension: a row for each day. */
export const CALENDAR: MartKind = {
  title: "Date dimension",
  plural: "Dimensions",
  tablePattern: "DIM_{name}",
  workload: "snapshots",
  parents: () => [],
  query: (_context, { key, from, to }: Calendar) => sql`
    SELECT dv_day AS ${id(key)},
      ${join(
        CALENDAR_COLUMNS.map(({ name, value }) => sql`${value} AS ${id(name)}`),
        ",\n",
      )}
    FROM (
      SELECT DATEADD('day', ROW_NUMBER() OVER (ORDER BY SEQ4()) - 1, ${text(from)}::DATE) AS dv_day
      FROM TABLE(GENERATOR(ROWCOUNT => ${(Date.parse(to) - Date.parse(from)) / DAY_MS + 1}))
    )
    UNION ALL
    -- The unknown member.
    SELECT ${list([UNKNOWN_DATE, ...CALENDAR_COLUMNS.map(() => sql`NULL`)])}`,
  lineage: () => [],
  audit: () => [],
  facts: ({ from, to, targetLag }: Calendar) => ({ Days: `from ${from} to ${to}`, ...storageFacts(targetLag) }),
  drawing: () => ({}),
};
