import { adoptionStatements, ask, inspect } from "../../compiler/deployment";
import { compareTables, type TableReport } from "../../operations/adopt/compare";
import type { Context } from "../context";
import { OperationError } from "../../operations/errors";
import { EXIT } from "../exit-status";
import { count, indent, listNames } from "../../operations/format";

export async function run(
  context: Context,
  _args: string[],
  options: { sample: number; dryRun?: boolean },
): Promise<number> {
  const plan = await context.plan();
  const connection = await context.connect();
  const live = await ask(connection, inspect(plan));
  const tables = await compareTables(context, connection, live, options.sample);
  const { database, schemas } = plan.vault.settings;
  if (tables.every(({ status }) => status === "absent")) {
    const names = tables.map(({ table }) => table);
    throw new OperationError(
      `${database}.${schemas.vault} has none of the model's tables (${listNames(names, 3)}). ` +
        "Point vault.database, vault.schemas.vault and vault.naming at the existing vault.",
    );
  }
  const having = (status: TableReport["status"]): number => tables.filter((table) => table.status === status).length;
  const [agreeing, differing] = [having("agrees"), having("differs")];
  const takesOver = differing === 0 && agreeing > 0 && !plan.vault.settings.readOnly;
  const statements = takesOver ? adoptionStatements(plan, live) : [];
  const adopted = takesOver && !options.dryRun;
  if (adopted) for (const statement of statements) await connection.execute(statement);

  let verdict = "The vault manages all these tables already.";
  if (differing > 0)
    verdict = `${count(differing, "table differs", "tables differ")} from the model, so none is adopted.`;
  else if (adopted) verdict = `Adopted ${count(agreeing, "table")}, without changing any. Next: dv up.`;
  else if (agreeing > 0)
    verdict = `All agree. Nothing was changed, ${takesOver ? "as --dry-run asks" : "since the vault is read-only"}.`;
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
