import { createWriteStream } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { type DuckDBConnection, DuckDBInstance, type Json } from "@duckdb/node-api";
import { makeScratch } from "../../common/scratch-folder";
import { text } from "../../common/duckdb-sql";
import type { FileTable } from "./table";

/** A row of a file, and the line on which it starts. */
export interface Row {
  readonly line: number;
  readonly fields: readonly (string | null)[];
}

export async function withScratch<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const scratch = makeScratch("dv-land-");
  try {
    return await work(scratch.folder);
  } finally {
    scratch.remove();
  }
}

/** A private DuckDB, which reads files in bounded memory whichever target they are for. */
export class Workspace {
  private names = 0;

  private constructor(
    readonly folder: string,
    private readonly connection: DuckDBConnection,
  ) {}

  static async use<T>(folder: string, work: (workspace: Workspace) => Promise<T>): Promise<T> {
    const instance = await DuckDBInstance.create(":memory:", {
      memory_limit: "600MB",
      threads: String(Math.min(4, availableParallelism())),
      temp_directory: join(folder, "spill"),
      autoinstall_known_extensions: "false",
    });
    const connection = await instance.connect();
    try {
      return await work(new Workspace(folder, connection));
    } finally {
      connection.closeSync();
      instance.closeSync();
    }
  }

  async query(sql: string): Promise<Json[][]> {
    return (await this.connection.runAndReadAll(sql)).getRowsJson();
  }

  /** A name that no other table or file here has. */
  newName(stem: string): string {
    return `${stem}_${++this.names}`;
  }

  /** Writes rows as a file that DuckDB is sure to read, and gives the query that reads it. */
  async store(rows: AsyncIterable<Row>, width: number, unit = "line"): Promise<Pick<FileTable, "query" | "locate">> {
    const path = join(this.folder, `${this.newName("rows")}.csv`);
    let longest = 0;
    await pipeline(async function* () {
      let batch = "";
      for await (const { line, fields } of rows) {
        const row = [line, ...fields.map((field) => (field === null ? "" : `"${field.replaceAll('"', '""')}"`))].join();
        longest = Math.max(longest, Buffer.byteLength(row));
        batch += `${row}\n`;
        if (batch.length < 65_536) continue;
        yield batch;
        batch = "";
      }
      yield batch;
    }, createWriteStream(path));
    const options = "header = false, allow_quoted_nulls = false, new_line = '\\n'";
    const query = `FROM ${readCsv(path, ["line", ...columnNames(width)], ",", options, longest + 2)}`;
    return {
      query,
      locate: async (row) => `${unit} ${await this.query(`SELECT line ${query} LIMIT 1 OFFSET ${row - 1}`)}`,
    };
  }
}

export function columnNames(count: number): string[] {
  return Array.from({ length: count }, (_, index) => `c${index}`);
}

/** A path as a literal in which DuckDB sees no wildcard. */
export function pathLiteral(path: string): string {
  return text(path.replace(/[*?[]/g, "[$&]"));
}

/** DuckDB's parallel reader can drop a longer last row without a word. */
export const LONGEST_PARALLEL_ROW = 2 * 1024 * 1024;

export function readCsv(
  path: string,
  names: readonly string[],
  delimiter: string,
  options: string,
  longestRow = 0,
): string {
  const limit = Math.max(longestRow, LONGEST_PARALLEL_ROW);
  return `read_csv(${pathLiteral(path)}, columns = {${names.map((name) => `${name}: 'VARCHAR'`).join(", ")}},
    delim = ${text(delimiter)}, quote = '"', escape = '"', auto_detect = false, strict_mode = true, compression = 'none',
    hive_partitioning = false, max_line_size = ${limit}, buffer_size = ${4 * limit},
    parallel = ${limit === LONGEST_PARALLEL_ROW}, ${options})`;
}
