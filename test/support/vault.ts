import { parse } from "yaml";
import { inMemory } from "../../operations/scenarios/in-memory";
import { type RowsBySource, Sandbox } from "../../operations/scenarios/sandbox";
import type { RunReport } from "../../operations/runs/report";
import type { RunOptions } from "../../compiler/bookkeeping";
import { checkModel, type ModelOptions, requireVault } from "../../compiler/model";
import type { Plan } from "../../compiler/plan";
import type { LocalAccount } from "../../local";
import type { Cell, Connection } from "../../syntax/connection";

export const MODES = ["standard", "kappa"] as const;

/** Rows by source: each a list in column order, or a map by column name. */
export type Rows = Record<string, readonly object[]>;

/** A deployed vault in memory. Only the test runs its graph. */
export class TestVault {
  private constructor(
    readonly account: LocalAccount,
    private readonly sandbox: Sandbox,
  ) {}

  /** `model` is data or YAML. `settings` are laid over its `vault` section, which may be left out. */
  static async deploy(model: object | string, settings: object = {}, options: ModelOptions = {}): Promise<TestVault> {
    const data = { vault: { name: "test", database: "TEST" }, ...(typeof model === "string" ? parse(model) : model) };
    const vault = requireVault(checkModel(data, { ...options, settings }));
    const target = await inMemory({ threads: 1 });
    return new TestVault(target.account, await Sandbox.deploy(target, vault));
  }

  /** Deploys, does the work, and closes. */
  static async use<T>(model: object | string, settings: object, work: (vault: TestVault) => Promise<T>): Promise<T> {
    const vault = await TestVault.deploy(model, settings);
    try {
      return await work(vault);
    } finally {
      await vault.close();
    }
  }

  /** Its current schema is the vault's, and its time zone is UTC. */
  get connection(): Connection {
    return this.sandbox.connection;
  }

  get plan(): Plan {
    return this.sandbox.plan;
  }

  land(rows: Rows, options?: { replace: boolean }): Promise<void> {
    return this.sandbox.land(asText(rows), options);
  }

  /** Resolves also when the run fails. */
  run(options?: Partial<RunOptions>): Promise<RunReport> {
    return this.sandbox.run(options);
  }

  /** Lands and runs as a scenario does, and resolves also when the run fails. */
  tryLoad(rows: Rows): Promise<RunReport> {
    return this.sandbox.load(asText(rows));
  }

  /** Like `tryLoad`, but rejects with the tasks' errors. */
  async load(rows: Rows): Promise<RunReport> {
    const report = await this.tryLoad(rows);
    if (report.status === "failed") throw new Error(report.tasks.flatMap(({ error }) => error ?? []).join("\n"));
    return report;
  }

  /** Each value as text. */
  async query(statement: string): Promise<Cell[][]> {
    return (await this.connection.execute(statement)).rows.map((row) => [...row]);
  }

  close(): Promise<void> {
    return this.account.close();
  }
}

function asText(rows: Rows): RowsBySource {
  return JSON.parse(JSON.stringify(rows), (_key, value) =>
    typeof value === "number" || typeof value === "boolean" ? String(value) : value,
  );
}
