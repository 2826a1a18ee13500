import type { ComponentResourceOptions } from "@pulumi/pulumi";
import type { SatelliteModel } from "../compiler/model";
import type { TableArgs } from "./args";
import { VersionedMember } from "./member";
import type { VaultHub } from "./vault-hub";
import type { VaultLink } from "./vault-link";
import type { VaultSource } from "./vault-source";

export interface VaultSatelliteArgs
  extends TableArgs, Omit<SatelliteModel, keyof TableArgs | "hub" | "link" | "source"> {
  /** The parent, if it is a hub. Fixed once rows are stored. */
  readonly hub?: VaultHub | string;
  /** The parent, if it is a link. Fixed once rows are stored. */
  readonly link?: VaultLink | string;
  /** The one source that feeds the satellite. */
  readonly source: VaultSource | string;
  /**
   * What the satellite stores. Fixed once rows are stored.
   * @default "standard"
   */
  readonly kind?: SatelliteModel["kind"];
  /**
   * The columns to store: a list, each attribute with its source column, or `{ except: [] }` for all but keys and times.
   * A new one is back-filled, and a removed one keeps its column and its history.
   * @example { amount: "balance" }
   */
  readonly attributes?: SatelliteModel["attributes"];
  /** For each renamed attribute, its old name. The column keeps its history, and no version is added. */
  readonly renamedFrom?: SatelliteModel["renamedFrom"];
  /** The deployed satellite that has these attributes so far. `dv migrate` brings their history. */
  readonly splitFrom?: SatelliteModel["splitFrom"];
  /**
   * The parent's key columns in the source, shaped like the parent's own mapping.
   * @default That mapping, or else the columns named like the keys
   */
  readonly keys?: SatelliteModel["keys"];
  /** Of a `dependentChild`: the columns that tell the children of one parent apart. */
  readonly childKeys?: readonly string[];
  /**
   * Of an `effectivity` satellite: the roles that have one partner at a time.
   * @default All roles
   */
  readonly drivingKey?: readonly string[];
  /**
   * `many` if the rows of one driving key and instant list all its partners. Fixed once rows are stored.
   * @default "one"
   */
  readonly partners?: SatelliteModel["partners"];
  /**
   * `repair` stores a version again when a late row would otherwise hide it.
   * @default "keep"
   */
  readonly lateRows?: SatelliteModel["lateRows"];
  /**
   * What happens to a row whose parent is not in the vault.
   * @default The vault's setting
   */
  readonly orphans?: SatelliteModel["orphans"];
}

/** The history of a hub's or link's attributes. It is the parent of `SAT_<NAME>` with its ghost, and of its views. */
export class VaultSatellite extends VersionedMember {
  constructor(name: string, args: VaultSatelliteArgs, opts?: ComponentResourceOptions) {
    super("VaultSatellite", "satellites", name, args, opts);
  }
}
