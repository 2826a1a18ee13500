// Dimensions and facts. They hold nothing of their own, so any change simply makes them anew.
import type { ComponentResourceOptions } from "@pulumi/pulumi";
import type { DimensionModel, FactModel } from "../compiler/model";
import type { MemberArgs } from "./args";
import { TableMember } from "./member";
import type { VaultHub } from "./vault-hub";
import type { VaultLink } from "./vault-link";
import type { VaultReference } from "./vault-reference";
import type { VaultSatellite } from "./vault-satellite";

export interface MartArgs extends MemberArgs {
  /** Its name in Snowflake, in place of the one that `vault.naming` gives. */
  readonly table?: string;
  /** A time such as `1 hour`. It makes this a dynamic table in place of a view. */
  readonly targetLag?: string;
}

export interface LookupArgs {
  /**
   * The reference table.
   * @default The one named like the lookup
   */
  readonly reference?: VaultReference | string;
  /**
   * The dimension's columns that hold the code.
   * @default Those named like the code's columns
   */
  readonly by?: readonly string[];
  /** The labels to show: a list, or each column with its attribute. */
  readonly attributes: NonNullable<FactModel["measures"]>;
}

export interface VaultDimensionArgs extends MartArgs {
  /** The hub whose keys are its members. A date dimension has `from` and `to` instead. */
  readonly hub?: VaultHub | string;
  /**
   * 1 has a row for each key, and 2 one for each change of its attributes.
   * @default 1
   */
  readonly type?: 1 | 2;
  /**
   * By the name of each satellite, the attributes to show: a list, or each column with its attribute.
   * @example { [profile.name]: ["name", "tier"], address: { town: "city" } }
   */
  readonly attributes?: DimensionModel["attributes"];
  /** A status satellite of the hub. It adds the column `is_deleted`. */
  readonly status?: VaultSatellite | string;
  /** Labels from reference tables, as they are now. */
  readonly lookups?: Readonly<Record<string, LookupArgs>>;
  /** The first day of a date dimension, as `YYYY-MM-DD`. */
  readonly from?: string;
  /** The last day of a date dimension. */
  readonly to?: string;
}

export interface FactRoleArgs {
  /** The dimension. */
  readonly dimension: VaultDimension | string;
  /** The role that leads to it, where the key is to have another name. */
  readonly role?: string;
  /** The links that lead to the role, or their effectivity satellites. */
  readonly through?: readonly (VaultLink | VaultSatellite | string)[];
}

export interface VaultFactArgs extends MartArgs {
  /** The satellite whose current rows, or whose events, are the fact's rows. */
  readonly satellite: VaultSatellite | string;
  /** The attributes to show: a list, or each column with its attribute. */
  readonly measures?: FactModel["measures"];
  /**
   * The date or timestamp attribute that says when a row happened.
   * @default The row's applied time
   */
  readonly at?: string;
  /** For each role, its dimension. Each adds the column `<role>_key`. */
  readonly dimensions?: Readonly<Record<string, VaultDimension | string | FactRoleArgs>>;
}

/** A hub's keys with their attributes, or a calendar. It is the parent of `DIM_<NAME>`. */
export class VaultDimension extends TableMember {
  constructor(name: string, args: VaultDimensionArgs, opts?: ComponentResourceOptions) {
    super("VaultDimension", "dimensions", name, args, opts);
  }
}

/** A satellite's rows with the keys of their dimensions. It is the parent of `FCT_<NAME>`. */
export class VaultFact extends TableMember {
  constructor(name: string, args: VaultFactArgs, opts?: ComponentResourceOptions) {
    super("VaultFact", "facts", name, args, opts);
  }
}
