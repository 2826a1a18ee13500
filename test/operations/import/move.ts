// The steps of docs/migrate.md, on an account in memory in which dbt has loaded a vault.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import type { Plan } from "../../../compiler/plan";
import { adopt, auditVault, compareVault, importDbt, runVault } from "../../../operations";
import { QUIET } from "../../../operations/reporter";
import { type Deployer, type Edit, planOf } from "../../support/deployer";
import type { Folder } from "../../support/dv";

/** dbt goes on loading its tables in `DWH.<schema>`. We take over copies of them, in `DWH.OURS`. */
export class Move {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- tests edit a model anywhere
  model: any;
  private compiled?: { text: string; plan: Plan };

  constructor(
    readonly deployer: Deployer,
    private readonly schema = "DBT",
  ) {}

  get plan(): Plan {
    const text = JSON.stringify(this.model);
    if (this.compiled?.text !== text) this.compiled = { text, plan: planOf(this.model) };
    return this.compiled.plan;
  }

  async import(project: Folder, vars: Record<string, string> = {}, ...edits: Edit[]) {
    const { sql } = this.deployer;
    await sql("CREATE SCHEMA dwh.ours");
    const tables = `SELECT table_name FROM dwh.information_schema.tables WHERE table_schema = '${this.schema}' AND table_type = 'BASE TABLE'`;
    for (const [name] of await sql(tables))
      await sql(`CREATE TABLE dwh.ours.${name} AS SELECT * FROM dwh.${this.schema}.${name}`);

    const file = project.path("imported.yaml");
    const result = await importDbt(project.directory, {
      file,
      database: "dwh",
      schema: "dbt",
      vars,
      connection: sql.connection,
    });
    this.model = parse(readFileSync(file, "utf8"));
    this.model.vault.schemas.vault = "ours";
    for (const edit of edits) edit(this.model);
    return result;
  }

  adopt(options?: Parameters<typeof adopt>[2]) {
    return adopt(this.deployer.sql.connection, this.plan, options);
  }

  up() {
    return this.deployer.up(this.model);
  }

  /** Gives the errors of the tasks that failed. */
  async run(): Promise<string[]> {
    const { tasks } = await runVault(this.deployer.sql.connection, this.plan);
    return tasks.flatMap(({ error }) => error ?? []);
  }

  /** The tables that differ from dbt's. */
  async differences() {
    const { tables } = await compareVault(this.deployer.sql.connection, this.plan, {
      with: `dwh.${this.schema}`,
    });
    return tables.filter(({ onlyHere, onlyThere, problems }) => onlyHere + onlyThere + problems.length > 0);
  }

  async faults() {
    const { findings } = await auditVault(this.deployer.sql.connection, this.plan, {
      reporter: { ...QUIET, warn() {} },
    });
    return findings.filter(({ severity }) => severity === "error");
  }
}
