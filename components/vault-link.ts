import type { ComponentResourceOptions } from "@pulumi/pulumi";
import type { LinkModel } from "../compiler/model";
import type { TableArgs } from "./args";
import { TableMember } from "./member";
import type { SourceKeys, VaultHub } from "./vault-hub";

export interface VaultLinkArgs extends TableArgs, Omit<LinkModel, keyof TableArgs | "hubs" | "sources"> {
  /**
   * Two or more hubs, in hashing order: a list, or each role with its hub. Fixed once rows are stored.
   * @example { worker: person, boss: person }
   */
  readonly hubs: readonly (VaultHub | string)[] | Readonly<Record<string, VaultHub | string>>;
  /** Further parts of the link's key that are no hub, such as a line number. Fixed once rows are stored. */
  readonly childKeys?: readonly string[];
  /**
   * Each source with the columns of each role and child key, or with a list of such mappings.
   * @example [{ source: core, keys: { customer: ["owner_no"], account: ["account_no"] } }]
   */
  readonly sources?: readonly SourceKeys<NonNullable<LinkModel["sources"]>[string]>[] | LinkModel["sources"];
  /**
   * What happens to a row whose hub is not in the vault.
   * @default The vault's setting
   */
  readonly orphans?: LinkModel["orphans"];
}

/** A row for each relationship between hubs. It is the parent of `LNK_<NAME>` with its sentinels. */
export class VaultLink extends TableMember {
  constructor(name: string, args: VaultLinkArgs, opts?: ComponentResourceOptions) {
    super("VaultLink", "links", name, args, opts);
  }
}
