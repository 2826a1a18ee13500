// A deployed vault that can be migrated and undone, and its contents in a form that two vaults can share.
import { compile } from "../../../compiler/compile";
import type { Definition } from "../../../compiler/model/definition";
import type { Plan } from "../../../compiler/plan";
import {
  auditVault,
  erasePeople,
  migrateVault,
  type TargetConnection,
  undoRuns,
  type MigrateOptions,
  type Rebuilt,
  type UndoOptions,
} from "../../../operations";
import type { Reporter } from "../../../operations/reporter";
import { quoteText } from "../../../syntax/quoting";
import { Deployer, planOf } from "../../support/deployer";
import { merged } from "../../support/models";

export type Delivery = Record<string, readonly (readonly (string | number | boolean | null)[])[]>;

const literal = (value: string | number | boolean | null): string =>
  value === null ? "NULL" : quoteText(String(value));

export class World {
  readonly warnings: string[] = [];
  readonly reporter: Reporter = { progress: () => {}, activity: () => {}, warn: (text) => this.warnings.push(text) };

  private constructor(
    readonly deployer: Deployer,
    public model: object,
  ) {}

  /** `setUp` runs before the deployment. */
  static async of(model: object, setUp?: string): Promise<World> {
    const world = new World(await Deployer.create(), model);
    open.push(world);
    if (setUp) await world.sql(setUp);
    await world.deployer.up(model);
    return world;
  }

  get sql(): Deployer["sql"] {
    return this.deployer.sql;
  }

  get connection(): TargetConnection {
    return Object.assign(this.sql.connection, { isLocal: true });
  }

  get plan(): Plan {
    return planOf(this.model);
  }

  async values(query: string): Promise<string[]> {
    return (await this.sql(query)).map((row) => row.join(" "));
  }

  async land(delivery: Delivery, { replace = false } = {}): Promise<void> {
    for (const [source, rows] of Object.entries(delivery)) {
      const table = source.includes(".") ? source : `SHOP.LANDING.${source}`;
      if (replace) await this.sql(`DELETE FROM ${table}`);
      if (rows.length > 0)
        await this.sql(
          `INSERT INTO ${table} VALUES ${rows.map((row) => `(${row.map(literal).join(", ")})`).join(", ")}`,
        );
    }
  }

  /** Gives the run's id. The ticket stands for its load time in `contents`. */
  async load(
    ticket: string,
    delivery: Delivery = {},
    options: { replace?: boolean; mayFail?: boolean } = {},
  ): Promise<string> {
    await this.land(delivery, options);
    await this.sql("INSERT INTO SHOP.UTILITIES.DV_WAKE_CALLS SELECT 'test', SYSDATE()");
    const run = this.sql(
      `EXECUTE TASK SHOP.UTILITIES.TASK_DV_LOAD_ROOT USING CONFIG = '{"ticket": "${ticket}"}' AWAIT`,
    );
    await run.catch(async (error: unknown) => {
      if (options.mayFail) return;
      throw new Error(
        [error, ...(await this.values("SELECT ERROR FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE ERROR IS NOT NULL"))].join(
          "\n",
        ),
      );
    });
    return (await this.values("SELECT MAX_BY(RUN_ID, LOAD_TIMESTAMP) FROM SHOP.UTILITIES.DV_RUNS"))[0]!;
  }

  async up(model: object): Promise<void> {
    await this.deployer.up(model);
    this.model = model;
  }

  migrate(model: object, options: MigrateOptions = {}): Promise<Rebuilt> {
    return migrateVault(this.connection, planOf(model), {
      reporter: this.reporter,
      deploy: (restored) =>
        this.up(restored ? ((JSON.parse(restored.definition!) as Definition).model as object) : model),
      ...options,
    });
  }

  undo(runId: string, options: Partial<UndoOptions> = {}): ReturnType<typeof undoRuns> {
    return undoRuns(this.sql.connection, this.plan, { reporter: this.reporter, runId, ...options });
  }

  erase(...keys: string[]): ReturnType<typeof erasePeople> {
    return erasePeople(this.connection, this.plan, { hub: "customer", keys: keys.map((key) => [key]), ticket: "T" });
  }

  /** The rows of each table, sorted, with the run's ticket in place of each load time. */
  async contents(roles: readonly string[] = ["vault", "sightings", "snapshot"]): Promise<Record<string, string[]>> {
    const tickets = new Map(
      (await this.sql("SELECT LOAD_TIMESTAMP, TICKET FROM SHOP.UTILITIES.DV_RUNS")).map(([time, ticket]) => [
        time,
        `run ${ticket}`,
      ]),
    );
    const contents: Record<string, string[]> = {};
    for (const { name, role } of compile(this.plan.vault).tables.filter((table) => roles.includes(table.role))) {
      const rows = await this.sql.records(`SELECT * FROM SHOP.${name.schema}.${name.name}`);
      // A PIT's own load time is that of whichever run has built it.
      const cells = (row: (typeof rows)[number]): string[] =>
        Object.entries(row).flatMap(([column, value]) =>
          role === "snapshot" && column === "DV_LOAD_TIMESTAMP" ? [] : `${column}=${tickets.get(value) ?? value}`,
        );
      contents[name.name] = rows.map((row) => cells(row).sort().join(" ")).sort();
    }
    return contents;
  }

  async faults(): Promise<string[]> {
    const { findings } = await auditVault(this.sql.connection, this.plan);
    return findings.filter(({ severity }) => severity === "error").map(({ table, message }) => `${table}: ${message}`);
  }
}

const open: World[] = [];

export async function closeWorlds(): Promise<void> {
  for (const world of open.splice(0)) await world.deployer.account.close();
}

/** One source, a hub and a satellite. */
export function tiny(change: object = {}): object {
  const model = {
    vault: { name: "shop", database: "SHOP" },
    sources: {
      crm: { appliedAt: "seen", columns: { no: "varchar", name: "varchar", tier: "varchar", seen: "date" } },
    },
    hubs: { customer: { keys: ["no"] } },
    satellites: { profile: { hub: "customer", source: "crm", attributes: ["name", "tier"] } },
  };
  return merged(model, change) as object;
}

export const SHA256 = { vault: { hash: { algorithm: "sha256" } } };

export const PROFILES = `
  SELECT h.no, s.name, s.tier, s.dv_applied_timestamp::DATE
  FROM SHOP.VAULT.SAT_PROFILE s JOIN SHOP.VAULT.HUB_CUSTOMER h USING (dv_hashkey_hub_customer)
  WHERE h.no IS NOT NULL ORDER BY 1, 4, s.dv_load_timestamp`;
