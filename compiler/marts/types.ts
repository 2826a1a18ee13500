// Dimensions and facts, after their checks.
import type { MartKind } from "../kinds/kind";
import type { PlannedObject } from "../plan";
import type { Column, Link, Reference, Role, Hub, Satellite, VaultTable } from "../vault";

export interface MartBase {
  readonly kind: MartKind;
  /** Such as `CUSTOMER`. */
  readonly name: string;
  /** As the model spells it, such as `customer`. */
  readonly label: string;
  /** Such as `DIM_CUSTOMER`. It stands in the schema of marts. */
  readonly table: string;
  readonly description?: string;
  /** All that it shows, in order. */
  readonly columns: readonly Column[];
  /** With it, a dynamic table. Without, a view. */
  readonly targetLag?: string;
  /** No task loads a mart, so it waits for nothing. */
  readonly load: false;
  readonly after: readonly string[];
}

/** A mart's column that shows a column of the vault. */
export interface ShownColumn extends Column {
  /** The stored column's name. */
  readonly from: string;
}

export interface Dimension extends MartBase {
  readonly type: "dimension";
  /** Such as `CUSTOMER_KEY`. */
  readonly key: string;
  readonly hub: Hub;
  /** Whether it is of type 2. */
  readonly keepsHistory: boolean;
  readonly parts: readonly { readonly satellite: Satellite; readonly attributes: readonly ShownColumn[] }[];
  readonly status?: Satellite;
  readonly lookups: readonly Lookup[];
}

export interface Lookup {
  readonly reference: Reference;
  /** For each key of the reference table, the dimension's column that holds it. */
  readonly by: readonly Column[];
  readonly attributes: readonly ShownColumn[];
}

/** The date dimension. */
export interface Calendar extends MartBase {
  readonly type: "dimension";
  readonly key: string;
  /** `YYYY-MM-DD`. */
  readonly from: string;
  readonly to: string;
}

export interface FactTable extends MartBase {
  readonly type: "fact";
  readonly satellite: Satellite;
  readonly measures: readonly ShownColumn[];
  /** The attribute that dates a row. Left out: its applied time. */
  readonly at?: Column;
  readonly roles: readonly FactRole[];
  /** The date dimensions that its `DATE_KEY` joins. All have the same days. */
  readonly calendars: readonly Calendar[];
}

/** One way from a fact to a dimension. */
export interface FactRole {
  /** Such as `BUYER_KEY`. */
  readonly key: string;
  readonly dimension: Dimension;
  /** The role of the satellite's link at which the way starts. None for a hub's satellite. */
  readonly start?: Role;
  readonly hops: readonly Hop[];
}

/** A step through a link in which a key has one partner at a time. */
export interface Hop {
  readonly link: Link;
  /** It says who the partner is, and when. */
  readonly effectivity: Satellite;
  readonly enters: Role;
  readonly leaves: Role;
}

export type Mart = Dimension | Calendar | FactTable;

export function isMart(table: VaultTable): table is Mart {
  return "columns" in table;
}

/** The mart that a view or dynamic table is, if it is one. */
export function martOf({ owner }: PlannedObject): Mart | undefined {
  return owner !== "vault" && "type" in owner && isMart(owner) ? owner : undefined;
}
