/** A staged file as rows that DuckDB can read. */
import { writeFile } from "node:fs/promises";
import { text } from "../../common/duckdb-sql";
import {
  BINARY,
  BOOLEAN,
  type DataType,
  DATE,
  FLOAT,
  INTEGER,
  parseDataType,
  TIMESTAMP_NTZ,
  VARCHAR,
  VARIANT,
} from "../../syntax/data-types";
import { notSupported } from "../account/errors";
import type { LocalSession } from "../account/session";
import type { Typed } from "../values";
import type { StagedFile } from "./folders";
import type { Records } from "./text-files";

export interface FileRows {
  readonly from: string;
  /** Of the fields, where the file has names for them. */
  readonly names?: readonly string[];
  /** From 0. */
  field(index: number): Typed;
}

const PARQUET_TYPES: Readonly<Record<string, DataType>> = {
  VARCHAR,
  BOOLEAN,
  DATE,
  BLOB: BINARY,
  DOUBLE: FLOAT,
  TIMESTAMP: TIMESTAMP_NTZ,
};

function typeOf(stored: string): DataType {
  if (stored.startsWith("DECIMAL")) return parseDataType(stored);
  const type = /^U?(TINY|SMALL|BIG)?INT(EGER)?$/.test(stored) ? INTEGER : PARQUET_TYPES[stored];
  if (type) return type;
  throw notSupported(`a staged column of the type ${stored}`);
}

export async function parquetRows(session: LocalSession, { path }: StagedFile): Promise<FileRows> {
  // DuckDB takes a path for a pattern.
  const source = `read_parquet(${text(path.replace(/[*?[]/g, "[$&]"))}, hive_partitioning = false)`;
  const { rows: fields } = await session.channel.run(`DESCRIBE FROM ${source}`);
  return {
    from: `${source} AS file(${fields.map((_, index) => `f${index}`).join(", ")})`,
    names: fields.map(([name]) => String(name)),
    field: (index) => ({ sql: `file.f${index}`, type: typeOf(String(fields[index]?.[1])) }),
  };
}

const LONGEST_RECORD = 2 ** 28;

/** Hands the records over through a file at `path`. Those of JSON are in a variant's stored form. */
export async function recordRows({ names, rows }: Records, isJson: boolean, path: string): Promise<FileRows> {
  let longest = 0;
  const lines = rows.map((fields) => {
    const line = `${JSON.stringify({ fields })}\n`;
    longest = Math.max(longest, Buffer.byteLength(line));
    return line;
  });
  await writeFile(path, lines.join(""));
  const layout = `format = 'newline_delimited', columns = {fields: 'VARCHAR[]'}, hive_partitioning = false`;
  return {
    from: `read_json(${text(path)}, ${layout}, maximum_object_size = ${Math.min(LONGEST_RECORD, longest + 2 ** 20)}) AS file`,
    names,
    field: (index) => ({ sql: `file.fields[${index + 1}]`, type: isJson ? VARIANT : VARCHAR }),
  };
}
