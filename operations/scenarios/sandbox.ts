// A vault that is deployed for one test, by the same statements as `dv script` prints.
import type { RunOptions } from "../../compiler/bookkeeping";
import { compile } from "../../compiler/compile";
import { deploymentStatements } from "../../compiler/deployment";
import type { Plan } from "../../compiler/plan";
import type { Compute } from "../../compiler/settings";
import { id, join, list, objectId, sql, type Sql, text, typeName } from "../../compiler/sql";
import type { Column, ObjectName, Source, Vault } from "../../compiler/vault";
import { type Connection, SqlError } from "../../syntax/connection";
import { isSemiStructured } from "../../syntax/data-types";
import { quoteName } from "../../syntax/quoting";
import { OperationError } from "../errors";
import { lookUpPart } from "../lookup";
import { readDeployedGraph } from "../runs/deployed-graph";
import type { RunReport } from "../runs/report";
import { Runner } from "../runs/runner";
import type { WrittenRow } from "./file";
import { inColumnOrder, suspectIn } from "./rows";
import { textFor, type Written } from "./values";

/** An account, or a part of one, that holds no vault yet. */
export interface TestAccount {
  readonly connection: Connection;
  /** An existing warehouse. Every task runs on it. */
  readonly warehouse: string;
  /** Takes the place of the model's database. */
  readonly database?: string;
  /** Removes all that the test made. */
  close(): Promise<void>;
}

export type RowsBySource = Readonly<Record<string, readonly WrittenRow[]>>;

const ROWS_PER_INSERT = 2000;

export class Sandbox {
  private runner: Runner | undefined;

  private constructor(
    readonly connection: Connection,
    readonly plan: Plan,
  ) {}

  /** The graph is paused, so that only the test runs it. It alerts nobody, and owns all its tables. */
  static async deploy({ connection, warehouse }: TestAccount, vault: Vault): Promise<Sandbox> {
    const existing: Compute = { kind: "existing", name: warehouse };
    const warehouses = { keys: existing, satellites: existing, snapshots: existing };
    const settings = {
      ...vault.settings,
      warehouses,
      paused: true,
      roles: { readers: [] },
      alerts: [],
      errorIntegration: undefined,
    };
    // The user's own policies are not in this account.
    const personal = vault.personal?.map((declaration) => ({ ...declaration, mask: undefined }));
    const plan = compile({ ...vault, personal, settings: { ...settings, ddl: "apply" } });
    await deployPlan(connection, plan);
    return new Sandbox(connection, plan);
  }

  /** Lands rows and runs the graph. In standard mode they replace what their tables held. */
  async load(rows: RowsBySource): Promise<RunReport> {
    await this.land(rows, { replace: this.plan.vault.settings.mode === "standard" });
    return this.run();
  }

  async land(rows: RowsBySource, { replace = false } = {}): Promise<void> {
    const batches = Object.entries(rows).map(([name, written]) => {
      const source = lookUpPart("source", name, this.plan.vault.sources);
      return { source, table: tableOf(source), rows: inColumnOrder(source, written) };
    });
    for (const { table } of replace ? batches : []) await this.connection.execute(`DELETE FROM ${objectId(table)}`);
    for (const batch of batches) await this.append(batch.source, batch.rows);
  }

  async run(options: Partial<RunOptions> = {}): Promise<RunReport> {
    const { connection, plan } = this;
    this.runner ??= new Runner(connection, plan.vault.settings, await readDeployedGraph(connection, plan));
    return this.runner.runAlone(options);
  }

  private async append(source: Source, rows: readonly (readonly Written[])[]): Promise<void> {
    const { columns } = source;
    const values = rows.map(
      (row) =>
        sql`(${join(
          columns.map(({ type }, index) => text(textFor(row[index] ?? null, type) ?? undefined)),
          ", ",
        )})`,
    );
    for (let start = 0; start < values.length; start += ROWS_PER_INSERT) {
      const insert = sql`
        INSERT INTO ${objectId(tableOf(source))} (${list(columns.map(({ name }) => id(name)))})
        SELECT ${list(columns.map((column, index) => fromText(sql`COLUMN${index + 1}::VARCHAR`, column)))}
        FROM VALUES ${join(values.slice(start, start + ROWS_PER_INSERT), ",\n")}`;
      await this.connection.execute(String(insert)).catch((error: unknown) => {
        if (!(error instanceof SqlError)) throw error;
        throw new OperationError(
          `The rows of ${source.label} cannot be landed: ${error.message}${suspectIn(source, rows)}`,
        );
      });
    }
  }
}

/** Deploys a plan, and before it the tables and stages that its sources expect somebody else to own. */
export async function deployPlan(connection: Connection, plan: Plan): Promise<void> {
  const { database, schemas } = plan.vault.settings;
  const statements = [
    "ALTER SESSION SET TIMEZONE = 'UTC'",
    ...foreignTables(plan.vault),
    ...emptyStages(plan.vault),
    ...deploymentStatements(plan),
    `USE SCHEMA ${quoteName(database, schemas.vault)}`,
  ];
  for (const statement of statements) await connection.execute(statement);
}

function foreignTables({ sources }: Vault): string[] {
  const tables = new Map<string, { table: ObjectName; columns: Map<string, Column> }>();
  for (const { origin, columns } of sources) {
    if (origin.kind !== "table" || origin.owned) continue;
    const key = String(objectId(origin.table));
    const entry = tables.get(key) ?? { table: origin.table, columns: new Map() };
    for (const column of columns) entry.columns.set(column.name, column);
    tables.set(key, entry);
  }
  // Without IF NOT EXISTS: a test empties its tables, so it must stop if a real one is there.
  return [...tables].flatMap(([name, { table, columns }]) => [
    ...containersOf(table),
    `CREATE TABLE ${name} (${[...columns.values()].map((c) => sql`${id(c.name)} ${typeName(c.type)}`).join(", ")})`,
  ]);
}

/** A test lands its rows itself. */
function emptyStages({ sources }: Vault): string[] {
  const create = (kind: string, name: ObjectName): string[] => [
    ...containersOf(name),
    `CREATE ${kind} ${objectId(name)}`,
  ];
  const statements = sources.flatMap(({ stage }) =>
    stage ? [...create("STAGE", stage.name), ...create("FILE FORMAT", stage.format)] : [],
  );
  return [...new Set(statements)];
}

function containersOf({ database, schema }: ObjectName): string[] {
  return [
    `CREATE DATABASE IF NOT EXISTS ${quoteName(database)}`,
    `CREATE SCHEMA IF NOT EXISTS ${quoteName(database, schema)}`,
  ];
}

function tableOf({ origin, label }: Source): ObjectName {
  if (origin.kind === "table") return origin.table;
  throw new OperationError(`"${label}" is derived from a query, so it takes no rows. Load the sources that it reads.`);
}

function fromText(value: Sql, { type }: Column): Sql {
  if (type.kind === "VARCHAR") return value;
  if (type.kind === "BINARY") return sql`TO_BINARY(${value}, 'HEX')`;
  return sql`CAST(${isSemiStructured(type) ? sql`PARSE_JSON(${value})` : value} AS ${typeName(type)})`;
}
