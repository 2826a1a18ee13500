import type { Finding } from "../../operations/audit/check";
import { auditVault } from "../../operations/audit/vault";
import { count } from "../../operations/format";
import { deployedPlan } from "../../operations/stack/deployed-model";
import type { Context } from "../context";
import { EXIT } from "../exit-status";

export async function run(context: Context, _args: string[], options: { table?: string[] }): Promise<number> {
  const { out } = context;
  const plan = await deployedPlan(context);
  const { tables, findings } = await auditVault(await context.connection(), plan, {
    tables: options.table,
    reporter: out,
  });
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const warnings = findings.length > errors ? `, ${count(findings.length - errors, "warning")}` : "";
  const verdict = `Checked ${count(tables, "table")}: ${errors > 0 ? count(errors, "fault") : "no fault"}${warnings}.`;
  out.result({ tables, findings }, [...findings.map(formatFinding), verdict].join("\n"));
  return errors > 0 ? EXIT.failed : EXIT.done;
}

function formatFinding({ severity, check, table, message, count: amount, examples }: Finding): string {
  const which = check === "ghost" || examples.length === 0 ? "" : ` (${count(amount, "case")}, such as ${examples[0]})`;
  return `${severity}: ${table}: ${message}${which} [${check}]`;
}
