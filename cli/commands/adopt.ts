import { adopt } from "../../operations/adopt";
import type { TableReport } from "../../operations/adopt/compare";
import { copyHistory } from "../../operations/adopt/history";
import { UsageError } from "../../operations/errors";
import { count, indent, listNames } from "../../operations/format";
import type { Context } from "../context";
import { EXIT } from "../exit-status";

interface Options {
  readonly sample: number;
  readonly dryRun?: boolean;
  readonly table?: string[];
  readonly from?: string;
  readonly column?: Record<string, string>;
  readonly where?: string;
}

export async function run(context: Context, _args: string[], options: Options): Promise<number> {
  if (options.from !== undefined) return bringHistory(context, options.from, options);
  if (options.where !== undefined || Object.keys(options.column ?? {}).length > 0) {
    throw new UsageError("--column and --where go with --from.");
  }
  const plan = await context.plan();
  const { tables, agreeing, differing, adopted } = await adopt(await context.connection(), plan, {
    ...options,
    tables: options.table,
    reporter: context.out,
  });
  const left = tables.filter(({ status }) => status === "left").length;
  const next =
    left > 0
      ? `Next: dv up, which leaves the ${count(left, "other")} as they are. Keep loading those with the old tool.`
      : "Next: dv up.";
  let verdict = `The vault manages ${options.table ? "those" : "all these"} tables already.`;
  if (differing > 0) {
    const some = agreeing > 0 ? " To adopt some, name them with --table." : "";
    verdict = `${count(differing, "table differs", "tables differ")} from the model, so none is adopted.${some}`;
  } else if (adopted) verdict = `Adopted ${count(agreeing, "table")}, without changing any. ${next}`;
  else if (agreeing > 0)
    verdict = `All agree. Nothing was changed, ${plan.vault.settings.readOnly ? "since the vault is read-only" : "as --dry-run asks"}.`;
  context.out.result({ adopted, tables }, [...tables.map(formatReport), verdict].join("\n"));
  return differing > 0 ? EXIT.failed : EXIT.done;
}

async function bringHistory(
  context: Context,
  from: string,
  { table: tables, column, where, dryRun }: Options,
): Promise<number> {
  const [table, second] = tables ?? [];
  if (table === undefined || second) throw new UsageError("--from needs one --table, which gets the rows.");
  const plan = await context.plan();
  const copied = await copyHistory(await context.connection(), plan, { table, from, columns: column, where, dryRun });
  const rest = copied.leftOut.length > 0 ? ` Only the old table has ${listNames(copied.leftOut)}.` : "";
  context.out.result(
    copied,
    `${dryRun ? "Would bring" : "Brought"} ${count(copied.rows, "row")} into ${copied.table}.${rest}`,
  );
  return EXIT.done;
}

function formatReport({ table, status, sampled, problems, limits }: TableReport): string {
  const outcomes = {
    agrees: [`agrees (${count(sampled, "row")} sampled)`, ...limits.map((limit) => indent(`But: ${limit}`))].join("\n"),
    differs: `differs\n${indent(problems.join("\n"))}`,
    managed: "is managed already",
    absent: "does not exist; dv up creates it",
    left: "is left for later",
  };
  return `${table} ${outcomes[status]}`;
}
