import { Scope, type Check } from "../../compiler/audit/scope";
import { manifestQuestion } from "../../compiler/deployment/inspect";
import { type Manifest, parseManifest, tableEntry } from "../../compiler/deployment/manifest";
import { ask, together } from "../../compiler/deployment/probes";
import { martsOf } from "../../compiler/marts/plan";
import type { Mart } from "../../compiler/marts/types";
import type { Plan } from "../../compiler/plan";
import { withErasures } from "../../compiler/privacy/audit";
import type { LoadedTable, Vault } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { loadedTables } from "../vault-parts";
import { ifReadable, runChecks, unreadable, type Finding } from "./check";
import { readCodes } from "./collision-codes";
import { SnapshotChecks, snapshotTables, type Snapshots } from "./snapshots";

export type AuditedTable = LoadedTable | Snapshots | Mart;

export function auditedTables(vault: Vault): AuditedTable[] {
  return [...loadedTables(vault), ...snapshotTables(vault), ...martsOf(vault)];
}

/** Reads the tables whole, and writes nothing. */
export async function audit(
  connection: Connection,
  plan: Plan,
  tables: readonly AuditedTable[],
  onTable?: (table: AuditedTable) => void,
): Promise<Finding[]> {
  const scope = await readScope(
    connection,
    plan,
    tables.filter((table) => "audit" in table),
  );
  const snapshots = new SnapshotChecks(connection, scope);
  const checksOf = async (table: AuditedTable): Promise<Check[]> => {
    if ("audit" in table) return withErasures(scope, table, table.kind.audit(scope, table));
    return "kind" in table ? table.kind.audit(scope, table) : [await snapshots.of(table)];
  };

  const findings: Finding[] = [];
  for (const table of tables) {
    onTable?.(table);
    try {
      findings.push(...(await runChecks(connection, table.table, await checksOf(table))));
    } catch (error) {
      findings.push(unreadable(table.table, error));
    }
  }
  return findings;
}

/** A vault that somebody else loads has none. */
export async function readManifest(connection: Connection, { settings }: Vault): Promise<Manifest> {
  const stored = await ifReadable(ask(connection, together({ rows: manifestQuestion(settings) })));
  return parseManifest(settings, stored?.rows ?? []);
}

async function readScope(connection: Connection, plan: Plan, tables: readonly LoadedTable[]): Promise<Scope> {
  const recorded = (await readManifest(connection, plan.vault)).tables;
  const entries = new Map(plan.tables.filter(({ role }) => role === "vault").map((t) => [t.owner, tableEntry(t)]));
  const codes = await readCodes(connection, plan.vault, tables);
  return new Scope(plan, codes, (table) => recorded.get(entries.get(table) ?? "")?.facts);
}
