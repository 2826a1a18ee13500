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
  readonly declaredKey?: readonly string[];
  readonly declaredReferences: readonly Reference[];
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

/** A name for a source or hub: words in lower case, joined by underscores. */
export function label(text: string): string {
  const words = text
    .normalize("NFC")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1_$2")
    .toLowerCase();
  return words.replace(/[^\p{L}\p{N}]+/gu, "_").replace(/^_|_$/g, "") || "unnamed";
}
