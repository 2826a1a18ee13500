// What `dv init --from` learns about its input, from files or from a schema.
import type { SourceModel } from "../../compiler/model";
import type { DataType } from "../../syntax/data-types";
import type { FileRows } from "../files";

/** All names are spelled as a model spells them. */
export interface FoundTable {
  readonly name: string;
  readonly origin: { readonly file: string; readonly settings?: SourceModel["file"] } | { readonly table: string };
  readonly columns: readonly FoundColumn[];
  /** At hand for files only. */
  readonly rows?: FileRows;
  /** As text, and without nulls. */
  firstValues(column: string): Promise<string[]>;
  /** Of a table that a known connector fills. `columns` are then those of the data, whether declared or derived. */
  readonly connector?: Connector;
  readonly declaredKey?: readonly string[];
  readonly declaredReferences: readonly Reference[];
}

export const SAMPLE_SIZE = 1000;

export interface Connector {
  readonly guess: string;
  /** The table's own. */
  readonly columns: readonly FoundColumn[];
  readonly appliedAt: string;
  readonly showsDeletes: boolean;
  /** More keys of its source. `identity` are the columns that tell its rows apart. */
  keys(identity: readonly string[]): Record<string, unknown>;
}

export interface FoundColumn {
  readonly name: string;
  readonly type: DataType;
  /** Known for files only. */
  readonly hasNulls?: boolean;
}

export interface Reference {
  readonly columns: readonly string[];
  readonly table: FoundTable["name"];
  /** The columns of that table, in the same order. */
  readonly targets: readonly string[];
}

/** Something found out. `guess` says why, unless the database declares it. */
export interface Finding<T> {
  readonly value: T;
  readonly guess?: string;
}

export function unused(wanted: string, taken: { has(name: string): boolean }): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}_${number}`;
  return name;
}

/** A name for a source or hub: words in lower case, joined by underscores. */
export function label(text: string): string {
  const words = text
    .normalize("NFC")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2")
    .toLowerCase();
  return words.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_|_$/g, "") || "unnamed";
}
