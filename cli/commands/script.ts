import { existsSync } from "node:fs";
import {
  ask,
  deploymentSections,
  inspect,
  pendingStatements,
  type Section,
  sectionsOf,
} from "../../compiler/deployment";
import { allTables } from "../../compiler/graph/dependencies";
import type { Context } from "../context";
import { UsageError } from "../../operations/errors";
import { count, oneLine } from "../../operations/format";
import { lookUp } from "../../operations/lookup";
import { saveFile } from "../output/file";

interface Options {
  readonly pending?: boolean;
  readonly table?: string;
  readonly out?: string;
  readonly apply?: boolean;
  readonly yes?: boolean;
}

export async function run(context: Context, _args: string[], options: Options): Promise<void> {
  const { pending, table, out: file, apply, yes } = options;
  if (apply && !pending) throw new UsageError("--apply goes with --pending.");
  if (pending && table !== undefined) throw new UsageError("--table does not go with --pending.");
  const { out } = context;
  if (yes && !apply) out.warn("--yes does nothing without --apply: the script is only written.");
  const plan = await context.plan();
  const sections = await chosenSections(context, options);
  const statements = sections.flatMap((section) => section.statements);
  const script = asScript(plan.vault.settings.database, sections, table !== undefined);

  if (statements.length === 0) {
    out.progress("The tables need no DDL.");
    if (file !== undefined && existsSync(file)) out.warn(`${file} is from earlier, and was left as it is.`);
  } else if (file !== undefined) {
    saveFile(file, script);
    out.progress(`Wrote ${count(statements.length, "statement")} to ${file}.`);
  } else if (!out.json) out.verbatim(script);

  const written = { statements, file: statements.length > 0 ? (file ?? null) : null };
  if (!apply) return out.result(written, "");
  const { report, text } = await (await import("./up")).deploy(context, { yes });
  out.result({ ...written, ...report }, text);
}

async function chosenSections(context: Context, { pending, table }: Options): Promise<Section[]> {
  const plan = await context.plan();
  if (pending) return [{ statements: pendingStatements(plan, await ask(await context.connect(), inspect(plan))) }];
  if (table === undefined) return deploymentSections(plan);
  const owner = lookUp("table", table, allTables(plan.vault), (each) =>
    [each, ...("tables" in each ? each.tables : [])].map((stored) => stored.table),
  );
  return sectionsOf(plan, owner);
}

const RULE = `-- ${"=".repeat(77)}`;
const EXCERPT = "-- An excerpt, for reading. Deploy with dv up or the whole script, which stop the graph first.\n";

function asScript(database: string, sections: readonly Section[], isExcerpt: boolean): string {
  const parts = sections.flatMap(({ heading, statements }) => [
    ...(heading === undefined ? [] : [`${RULE}\n-- ${oneLine(heading)}\n${RULE}\n`]),
    // A semicolon on the line of a comment would be part of it.
    ...statements.map((statement) => `${statement}${/--.*$/.test(statement) ? "\n" : ""};\n`),
  ]);
  return [`-- Target database: ${oneLine(database)}\n${isExcerpt ? EXCERPT : ""}`, ...parts].join("\n");
}
