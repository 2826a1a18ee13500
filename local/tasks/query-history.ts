/** https://docs.snowflake.com/en/sql-reference/functions/query_history */
import { Access, accountObject } from "../account/access";
import { compilationError } from "../account/errors";
import type { Session, TableFunction } from "../account/extension";
import { USER, WAREHOUSE } from "../account/objects";
import type { QueryRecord } from "../account/query-log";
import { type Layout, numberColumn, timeColumn } from "../account/results";
import { DAY } from "../account/time";
import { type Arguments, tableFunction } from "./table-function";
import { TASK } from "./task";

const QUERY: Layout<[QueryRecord]> = {
  QUERY_ID: ({ id }) => id,
  QUERY_TEXT: ({ text }) => text,
  DATABASE_NAME: ({ database }) => database,
  SCHEMA_NAME: ({ schema }) => schema,
  QUERY_TYPE: ({ type }) => type ?? "UNKNOWN",
  SESSION_ID: numberColumn(({ session }) => session),
  USER_NAME: ({ task }) => (task ? "SYSTEM" : USER),
  ROLE_NAME: ({ role }) => role,
  WAREHOUSE_NAME: ({ warehouse }) => warehouse,
  WAREHOUSE_SIZE: ({ warehouseSize }) => warehouseSize,
  QUERY_TAG: ({ tag }) => tag,
  EXECUTION_STATUS: ({ failure }) => (failure ? "FAILED_WITH_ERROR" : "SUCCESS"),
  ERROR_CODE: numberColumn(({ failure }) => failure && Number(failure.code)),
  ERROR_MESSAGE: ({ failure }) => failure?.message,
  START_TIME: timeColumn(({ started }) => started),
  END_TIME: timeColumn(({ ended }) => ended),
  TOTAL_ELAPSED_TIME: numberColumn(({ started, ended }) => ended - started),
  EXECUTION_TIME: numberColumn(({ started, ended }) => ended - started),
  ROWS_PRODUCED: numberColumn(({ rowsProduced }) => rowsProduced),
  ROWS_INSERTED: numberColumn(({ rowsInserted }) => rowsInserted),
};

export const QUERY_HISTORY: TableFunction = tableFunction(
  "QUERY_HISTORY",
  ["END_TIME_RANGE_START", "END_TIME_RANGE_END", "RESULT_LIMIT", "INCLUDE_CLIENT_GENERATED_STATEMENT"],
  QUERY,
  queryHistory,
);

async function queryHistory(session: Session, args: Arguments): Promise<QueryRecord[]> {
  const oldest = session.account.now() - 7 * DAY;
  const start = (await args.time("END_TIME_RANGE_START")) ?? oldest;
  const end = (await args.time("END_TIME_RANGE_END")) ?? Infinity;
  if (start < oldest) throw compilationError("Cannot retrieve data from more than 7 days ago.");
  return session.account.queries
    .read()
    .filter(({ ended }) => ended >= start && ended <= end)
    .filter(visibleTo(session))
    .slice(-args.limit(100))
    .reverse();
}

/** The account's one user sees what she ran. What a task ran takes a privilege. */
function visibleTo({ account: { catalog }, role }: Session): (record: QueryRecord) => boolean {
  const access = new Access(catalog, role);
  if (access.has("MONITOR EXECUTION", accountObject(catalog))) return () => true;
  return ({ task, warehouse = "" }) =>
    !task ||
    [catalog.get(TASK, task), catalog.get(WAREHOUSE, [warehouse])].some(
      (object) => object && (access.has("MONITOR", object) || access.has("OPERATE", object)),
    );
}
