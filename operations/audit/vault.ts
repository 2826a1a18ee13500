import type { Plan } from "../../compiler/plan";
import type { Connection } from "../../syntax/connection";
import { OperationError } from "../errors";
import { listNames } from "../format";
import { lookUp } from "../lookup";
import { withRetained } from "../privacy/deployed";
import { requireClearSight } from "../privacy/sight";
import { QUIET, type Reporter } from "../reporter";
import { useVault } from "../session";
import type { Finding } from "./check";
import { audit, auditedTables, readManifest } from "./index";

export interface AuditOptions {
  /** Checks only the tables of these names. */
  readonly tables?: readonly string[];
  readonly reporter?: Reporter;
}

export interface AuditReport {
  /** How many were checked. */
  readonly tables: number;
  readonly findings: readonly Finding[];
}

/** Checks the stored rows against the plan that they were loaded under, and writes nothing. */
export async function auditVault(
  connection: Connection,
  modelled: Plan,
  { tables: names, reporter = QUIET }: AuditOptions = {},
): Promise<AuditReport> {
  const all = auditedTables(modelled.vault);
  if (all.length === 0) throw new OperationError("The model has no table, so there is nothing to audit.");
  const chosen = [...new Set(names?.map((name) => lookUp("table", name, all, ({ table }) => [table])) ?? all)];
  await useVault(connection, modelled.vault.settings);
  const { left } = await readManifest(connection, modelled.vault);
  const tables = chosen.filter(({ table }) => names !== undefined || !left.has(table));
  const waiting = chosen.filter((table) => !tables.includes(table)).map(({ table }) => table);
  if (waiting.length > 0) reporter.warn(`Not adopted yet, and so not audited: ${listNames(waiting)}.`);
  const plan = await withRetained(connection, modelled);
  await requireClearSight(connection, plan);
  const findings = await audit(connection, plan, tables, (table) =>
    reporter.activity(`[${tables.indexOf(table) + 1}/${tables.length}] ${table.table}`),
  );
  return { tables: tables.length, findings };
}
