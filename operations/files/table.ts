// What all formats have in common: a file as a table of text, and what can be wrong with it.
import type { FileSettings } from "../../compiler/vault";
import type { DataType } from "../../syntax/data-types";
import { OperationError, messageOf } from "../errors";
import { shortened } from "../format";
import type { Workspace } from "./workspace";

export const LONGEST_ROW = 16 * 1024 * 1024;

/** What databases write for null when they export text. */
export const NULL_TEXTS: readonly string[] = ["NULL", "null", "\\N"];

export type FileFormat = "csv" | "json" | "parquet" | "xlsx";

export interface FileColumn {
  /** As Snowflake stores it. */
  readonly name: string;
  readonly type: DataType;
}

/** What a user can say about a file. All of it is worked out when left out. */
export interface FileOptions extends FileSettings {
  readonly format?: FileFormat | "jsonl";
  /** Values for the columns that the file lacks. */
  readonly set?: Readonly<Record<string, string>>;
}

/** An option replaces the source's setting. `dates` and `decimal` replace only what it says of the same columns. */
export function withDefaults(options: FileOptions, defaults: FileSettings = {}): FileOptions {
  const both = (key: "dates" | "decimal"): string[] => [...(defaults[key] ?? []), ...(options[key] ?? [])];
  return { ...defaults, ...options, dates: both("dates"), decimal: both("decimal") };
}

/** A file whose format and layout are known. */
export interface OpenFile {
  /** Its own columns, with a type where the format states one. */
  describe(workspace: Workspace): Promise<readonly { readonly name: string; readonly type?: DataType }[]>;
  read(columns: readonly FileColumn[], workspace: Workspace): Promise<FileTable>;
}

/** A file as DuckDB reads it. */
export interface FileTable {
  /** A query with a text column for each wanted column, in order: `c0`, `c1` and so on. It has no empty rows. */
  readonly query: string;
  /** The names that the file gives its columns, wanted or not. */
  readonly headers: readonly string[];
  /** Whether `1.234` can be taken to have a decimal point, because whatever writes this format writes one. */
  readonly impliesPoint: boolean;
  /** What the user should know of how it is read. */
  readonly warnings?: readonly string[];
  /** Where the query's row of this number, counted from 1, is in the file: `line 7`. */
  locate(row: number): Promise<string>;
  /** The same rows by a slower way, for a file that DuckDB's own reader refuses. */
  readonly tidied?: () => Promise<FileTable>;
}

/** Something in a file keeps it from being read. */
export class FileError extends OperationError {}

/** Puts the file's name in front of what is wrong with it. */
export async function naming<T>(path: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    throw error instanceof FileError ? new OperationError(`${path}: ${error.message}`, error.details) : error;
  }
}

/** Works on the table, and once more on its tidied form if DuckDB cannot make rows of the file as it is. */
export async function withRows<T>(table: FileTable, work: (table: FileTable) => Promise<T>): Promise<T> {
  try {
    return await work(table);
  } catch (error) {
    if (error instanceof OperationError) throw error;
    if (table.tidied) return withRows(await table.tidied(), work);
    throw new FileError(`it cannot be read: ${messageOf(error).split("\n")[0]}`);
  }
}

export function rowTooLong(line: number): FileError {
  return new FileError(
    `line ${line} starts a row of more than ${LONGEST_ROW / 1024 ** 2} MB, which is the limit. ` +
      "Look for a quote that is never closed, or split the value.",
  );
}

/** A user's text in a message: quoted, and cut short. */
export function shown(value: string): string {
  return JSON.stringify(shortened(value, 80));
}
