import { audit, auditedTables } from "../../operations/audit";
import type { Finding } from "../../operations/audit/check";
import type { Context } from "../context";
import { deployedPlan } from "../../operations/stack/deployed-model";
import { OperationError } from "../../operations/errors";
import { EXIT } from "../exit-status";
import { lookUp } from "../../operations/lookup";
import { count } from "../../operations/format";
import { connectToVault } from "../../operations/vault-session";

export async function run(context: Context, _args: string[], options: { table?: string[] }): Promise<number> {
  const { out } = context;
  const plan = await deployedPlan(context);
  const all = auditedTables(plan.vault);
  if (all.length === 0) throw new OperationError("The model has no table, so there is nothing to audit.");
  const tables = [...new Set(options.table?.map((name) => lookUp("table", name, all, ({ table }) => [table])) ?? all)];
  const findings = await audit(await connectToVault(context), plan, tables, (table) =>
    out.activity(`[${tables.indexOf(table) + 1}/${tables.length}] ${table.table}`),
  );
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const warnings = findings.length > errors ? `, ${count(findings.length - errors, "warning")}` : "";
  const verdict = `Checked ${count(tables.length, "table")}: ${errors > 0 ? count(errors, "fault") : "no fault"}${warnings}.`;
  out.result({ tables: tables.length, findings }, [...findings.map(formatFinding), verdict].join("\n"));
  return errors > 0 ? EXIT.failed : EXIT.done;
}

function formatFinding({ severity, check, table, message, count: amount, examples }: Finding): string {
  const which = check === "ghost" || examples.length === 0 ? "" : ` (${count(amount, "case")}, such as ${examples[0]})`;
  return `${severity}: ${table}: ${message}${which} [${check}]`;
}
