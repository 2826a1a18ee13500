/** The JSON bodies of Snowflake's HTTP protocol. */
import type { Result } from "../../syntax/connection";
import { Cursor } from "../../syntax/cursor";
import { toWireColumn, toWireValue } from "../../syntax/wire";
import type { Outcome, Session } from "../account/extension";
import { toSqlError } from "../values";
import { parametersOf } from "./parameters";

export interface Reply {
  readonly success: boolean;
  readonly code?: string;
  readonly message?: string;
  readonly data?: object;
}

const ROWS_PER_CHUNK = 5000;
const DML_TYPE_IDS: Readonly<Record<string, number>> = {
  INSERT: 0x3100,
  UPDATE: 0x3200,
  DELETE: 0x3300,
  MERGE: 0x3400,
};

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

function chunkOf({ columns, rows }: Result, index: number): (string | null)[][] {
  const chunk = rows.slice(index * ROWS_PER_CHUNK, (index + 1) * ROWS_PER_CHUNK);
  return chunk.map((row) => columns.map(({ type }, at) => toWireValue(row[at] ?? null, type)));
}

/** A chunk is rows with commas between them, without the brackets around them all. */
export function chunkText(result: Result, index: number): string {
  return JSON.stringify(chunkOf(result, index)).slice(1, -1);
}

/** A driver reads a statement's row count from its result if this says that it is DML. */
function statementTypeId(statement: string, { rowsAffected }: Outcome): number | undefined {
  if (rowsAffected === undefined) return undefined;
  return DML_TYPE_IDS[new Cursor(statement).keyword()];
}

/** The first rows come along, and the others are fetched in chunks from `origin`. */
export function rowsReply(
  statement: string,
  result: Outcome,
  session: Session,
  queryId: string,
  origin: string,
): Reply {
  const total = result.rows.length;
  const chunks: object[] = [];
  for (let index = 1; index * ROWS_PER_CHUNK < total; index++) {
    const rowCount = Math.min(ROWS_PER_CHUNK, total - index * ROWS_PER_CHUNK);
    const size = Buffer.byteLength(chunkText(result, index));
    chunks.push({
      url: `${origin}/chunks/${queryId}/${index}`,
      rowCount,
      uncompressedSize: size,
      compressedSize: size,
    });
  }
  return success({
    queryId,
    version: 1,
    statementTypeId: statementTypeId(statement, result),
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
