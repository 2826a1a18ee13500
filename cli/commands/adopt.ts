import { adopt, type AdoptOptions } from "../../operations/adopt";
import type { TableReport } from "../../operations/adopt/compare";
import { count, indent } from "../../operations/format";
import type { Context } from "../context";
import { EXIT } from "../exit-status";

export async function run(context: Context, _args: string[], options: AdoptOptions): Promise<number> {
  const plan = await context.plan();
  const { tables, agreeing, differing, adopted } = await adopt(await context.connection(), plan, options, context.out);
  let verdict = "The vault manages all these tables already.";
  if (differing > 0)
    verdict = `${count(differing, "table differs", "tables differ")} from the model, so none is adopted.`;
  else if (adopted) verdict = `Adopted ${count(agreeing, "table")}, without changing any. Next: dv up.`;
  else if (agreeing > 0)
    verdict = `All agree. Nothing was changed, ${plan.vault.settings.readOnly ? "since the vault is read-only" : "as --dry-run asks"}.`;
  context.out.result({ adopted, tables }, [...tables.map(formatReport), verdict].join("\n"));
  return differing > 0 ? EXIT.failed : EXIT.done;
}

function formatReport({ table, status, sampled, problems }: TableReport): string {
  const outcomes = {
    agrees: `agrees (${count(sampled, "row")} sampled)`,
    differs: `differs\n${indent(problems.join("\n"))}`,
    managed: "is managed already",
    absent: "does not exist; dv up creates it",
  };
  return `${table} ${outcomes[status]}`;
}
