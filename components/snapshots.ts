// PITs and bridges. Their tables are disposable: a changed definition rebuilds them.
import type { ComponentResourceOptions } from "@pulumi/pulumi";
import type { PitModel } from "../compiler/model";
import type { TableArgs } from "./args";
import { VaultMember } from "./member";
import type { VaultHub } from "./vault-hub";
import type { VaultLink } from "./vault-link";
import type { VaultSatellite } from "./vault-satellite";

export interface SnapshotArgs extends TableArgs {
  /** The hub whose keys each snapshot starts from. */
  readonly hub: VaultHub | string;
  /**
   * The dates to take snapshots for, with a table for each cadence.
   * @example { from: "2026-01-01", every: ["day", "month"], keep: { day: 90 } }
   */
  readonly snapshots: PitModel["snapshots"];
  /** A time such as `1 hour`. It makes the tables dynamic tables, which need no task. */
  readonly targetLag?: string;
  /** When to build the tables, such as `1 hour` or `0 3 * * * UTC`. By default every run does. */
  readonly schedule?: string;
}

export interface VaultPitArgs extends Omit<SnapshotArgs, "hub"> {
  /** The hub whose keys have a row in each snapshot. */
  readonly hub?: VaultHub | string;
  /** The link whose keys do, in place of a hub. */
  readonly link?: VaultLink | string;
  /** Its satellites to point into. */
  readonly satellites: readonly (VaultSatellite | string)[];
}

/** Which version of each satellite held on which date. It is the parent of the `PIT_<NAME>_…` tables and their views. */
export class VaultPit extends VaultMember {
  constructor(name: string, args: VaultPitArgs, opts?: ComponentResourceOptions) {
    super("VaultPit", "pits", name, args, opts);
  }
}

export interface VaultBridgeArgs extends SnapshotArgs {
  /** The links to follow. Each shares a hub with the path before it; `from` names the role by which it is entered. */
  readonly links: readonly (VaultLink | string | { readonly link: VaultLink | string; readonly from?: string })[];
}

/** The paths through links that were open on each date. It is the parent of the `BDG_<NAME>_…` tables. */
export class VaultBridge extends VaultMember {
  constructor(name: string, args: VaultBridgeArgs, opts?: ComponentResourceOptions) {
    super("VaultBridge", "bridges", name, args, opts);
  }
}
