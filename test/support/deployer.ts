import type { RunOptions } from "../../compiler/bookkeeping";
import { compile } from "../../compiler/compile";
import {
  ask,
  deploymentStatements,
  prepare,
  refusalOf,
  type Deployment,
  type Finding,
} from "../../compiler/deployment";
import { providerResources } from "../../compiler/deployment/provider";
import { stepsOf, type SqlStep } from "../../compiler/deployment/steps";
import { checkModel, requireVault, type Model } from "../../compiler/model";
import { createObject, dropObject } from "../../compiler/objects";
import type { Plan } from "../../compiler/plan";
import { objectId } from "../../compiler/sql";
import { DEFAULT_WAREHOUSE, type LocalAccount } from "../../local";
import { quoteText } from "../../syntax/quoting";
import { accountInMemory, sessionOn, type Sql } from "./account";

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests edit a model anywhere
export type Edit = (model: any) => unknown;

/** Two sources, two hubs, a link and a satellite on each kind of parent. */
export function shop(...edits: Edit[]): Model {
  const model = {
    vault: { name: "shop", database: "SHOP" },
    sources: {
      crm: { appliedAt: "seen", columns: { no: "varchar(20)", name: "varchar(20)", tier: "varchar", seen: "date" } },
      core: { appliedAt: "seen", columns: { no: "varchar", acct: "number", balance: "number(9,2)", seen: "date" } },
    },
    hubs: { customer: { keys: ["no"], sources: { crm: ["no"] } }, account: { keys: ["acct"] } },
    links: { holds: { hubs: ["customer", "account"], sources: { core: { customer: ["no"], account: ["acct"] } } } },
    satellites: {
      profile: { hub: "customer", source: "crm", attributes: ["name"] },
      holding: { link: "holds", source: "core", attributes: ["balance"] },
    },
  };
  for (const edit of edits) edit(model);
  return model;
}

export const kappa: Edit = (model) => (model.vault.mode = "kappa");

export const withTier: Edit = (model) => model.satellites.profile.attributes.push("tier");
export const withRank: Edit = (model) =>
  (model.satellites.rank = { hub: "customer", source: "crm", attributes: ["tier"] });

/** A daily PIT of the customer's profile, up to a date. It is a dynamic table, unless other settings are given. */
export const withPit =
  (to = "2026-01-02", settings: object = { targetLag: "1 hour" }, name = "customer"): Edit =>
  (model) => {
    const snapshots = { from: "2026-01-01", to, every: ["day"] };
    model.pits = { [name]: { hub: "customer", satellites: ["profile"], snapshots, ...settings } };
  };

/** Only the source CRM, its hub and its satellite: each resource costs the engine time. */
export const smallShop = (...edits: Edit[]): Model =>
  shop(
    (model) => {
      delete model.sources.core;
      delete model.hubs.account;
      delete model.links;
      delete model.satellites.holding;
    },
    ...edits,
  );

export const landCustomer = (no: string, name: string, seen = "2026-01-02"): string =>
  `INSERT INTO SHOP.LANDING.CRM (no, name, seen) VALUES ('${no}', '${name}', '${seen}')`;

export const reasons = (findings: readonly Finding[]): string => findings.map(({ reason }) => reason).join("\n");

export const SHOP_ROWS = `
  INSERT INTO SHOP.LANDING.CRM (no, name, tier, seen) VALUES ('C1', 'Ann', 'gold', '2026-01-01');
  INSERT INTO SHOP.LANDING.CORE VALUES ('C1', 7, 4.5, '2026-01-01')`;

export const planOf = (model: unknown): Plan => compile(requireVault(checkModel(model)));

/** Creating a warehouse makes it the session's, and a step may drop it. The provider has one of its own. */
const USE_OWN_WAREHOUSE = `USE WAREHOUSE ${DEFAULT_WAREHOUSE}`;

/**
 * Runs a deployment's steps and their reverts on an account in memory, as Pulumi's engine would. That tests the steps
 * in a fraction of the engine's time; the engine has tests of its own.
 */
export class Deployer {
  /** The steps that have run, by name and in order. Clear it for a stack that has lost its state. */
  readonly state = new Map<string, Resource>();
  /** In seconds. */
  clock = 1000;
  /** Those that a newer step has replaced. They wait for a deployment that gets to its end. */
  private readonly replaced: Resource[] = [];

  private constructor(
    readonly account: LocalAccount,
    readonly sql: Sql,
    private readonly owner?: string,
  ) {}

  static async create(): Promise<Deployer> {
    const account = await accountInMemory();
    return new Deployer(account, sessionOn(account, { database: undefined, schema: undefined }));
  }

  /** A named stack on the same account, with a state and a session of its own. */
  stack(name: string): Deployer {
    const sql = sessionOn(this.account, { database: undefined, schema: undefined });
    return new Deployer(this.account, sql, `urn:pulumi:${name}::shop::datavault:index:DataVault::vault`);
  }

  prepare(model: unknown): Promise<Deployment> {
    return ask(this.sql.connection, prepare(planOf(model), { clock: this.clock, owner: this.owner }));
  }

  async findings(model: unknown): Promise<readonly Finding[]> {
    return (await this.prepare(model)).findings;
  }

  /** Each as `object: reason`. */
  async refusals(model: unknown): Promise<string[]> {
    const refusals = (await this.findings(model)).filter(({ severity }) => severity === "refusal");
    return refusals.map(({ object, reason }) => `${object}: ${reason}`);
  }

  /** Runs what `dv script` writes. */
  script(model: unknown): Promise<void> {
    return this.execute(...deploymentStatements(planOf(model)));
  }

  /** The findings, and the steps that differ from the last deployment's or have left it. */
  async preview(model: unknown): Promise<string[]> {
    const deployment = await this.prepare(model);
    const resources = resourcesOf(deployment);
    const changed = resources.filter((each) => this.mustRun(each) || this.state.get(each.name)?.revert !== each.revert);
    return [
      ...deployment.findings.map(({ object, reason }) => `${object}: ${reason}`),
      ...[...changed, ...this.absentFrom(resources)].map(({ name }) => name),
    ];
  }

  async up(model: unknown): Promise<readonly Finding[]> {
    const deployment = await this.prepare(model);
    const refusal = refusalOf(deployment.findings);
    if (refusal) throw refusal;
    const resources = resourcesOf(deployment);
    await this.execute(USE_OWN_WAREHOUSE);
    for (const resource of resources) {
      const old = this.state.get(resource.name);
      if (this.mustRun(resource) || resource.drifted) {
        if (resource.revertsFirst) await this.execute(old?.revert);
        await this.execute(resource.execute, resource.afterwards);
        if (old && !resource.revertsFirst && !resource.inPlace) this.replaced.push(old);
      }
      this.state.delete(resource.name);
      this.state.set(resource.name, resource);
    }
    await this.delete(this.absentFrom(resources));
    return deployment.findings;
  }

  destroy(): Promise<void> {
    return this.delete([...this.state.values()]);
  }

  private mustRun({ name, execute, once }: Resource): boolean {
    return once ? !this.state.has(name) : this.state.get(name)?.execute !== execute;
  }

  private absentFrom(resources: readonly Resource[]): Resource[] {
    const names = new Set(resources.map(({ name }) => name));
    return [...this.state.values()].filter(({ name }) => !names.has(name));
  }

  /** Dependents go first. */
  private async delete(removed: readonly Resource[]): Promise<void> {
    await this.execute(USE_OWN_WAREHOUSE);
    for (const { name, revert } of removed.toReversed()) {
      await this.execute(revert);
      this.state.delete(name);
    }
    while (this.replaced.length > 0) await this.execute(this.replaced.pop()?.revert);
  }

  private async execute(...statements: (string | undefined)[]): Promise<void> {
    for (const statement of statements) if (statement) await this.sql.connection.execute(statement);
  }

  async run(): Promise<void> {
    await this.sql("EXECUTE TASK SHOP.UTILITIES.TASK_DV_LOAD_ROOT AWAIT");
  }

  /** Runs one source's loaders over the rows of a staging query, as a backload or a replay does. */
  async runOver(staged: string, options: Partial<RunOptions>): Promise<void> {
    const input = '"SHOP"."UTILITIES"."DV_INPUT_TEST"';
    await this.sql.connection.execute(`CREATE OR REPLACE TABLE ${input} AS ${staged}`);
    await this.sql("INSERT INTO SHOP.UTILITIES.DV_WAKE_CALLS SELECT 'test', SYSDATE()");
    const config = quoteText(JSON.stringify({ ...options, input }));
    await this.sql(`EXECUTE TASK SHOP.UTILITIES.TASK_DV_LOAD_ROOT USING CONFIG = ${config} AWAIT`);
  }

  /** Deploys, lands a row in each source, and runs. */
  async loaded(model: unknown): Promise<void> {
    await this.up(model);
    await this.sql(SHOP_ROWS);
    await this.run();
  }
}

interface Resource extends Pick<SqlStep, "name" | "execute" | "revert" | "revertsFirst" | "once"> {
  /** The provider updates an object, where the engine replaces SQL. */
  readonly inPlace?: boolean;
  /** What the provider does that the object's CREATE does not. */
  readonly afterwards?: string;
  /** A refresh would show the provider that it was changed by hand. */
  readonly drifted?: boolean;
}

function resourcesOf(deployment: Deployment): Resource[] {
  const { plan, objects, findings } = deployment;
  const { database } = plan.vault.settings;
  const providerResource = providerResources(deployment);
  const drifted = new Set(findings.map(({ object }) => object.split(".").at(-1)));
  const afterwards = new Map<unknown, string>();
  for (const each of objects.warehouses) {
    afterwards.set(each, `ALTER WAREHOUSE ${each.plan.name} SET WAREHOUSE_SIZE = ${each.plan.size}`);
  }
  for (const each of objects.tasks.filter((task) => task.plan.role !== "root")) {
    afterwards.set(each, `ALTER TASK ${objectId(each.plan.name)} RESUME`);
  }
  return stepsOf(deployment).map((step) => {
    if (!("object" in step)) return step;
    const { name, object } = step;
    return {
      name,
      execute: String(createObject(object)),
      revert: providerResource(object).options.retainOnDelete ? undefined : String(dropObject(database, object.record)),
      inPlace: true,
      afterwards: afterwards.get(object),
      drifted: drifted.has(object.record.name),
    };
  });
}

/** Gives each test of a file a new one. */
export function freshDeployer(): () => Deployer {
  let deployer: Deployer;
  beforeEach(async () => void (deployer = await Deployer.create()));
  afterEach(() => deployer.account.close());
  return () => deployer;
}
