// Snapshot dates. None of these expressions depends on a session's time zone or on the day that its weeks start.
import { id, join, or, sql, text, type Sql } from "../sql";
import type { Cadence, SnapshotTable, SnapshotsBase } from "../vault";
import { extreme } from "./content";

export const SNAPSHOT_DATE = "SNAPSHOT_DATE";

export const FIRST_POSSIBLE_DAY = "1900-01-02";
export const LAST_POSSIBLE_DAY = "2199-12-31";

export const date = (day: string): Sql => sql`${text(day)}::DATE`;

export const dayAfter = (day: Sql): Sql => sql`DATEADD('day', 1, ${day})`;

/** The last day that has snapshots, given the time in UTC. */
export function lastDay({ to }: SnapshotsBase, now: Sql): Sql {
  return to === undefined ? sql`DATEADD('day', -1, ${now}::DATE)` : date(to);
}

export function isSnapshotDate(cadence: Cadence, day: Sql): Sql {
  return { day: sql`TRUE`, week: sql`DAYOFWEEKISO(${day}) = 7`, month: sql`${day} = LAST_DAY(${day})` }[cadence];
}

/** The latest snapshot date on or before a day. */
export function latestDate(cadence: Cadence, day: Sql): Sql {
  return {
    day,
    week: sql`DATEADD('day', -MOD(DAYOFWEEKISO(${day}), 7), ${day})`,
    month: sql`DATEADD('day', -1, DATE_TRUNC('month', ${dayAfter(day)}))`,
  }[cadence];
}

/** The date of the newest snapshot of any cadence, given the time in UTC. */
export function newestDate(target: SnapshotsBase, now: Sql): Sql {
  const dates = target.tables.map(({ cadence }) => latestDate(cadence, lastDay(target, now)));
  return extreme(sql`GREATEST`, dates);
}

/** The first snapshot date after a day. */
export function nextDate(cadence: Cadence, day: Sql): Sql {
  return {
    day: dayAfter(day),
    week: sql`DATEADD('day', 7 - MOD(DAYOFWEEKISO(${day}), 7), ${day})`,
    month: sql`LAST_DAY(${dayAfter(day)})`,
  }[cadence];
}

/** The first day of the span that holds the `keep` latest snapshots. */
export function keptFrom(cadence: Cadence, keep: number, last: Sql): Sql {
  return cadence === "month"
    ? sql`DATEADD('month', ${-keep}, DATE_TRUNC('month', ${dayAfter(last)}))`
    : sql`DATEADD('day', ${1 - keep * (cadence === "week" ? 7 : 1)}, ${last})`;
}

/** Whether a table holds a snapshot for a day. */
export function holds({ cadence, keep }: SnapshotTable, day: Sql, last: Sql): Sql {
  if (keep === undefined) return isSnapshotDate(cadence, day);
  const isKept = sql`${day} >= ${keptFrom(cadence, keep, last)}`;
  return cadence === "day" ? isKept : sql`(${isSnapshotDate(cadence, day)} AND ${isKept})`;
}

const DAY_MS = 86_400_000;

/**
 * The dates up to `last` that any of the tables holds. They are counted out from digits, since a dynamic table cannot
 * refresh incrementally from a generator, and may look at the clock only in a filter.
 */
export function calendar(target: SnapshotsBase, tables: readonly SnapshotTable[], last: Sql): Sql {
  const day = id(SNAPSHOT_DATE);
  const span = (Date.parse(target.to ?? LAST_POSSIBLE_DAY) - Date.parse(target.from)) / DAY_MS;
  const places = [...String(span)].map((_, place) => 10 ** place);
  const digits = places.map(
    (worth) => sql`(VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) AS d${worth} (digit)`,
  );
  const number = join(
    places.map((worth) => sql`${worth > 1 && sql`${worth} * `}d${worth}.digit`),
    " + ",
  );
  return sql`
    SELECT ${day}
    FROM (
      SELECT DATEADD('day', ${number}, ${date(target.from)}) AS ${day}
      FROM ${join(digits, ",\n  ")}
    )
    WHERE ${day} <= ${last}
      ${!holdsEveryDay(tables) && sql`AND (${or(tables.map((table) => holds(table, day, last)))})`}`;
}

/** The same dates, for a task. It knows the last day before it starts, and so counts no further. */
export function calendarUpTo({ from, tables }: SnapshotsBase, last: Sql): Sql {
  const day = id(SNAPSHOT_DATE);
  return sql`
    SELECT DATEADD('day', INDEX, ${date(from)}) AS ${day}
    FROM TABLE(FLATTEN(ARRAY_GENERATE_RANGE(0, DATEDIFF('day', ${date(from)}, ${last}) + 1)))
    ${!holdsEveryDay(tables) && sql`WHERE ${or(tables.map((table) => holds(table, day, last)))}`}`;
}

function holdsEveryDay(tables: readonly SnapshotTable[]): boolean {
  return tables.some(({ cadence, keep }) => cadence === "day" && keep === undefined);
}
