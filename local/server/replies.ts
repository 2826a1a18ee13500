/** The JSON bodies of Snowflake's HTTP protocol. */
import type { Result } from "../../syntax/connection";
import { toWireColumn, toWireValue } from "../../syntax/wire";
import type { Session } from "../account/extension";
import { toSqlError } from "../values";

export interface Reply {
  readonly success: boolean;
  readonly code?: string;
  readonly message?: string;
  readonly data?: object;
}

const SESSION_PARAMETERS = [
  "TIMEZONE",
  "DATE_OUTPUT_FORMAT",
  "TIME_OUTPUT_FORMAT",
  "TIMESTAMP_OUTPUT_FORMAT",
  "TIMESTAMP_NTZ_OUTPUT_FORMAT",
  "BINARY_OUTPUT_FORMAT",
];

const ROWS_PER_CHUNK = 5000;

export function success(data: object = {}): Reply {
  return { success: true, data };
}

export function refusal(code: string, message: string, data: object = {}): Reply {
  return { success: false, code, message, data };
}

export function failure(error: unknown, queryId: string): Reply {
  const { code, message, sqlState } = toSqlError(error);
  return refusal(code, message, { queryId, sqlState, errorCode: code });
}

export function inProgress(queryId: string, detached: boolean): Reply {
  return { ...success({ queryId, getResultUrl: `/queries/${queryId}/result` }), code: detached ? "333334" : "333333" };
}

export function parametersOf(session: Session): object[] {
  return SESSION_PARAMETERS.map((name) => ({ name, value: session.parameter(name) }));
}

export function chunkOf({ columns, rows }: Result, index: number): (string | null)[][] {
  const chunk = rows.slice(index * ROWS_PER_CHUNK, (index + 1) * ROWS_PER_CHUNK);
  return chunk.map((row) => columns.map(({ type }, at) => toWireValue(row[at] ?? null, type)));
}

/** The first rows come along, and the others are fetched in chunks from `origin`. */
export function rowsReply(result: Result, session: Session, queryId: string, origin: string): Reply {
  const total = result.rows.length;
  const chunks: object[] = [];
  for (let index = 1; index * ROWS_PER_CHUNK < total; index++) {
    const rowCount = Math.min(ROWS_PER_CHUNK, total - index * ROWS_PER_CHUNK);
    chunks.push({ url: `${origin}/chunks/${queryId}/${index}`, rowCount });
  }
  return success({
    queryId,
    version: 1,
    queryResultFormat: "json",
    parameters: parametersOf(session),
    rowtype: result.columns.map(({ name, type }) => ({ name, nullable: true, ...toWireColumn(type) })),
    rowset: chunkOf(result, 0),
    chunks,
    total,
    returned: total,
    finalDatabaseName: session.database,
    finalSchemaName: session.schema,
    finalWarehouseName: session.warehouse,
    finalRoleName: session.role,
  });
}
