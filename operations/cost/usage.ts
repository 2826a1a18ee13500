// What each task has used, from the statements that carry its name as their QUERY_TAG.
import type { Plan } from "../../compiler/plan";
import { id, raw, sql, text } from "../../compiler/sql";
import { type Connection, records } from "../../syntax/connection";
import { creditsFor } from "./rates";

export interface TaskUsage {
  readonly task: string;
  readonly table: string | null;
  /** Those inside its block and its procedures. */
  readonly statements: number;
  /** How many of those needed a warehouse. */
  readonly warehouseStatements: number;
  /** The time that these ran. */
  readonly seconds: number;
  /** That time at the warehouse's rate, as if the task had it alone. */
  readonly credits: number;
}

export interface Usage {
  /** When the earliest statement that is counted ended. */
  readonly since: string | null;
  /** False if the account has run too many statements to read them all. */
  readonly isWhole: boolean;
  /** The costliest first. */
  readonly tasks: readonly TaskUsage[];
}

/** The most that QUERY_HISTORY returns, of all the account's statements that the role sees. */
const PAGE = 10_000;
const MOST_PAGES = 30;
/** It refuses a start that is seven days ago by the time that it looks. */
const MARGIN_MINUTES = 10;

export async function readUsage(connection: Connection, plan: Plan, days: number, page = PAGE): Promise<Usage> {
  const planned = plan.graphs.flatMap(({ tasks }) => tasks);
  const tables = new Map(planned.map(({ name, step }) => [name.name, step?.target.table ?? null]));
  const used = new Map<string, TaskUsage>();
  let since: string | null = null;
  let end: string | undefined;
  for (let pages = 0; pages < MOST_PAGES; pages++) {
    const rows = records(await connection.execute(pageQuery(plan, days, end, page)));
    const isLast = rows.reduce((sum, row) => sum + Number(row.STATEMENTS), 0) < page;
    // A full page may end among the statements of one instant. The next page has them all.
    const next = isLast ? undefined : (rows.find((row) => row.IS_OLDEST === "true")?.FIRST_END ?? undefined);
    for (const row of rows.filter(({ IS_OLDEST }) => isLast || IS_OLDEST !== "true")) {
      const [task, size] = [row.TASK ?? "", row.WAREHOUSE_SIZE];
      const table = tables.get(task);
      if (table === undefined) continue;
      const [statements, seconds] = [Number(row.STATEMENTS), size ? Number(row.MILLISECONDS) / 1000 : 0];
      const before = used.get(task);
      used.set(task, {
        task,
        table,
        statements: (before?.statements ?? 0) + statements,
        warehouseStatements: (before?.warehouseStatements ?? 0) + (size ? statements : 0),
        seconds: (before?.seconds ?? 0) + seconds,
        credits: (before?.credits ?? 0) + creditsFor(size ?? "", seconds),
      });
      if (row.FIRST_END && (since === null || row.FIRST_END < since)) since = row.FIRST_END;
    }
    const isStuck = next === end;
    end = next;
    if (isLast || isStuck) break;
  }
  return { since, isWhole: end === undefined, tasks: [...used.values()].sort((a, b) => b.credits - a.credits) };
}

/** A block or a call has a row of its own, whose time is that of the statements inside it once more. */
const IS_ENVELOPE = raw("QUERY_TYPE IN ('CALL', 'UNKNOWN') OR QUERY_TEXT ILIKE 'EXECUTE IMMEDIATE%'");

function pageQuery({ vault: { settings } }: Plan, days: number, end: string | undefined, page: number): string {
  const isOurs = sql`DATABASE_NAME = ${text(settings.database)} AND SCHEMA_NAME = ${text(settings.schemas.utilities)}`;
  return String(sql`
    SELECT TASK, WAREHOUSE_SIZE, IS_OLDEST, COUNT(*) AS STATEMENTS, SUM(EXECUTION_TIME) AS MILLISECONDS,
      TO_VARCHAR(CONVERT_TIMEZONE('UTC', MIN(END_TIME)), 'YYYY-MM-DD"T"HH24:MI:SS.FF3"Z"') AS FIRST_END
    FROM (
      SELECT IFF(${isOurs} AND NOT (${IS_ENVELOPE}), QUERY_TAG, NULL) AS TASK, WAREHOUSE_SIZE, EXECUTION_TIME, END_TIME,
        END_TIME = MIN(END_TIME) OVER () AS IS_OLDEST
      FROM TABLE(${id(settings.database)}.INFORMATION_SCHEMA.QUERY_HISTORY(
        END_TIME_RANGE_START => DATEADD('minute', ${MARGIN_MINUTES - days * 1440}, CURRENT_TIMESTAMP()),
        END_TIME_RANGE_END => ${end === undefined ? sql`CURRENT_TIMESTAMP()` : sql`${text(end)}::TIMESTAMP_LTZ`},
        RESULT_LIMIT => ${page}))
    )
    GROUP BY TASK, WAREHOUSE_SIZE, IS_OLDEST`);
}
