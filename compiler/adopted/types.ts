// How a table that another tool made differs from ours, beyond its names.
import type { DataType } from "../../syntax/data-types";

export interface StoredLayout {
  /** Left out: a timestamp without a zone. */
  readonly loadedType?: DataType;
  readonly appliedType?: DataType;
  /** True where rows that the other tool stored have no load time. */
  readonly isLoadTimeAdded: boolean;
  readonly lacksHashdiff: boolean;
  /** True where the hashdiff is made as a key is, over its columns in their given order. */
  readonly hashesAsKey: boolean;
  /** True where a row in which a key is null is none of the table's business. */
  readonly skipsNullKeys: boolean;
  /** The boolean column that stands for a status. */
  readonly activeFlag?: string;
  readonly period?: StoredPeriod;
  readonly constants: readonly (readonly [column: string, value: string])[];
}

/** Of an effectivity satellite that has its link's roles in place of a driving key. */
export interface StoredPeriod {
  readonly start: { readonly name: string; readonly type: DataType };
  readonly end: StoredPeriod["start"];
  readonly roles: readonly { readonly role: string; readonly column: string }[];
}
