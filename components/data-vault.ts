import { resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { Finding } from "../compiler/deployment";
import type { Scope } from "../compiler/objects/outputs";
import type { CheckedModel, Model, Section } from "../compiler/model";
import type { SettingsArgs } from "./args";
import { Declaration } from "./declaration";
import { draftOf, type Draft } from "./draft";
import { LoadDag } from "./load-dag";
import { VaultDimension, VaultFact } from "./marts";
import type { VaultMember } from "./member";
import { checkInlineModel, readModelFile } from "./model-file";
import type { FullNames, Names } from "./names";
import { VaultBridge, VaultPit } from "./snapshots";
import { VaultComponent } from "./vault-component";
import { VaultHub } from "./vault-hub";
import { VaultLink } from "./vault-link";
import { VaultReference } from "./vault-reference";
import { VaultSatellite } from "./vault-satellite";
import { VaultSource } from "./vault-source";

export interface DataVaultArgs extends Omit<Model, "vault"> {
  /** The path of a model file, YAML or JSON. It takes the place of `vault`, `sources`, `hubs` and the rest. */
  readonly model?: string;
  /** The model's settings. Given without tables, the vault waits for its components and its `LoadDag`. */
  readonly vault?: SettingsArgs;
  /** Settings to lay over the model's, key by key, such as an environment's database and warehouse sizes. */
  readonly settings?: Partial<SettingsArgs>;
  /** Values for `${NAME}` in the model. A model file falls back on the environment. */
  readonly variables?: Readonly<Record<string, string | undefined>>;
}

const MEMBERS = {
  sources: VaultSource,
  hubs: VaultHub,
  links: VaultLink,
  satellites: VaultSatellite,
  references: VaultReference,
  pits: VaultPit,
  bridges: VaultBridge,
  dimensions: VaultDimension,
  facts: VaultFact,
} satisfies Record<Section, new (name: string, args: never) => VaultMember>;

/**
 * A Data Vault in one database. It is the parent of the schemas, the warehouses, the bookkeeping tables and the
 * manifest, and by default of every other component. Given a whole model, it builds those components itself.
 */
export class DataVault extends VaultComponent {
  /** Table changes with their causes, drift and refusals: what a preview or a deployment also logs. */
  readonly report: pulumi.Output<readonly Finding[]>;
  readonly #names: Names;

  constructor(name: string, args: DataVaultArgs, opts?: pulumi.ComponentResourceOptions) {
    const { model: file, variables, settings, ...given } = args;
    if (file !== undefined && Object.keys(given).length > 0) {
      const keys = Object.keys(given).join(", ");
      throw new pulumi.RunError(
        `DataVault "${name}" has a model file, and also ${keys}. Use \`settings\`, or \`include\`.`,
      );
    }
    const base = { ...given, vault: { name, ...given.vault } };
    const check = (model: unknown, overrides: unknown): CheckedModel =>
      file === undefined
        ? checkInlineModel(model, resolve(name), { variables, settings: overrides })
        : readModelFile(file, { variables: { ...process.env, ...variables }, settings: overrides });
    const draftWithSettings = (model: unknown): Draft => draftOf(model, settings, check);
    const hasModel = file !== undefined || Object.keys(given).some((key) => key !== "vault");
    const draft = hasModel ? draftWithSettings(base) : undefined;

    const aliased = (opts?.aliases?.length ?? 0) > 0;
    const declaration = new Declaration(name, base, draftWithSettings, aliased, draft);

    super("DataVault", name, opts, declaration);
    this.#names = declaration.names;
    this.report = pulumi.output(declaration.outcome.then(({ findings }) => findings));
    declaration.join(this);
    if (draft) this.build(name, draft.model);
  }

  /** The database's name as it is, without quotes. It is known once the database and the schemas exist. */
  get database(): pulumi.Output<string> {
    return this.#names.database();
  }

  /** The full names of the schemas. Only a vault with dimensions or facts has `marts`. */
  get schemas(): pulumi.Output<Record<"landing" | "staging" | "vault" | "utilities", string> & { marts?: string }> {
    return this.#names.schemas();
  }

  /** The full name of each landing table, by its own name. */
  get landingTables(): pulumi.Output<FullNames> {
    return this.#names.all(this.scope, "landingTables");
  }

  protected override get scope(): Scope {
    return "vault";
  }

  private build(name: string, model: Model): void {
    for (const [section, Member] of Object.entries(MEMBERS)) {
      for (const [label, entry] of Object.entries(model[section as Section] ?? {})) {
        new Member(`${name}-${label}`, { ...(entry as object), vault: this, name: label } as never);
      }
    }
    new LoadDag(name, { vault: this });
  }
}
