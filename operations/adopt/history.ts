// For a table that cannot be loaded on: its rows go into a new one, and it stays as it is.
import { HistoryCopy } from "../../compiler/adopted/history";
import { Scope } from "../../compiler/audit/scope";
import { ask, inspect } from "../../compiler/deployment";
import { keyOf, objectKey, tableEntry } from "../../compiler/deployment/manifest";
import { DRIVING_KEY, isDrivenByRoles } from "../../compiler/layout";
import { storedName, storedParts, tableLabel } from "../../compiler/model/identifiers";
import { readableType } from "../../compiler/model/layouts";
import type { Plan } from "../../compiler/plan";
import { id, sql } from "../../compiler/sql";
import type { LoadedTable } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { runChecks } from "../audit/check";
import { readCodes } from "../audit/collision-codes";
import { OperationError, UsageError } from "../errors";
import { count } from "../format";
import { lookUp } from "../lookup";
import { describeTable } from "../sources/describe";
import { loadedTables } from "../vault-parts";

export interface HistoryCopyOptions {
  /** A table of the model that is deployed, and holds no rows yet. */
  readonly table: string;
  /** The old table. Without a schema, it is in the vault's. */
  readonly from: string;
  /** For a column of the new table, the old one that fills it, where that has another name. */
  readonly columns?: Readonly<Record<string, string>>;
  /** A condition on the old rows. */
  readonly where?: string;
  readonly dryRun?: boolean;
}

export interface CopiedHistory {
  readonly table: string;
  readonly rows: number;
  /** The old table's columns that the new one has no place for. */
  readonly leftOut: readonly string[];
}

/** Copies in one transaction, which commits only if the new table then passes its audit. */
export async function copyHistory(
  connection: Connection,
  plan: Plan,
  options: HistoryCopyOptions,
): Promise<CopiedHistory> {
  const { settings } = plan.vault;
  const table = lookUp("table", options.table, loadedTables(plan.vault), (each) => [each.table]);
  const [name, schema = settings.schemas.vault, database = settings.database, tooMany] = storedParts(
    options.from,
  ).reverse();
  if (name === undefined || tooMany) throw new UsageError(`--from takes DATABASE.SCHEMA.TABLE, not "${options.from}".`);
  const old = { database, schema, name };
  await requireEmpty(connection, plan, table);
  const found = await describeTable(connection, old);
  if (!found) throw new OperationError(`${tableLabel(old)} does not exist, or this role cannot see it.`);

  const scope = new Scope(plan, await readCodes(connection, plan.vault, [table]), () => ({ adopted: true }));
  const copy = new HistoryCopy(scope, table, {
    name: old,
    columns: new Map(found.map((column) => [column.name, readableType(column.type)])),
    renamed: new Map(Object.entries(options.columns ?? {}).map(([to, from]) => [storedName(to), storedName(from)])),
    where: options.where,
  });
  const refusal = (faults: readonly string[]): OperationError =>
    new OperationError(
      [`${tableLabel(old)} cannot fill ${table.table}, so nothing was copied.`, ...faults].join("\n  "),
    );
  if (copy.faults.length > 0) throw refusal(copy.faults);

  await connection.execute("BEGIN TRANSACTION");
  try {
    const rows = Number((await connection.execute(String(copy.insert))).rows[0]?.[0]);
    const faults = rows === 0 ? ["It has no row to bring."] : await faultsIn(connection, scope, table);
    if (faults.length > 0) throw refusal(faults);
    await connection.execute(options.dryRun ? "ROLLBACK" : "COMMIT");
    return {
      table: table.table,
      rows,
      leftOut: found.map((column) => column.name).filter((column) => !copy.used.has(column)),
    };
  } catch (error) {
    await connection.execute("ROLLBACK");
    throw error;
  }
}

async function requireEmpty(connection: Connection, plan: Plan, table: LoadedTable): Promise<void> {
  if (table.readOnly) throw new OperationError(`${table.table} is somebody else's, since the vault is read-only.`);
  const live = await ask(connection, inspect(plan));
  const planned = plan.tables.find(({ role, owner }) => role === "vault" && owner === table);
  const found =
    planned && live.manifest.tables.has(tableEntry(planned)) && live.tables.get(objectKey(keyOf("table", planned)));
  if (!found) throw new OperationError(`${table.table} is not deployed yet. Run dv up first.`);
  if (found.loaded) {
    throw new OperationError(
      `${table.table} holds rows already. Give it another \`table\` in the model, run dv up, and bring the history before its first load.`,
    );
  }
}

async function faultsIn(connection: Connection, scope: Scope, table: LoadedTable): Promise<string[]> {
  const checks = table.kind.audit(scope, table);
  if ("parent" in table && isDrivenByRoles(table)) {
    const query = sql`
      SELECT ${scope.key(table)} AS KEY FROM ${scope.table(table)} t
      WHERE ${id(DRIVING_KEY)} IS NULL AND ${scope.hashing.isReal(id(table.hashKey))}`;
    checks.push({ name: "orphan", fault: "its link is missing, so its driving key is unknown", query });
  }
  const loaded = id(table.audit.loaded);
  checks.push({
    name: "overlap",
    fault: "the load time is still to come, and would hide what is loaded until then",
    query: sql`SELECT ${scope.key(table)} AS KEY FROM ${scope.table(table)} t WHERE ${loaded} > SYSDATE() AND YEAR(${loaded}) < 8888`,
  });
  const findings = await runChecks(connection, table.table, checks);
  return findings
    .filter(({ severity }) => severity === "error")
    .map(
      ({ message, count: amount, examples }) =>
        `In ${count(amount, "case")}, ${message}${examples[0] ? `, such as ${examples[0]}` : ""}.`,
    );
}
