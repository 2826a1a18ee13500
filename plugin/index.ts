// What `pulumi package add` offers to programs in other languages. Pulumi reads the schema from this file's types,
// with a TypeScript as old as 3.8. It takes a direct subclass of ComponentResource, and no unions.
import * as pulumi from "@pulumi/pulumi";
import { DataVault } from "../components";
import { dataVaultArgs } from "./args";

export interface VaultArgs {
  /** The path of a model file, YAML or JSON. Give this or `definition`. */
  readonly model?: string;
  /** The model itself, as YAML or JSON text. It is text because the order of its keys decides the hashes. */
  readonly definition?: string;
  /** Settings to lay over the model's `vault` section. The names of the database, warehouses and integrations may be outputs. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- the one way to say Any to Pulumi's analyzer
  readonly settings?: Record<string, any>;
  /** Values for the model's variables. */
  readonly variables?: Record<string, string>;
}

/** A Data Vault on Snowflake: its tables, views and streams, and the task graph that loads them. */
export class Vault extends pulumi.ComponentResource {
  /** The database's name, without quotes. */
  readonly database: pulumi.Output<string>;
  /** The full names of the schemas `landing`, `staging`, `vault` and `utilities`. */
  readonly schemas: pulumi.Output<Record<string, string>>;
  /** The full name of each hub, link, satellite, reference, PIT and bridge, by the table's own name. */
  readonly tables: pulumi.Output<Record<string, string>>;
  /** The full name of each landing table, by its own name. */
  readonly landingTables: pulumi.Output<Record<string, string>>;
  /** The full name of each view, by its own name. */
  readonly views: pulumi.Output<Record<string, string>>;
  /** The full name of each stream, by its own name. */
  readonly streams: pulumi.Output<Record<string, string>>;
  /** The full name of each task, by its own name. */
  readonly tasks: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: VaultArgs, opts?: pulumi.ComponentResourceOptions) {
    const vaultArgs = dataVaultArgs(name, args);
    super("datavault:index:Vault", name, {}, opts);
    // Pulumi hands this component's aliases down by itself. The vault has to know that there are some.
    const aliases = opts?.aliases?.length ? [{ name }] : [];
    const vault = new DataVault(name, vaultArgs, { parent: this, aliases });
    this.database = vault.database;
    this.schemas = vault.schemas.apply((names): Record<string, string> => names);
    this.tables = vault.tables;
    this.landingTables = vault.landingTables;
    this.views = vault.views;
    this.streams = vault.streams;
    this.tasks = vault.tasks;
    const { database, schemas, tables, landingTables, views, streams, tasks } = this;
    this.registerOutputs({ database, schemas, tables, landingTables, views, streams, tasks });
  }
}
