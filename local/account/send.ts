import type { DuckDBConnection, DuckDBValue } from "@duckdb/node-api";

export interface Reply {
  readonly rows: DuckDBValue[][];
  readonly rowsChanged: number;
}

/**
 * Runs SQL with one hand-over to DuckDB's threads, where `runAndReadAll` takes another for each chunk and for the end.
 * Of several statements, the reply is the first query's, or else the last statement's.
 */
export async function send(connection: DuckDBConnection, sql: string): Promise<Reply> {
  const result = await connection.run(sql);
  const chunks = Array.from({ length: result.chunkCount }, (_, index) => result.getChunk(index));
  return { rows: chunks.flatMap((chunk) => chunk.getRows()), rowsChanged: result.rowsChanged };
}
