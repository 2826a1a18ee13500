import type { RunOptions } from "../../compiler/bookkeeping";
import { compile } from "../../compiler/compile";
import { ask, prepare, refusalOf, type Deployment, type Finding } from "../../compiler/deployment";
import * as ddl from "../../compiler/objects";
import { objectKey, type ObjectKey } from "../../compiler/deployment/manifest";
import * as steps from "../../compiler/deployment/step-sql";
import { checkModel, requireVault, type Model } from "../../compiler/model";
import type { Plan } from "../../compiler/plan";
import { LocalAccount } from "../../local";
import { quoteText } from "../../syntax/quoting";
import { sessionOn, type Sql } from "./account";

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

export const SHOP_ROWS = `
  INSERT INTO SHOP.LANDING.CRM (no, name, tier, seen) VALUES ('C1', 'Ann', 'gold', '2026-01-01');
  INSERT INTO SHOP.LANDING.CORE VALUES ('C1', 7, 4.5, '2026-01-01')`;

export const planOf = (model: unknown): Plan => compile(requireVault(checkModel(model)));

/**
 * Runs a deployment's own steps on an account in memory, in the components' order. As under Pulumi, a step runs only
 * when its text has changed. That tests the steps in a fraction of the engine's time; the engine has tests of its own.
 */
export class Deployer {
  private state = new Map<string, string>();

  private constructor(
    readonly account: LocalAccount,
    readonly sql: Sql,
  ) {}

  static async create(): Promise<Deployer> {
    const account = await LocalAccount.inMemory();
    return new Deployer(account, sessionOn(account, { database: undefined, schema: undefined }));
  }

  prepare(model: unknown): Promise<Deployment> {
    return ask(this.sql.connection, prepare(planOf(model), { clock: 1000 }));
  }

  async findings(model: unknown): Promise<readonly Finding[]> {
    return (await this.prepare(model)).findings;
  }

  /** The findings, and the steps whose text differs from the last deployment's. */
  async preview(model: unknown): Promise<string[]> {
    const deployment = await this.prepare(model);
    const changed = stepsOf(deployment).filter(({ name, text }) => this.state.get(name) !== text);
    return [
      ...deployment.findings.map(({ object, reason }) => `${object}: ${reason}`),
      ...changed.map(({ name }) => name),
    ];
  }

  async up(model: unknown): Promise<readonly Finding[]> {
    const deployment = await this.prepare(model);
    const refusal = refusalOf(deployment.findings);
    if (refusal) throw refusal;
    const drifted = new Set(deployment.findings.map(({ object }) => object.split(".").at(-1)));
    const all = stepsOf(deployment);
    for (const { name, text, object, also } of all) {
      if (this.state.get(name) === text && !(object && drifted.has(object.name))) continue;
      for (const statement of [text, ...also]) await this.sql.connection.execute(statement);
    }
    const planned = new Set(deployment.records.map(objectKey));
    for (const object of deployment.leftovers.filter(
      (left) => left.kind !== "dynamic table" && !planned.has(objectKey(left)),
    )) {
      await this.sql(String(ddl.dropObject("SHOP", object)));
    }
    await this.sql.connection.execute(steps.gateRevert(deployment));
    this.state = new Map(all.map(({ name, text }) => [name, text]));
    return deployment.findings;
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

interface Step {
  readonly name: string;
  readonly text: string;
  readonly object?: ObjectKey;
  readonly also: readonly string[];
}

function stepsOf(deployment: Deployment): Step[] {
  const { tables, objects } = deployment;
  const step = (name: string, text: unknown): Step => ({ name, text: String(text), also: [] });
  const each = <Item extends { record: ObjectKey }>(
    items: readonly Item[],
    create: (item: Item) => unknown,
    also: (item: Item) => string[] = () => [],
  ): Step[] =>
    items.map((item) => ({ ...step(item.record.name, create(item)), object: item.record, also: also(item) }));
  const owned = new Set(tables.map((table) => table.plan.name.name));
  return [
    step("foundation", steps.foundationStep(deployment)),
    step("gate", steps.gateStep(deployment)),
    ...each(objects.warehouses, ddl.createObject, ({ plan: { name, size } }) => [
      `ALTER WAREHOUSE ${name} SET WAREHOUSE_SIZE = ${size}`,
    ]),
    ...tables.map((table) => step(`table ${table.plan.name.name}`, steps.tableStep(deployment, table))),
    ...objects.functions
      .filter(({ plan }) => !plan.reads.some(({ name }) => owned.has(name)))
      .map((deployed) => step(deployed.record.name, steps.functionStep(deployment, deployed))),
    ...each(objects.dynamicTables, ddl.createObject),
    ...each(objects.views, ddl.createObject),
    ...each(objects.streams, ddl.createObject),
    ...each(objects.tasks, ddl.createObject, ({ plan: { role, name } }) =>
      role === "root" ? [] : [`ALTER TASK SHOP.${name.schema}.${name.name} RESUME`],
    ),
    ...steps.inventorySteps(deployment).map((text, part) => step(`manifest ${part}`, text)),
    step("activation", steps.activationStep(deployment)),
  ];
}

/** Gives each test of a file a new one. */
export function freshDeployer(): () => Deployer {
  let deployer: Deployer;
  beforeEach(async () => void (deployer = await Deployer.create()));
  afterEach(() => deployer.account.close());
  return () => deployer;
}
