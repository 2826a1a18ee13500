import type { ComponentResourceOptions } from "@pulumi/pulumi";
import type { HubModel } from "../compiler/model";
import type { TableArgs } from "./args";
import { TableMember } from "./member";
import type { VaultSource } from "./vault-source";

/** A source, and where it holds a table's key. */
export interface SourceKeys<Keys> {
  readonly source: VaultSource;
  readonly keys: Keys;
}

export interface VaultHubArgs extends TableArgs, Omit<HubModel, keyof TableArgs | "sources"> {
  /**
   * The parts of the business key, in hashing order. Fixed once rows are stored.
   * @example ["region", "customer_no"]
   */
  readonly keys: readonly string[];
  /**
   * Each source with its key columns, in key order, or with a list of such lists. They load in this order.
   * Left out, the hub is fed through its links and satellites.
   * @example [{ source: crm, keys: ["customer_no"] }]
   */
  readonly sources?: readonly SourceKeys<NonNullable<HubModel["sources"]>[string]>[] | HubModel["sources"];
}

/** A row for each business key. It is the parent of `HUB_<NAME>` with its sentinels. */
export class VaultHub extends TableMember {
  constructor(name: string, args: VaultHubArgs, opts?: ComponentResourceOptions) {
    super("VaultHub", "hubs", name, args, opts);
  }
}
