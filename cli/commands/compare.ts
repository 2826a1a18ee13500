import { compareVault, differs, type TableComparison } from "../../operations/compare";
import { count, indent, listNames } from "../../operations/format";
import { oneLine, shortened, unmistakable } from "../../operations/format/text";
import type { Context } from "../context";
import { EXIT } from "../exit-status";
import { UsageError } from "../../operations/errors";

export async function run(
  context: Context,
  _args: string[],
  options: { with?: string; table?: string[] },
): Promise<number> {
  if (options.with === undefined) throw new UsageError("Name the other tables' place with --with DATABASE.SCHEMA.");
  const plan = await context.plan();
  const { tables, differing, unmodelled } = await compareVault(await context.connection(), plan, {
    with: options.with,
    tables: options.table,
    reporter: context.out,
  });
  const verdict = `Compared ${count(tables.length, "table")}: ${differing === 0 ? "all agree" : count(differing, "differs", "differ")}.`;
  const ignored = [...new Set(tables.flatMap((table) => table.ignored))];
  const remarks = [
    ...(ignored.length > 0 ? [`Not compared, where they tell of the load: ${listNames(ignored)}.`] : []),
    ...(unmodelled.length > 0 ? [`Only there, and not in the model: ${listNames(unmodelled)}.`] : []),
  ];
  context.out.result(
    { tables, unmodelled },
    [...tables.filter(differs).map(formatTable), ...remarks, verdict].join("\n"),
  );
  return differing > 0 ? EXIT.failed : EXIT.done;
}

/** Where both sides have rows of a key, only the columns in which those differ are shown. */
function formatTable({ table, onlyHere, onlyThere, examples, problems }: TableComparison): string {
  const lines = examples.map(({ side, key, row }) => {
    const others = examples.filter((other) => other.key === key && other.side !== side);
    const telling = Object.entries(row).filter(([name, value]) => others.some((other) => other.row[name] !== value));
    const shown = (telling.length > 0 ? telling : Object.entries(row).slice(1)).map(
      ([name, value]) => `${name}=${unmistakable(value)}`,
    );
    return shortened(oneLine(`${side.padEnd(5)} ${key}: ${shown.join(", ")}`), 300);
  });
  const counts = onlyHere + onlyThere > 0 ? `${count(onlyHere, "row")} only here, ${onlyThere} only there` : "differs";
  return `${table}: ${counts}\n${indent([...problems, ...lines].join("\n"))}`;
}
