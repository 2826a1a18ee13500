// Arguments are the model's own keys. These types add what only a program can give: components and outputs.
import type { Input } from "@pulumi/pulumi";
import type { VaultSettings } from "../compiler/model";
import type { DataVault } from "./data-vault";
import type { VaultBridge, VaultPit } from "./snapshots";
import type { VaultHub } from "./vault-hub";
import type { VaultLink } from "./vault-link";
import type { VaultReference } from "./vault-reference";
import type { VaultSatellite } from "./vault-satellite";

export type VaultTable = VaultHub | VaultLink | VaultSatellite | VaultReference | VaultPit | VaultBridge;

export interface MemberArgs {
  /** The vault that this belongs to. It can be left out when another argument is a component of that vault. */
  readonly vault?: DataVault;
  /**
   * The name in the model, from which the objects' names are made. A new name is a new table.
   * @default The component's name
   */
  readonly name?: string;
  /** What this is, in your words. It becomes a Snowflake comment. */
  readonly description?: string;
}

/** What the component of every table takes. */
export interface TableArgs extends MemberArgs {
  /** The table's name, in place of the one that `vault.naming` gives. */
  readonly table?: string;
  /**
   * `false` deploys the table without a task.
   * @default true
   */
  readonly load?: boolean;
  /** Tables to wait for, beyond those that this one depends on. */
  readonly after?: readonly (VaultTable | string)[];
}

export interface WarehouseArgs {
  /** The size of a warehouse that the vault creates, from `x-small` to `6x-large`. */
  readonly size?: string;
  /** An existing warehouse, which the vault uses and never changes. */
  readonly name?: Input<string>;
  /** Run these tasks on Snowflake's own compute. */
  readonly serverless?: boolean;
}

type Open = "name" | "database" | "warehouses" | "errorIntegration" | "alerts";

/** The model's `vault` section. */
export interface SettingsArgs extends Omit<VaultSettings, Open> {
  /**
   * It is part of the names of the vault's warehouses.
   * @default The component's name
   */
  readonly name?: string;
  /** The database that holds the vault. It is created if it is missing, and never dropped. */
  readonly database: Input<string>;
  /** Where tasks run. `all` serves every purpose that has no entry of its own. */
  readonly warehouses?: Readonly<Partial<Record<"all" | "hubs" | "satellites" | "snapshots", WarehouseArgs>>>;
  /** A notification integration that puts task errors on your cloud's queue. */
  readonly errorIntegration?: Input<string>;
  /** Who is told when a load fails, through which notification integration. */
  readonly alerts?: {
    readonly email?: { readonly integration: Input<string>; readonly to: readonly string[] };
    readonly webhook?: { readonly integration: Input<string> };
  };
}
