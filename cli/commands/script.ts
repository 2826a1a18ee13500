import { existsSync } from "node:fs";
import { ask, deploymentStatements, inspect, pendingStatements } from "../../compiler/deployment";
import type { Context } from "../context";
import { UsageError } from "../../operations/errors";
import { count, oneLine } from "../../operations/format";
import { saveFile } from "../output/file";

interface Options {
  readonly pending?: boolean;
  readonly out?: string;
  readonly apply?: boolean;
  readonly yes?: boolean;
}

export async function run(context: Context, _args: string[], options: Options): Promise<void> {
  const { pending, out: file, apply, yes } = options;
  if (apply && !pending) throw new UsageError("--apply goes with --pending.");
  const { out } = context;
  if (yes && !apply) out.warn("--yes does nothing without --apply: the script is only written.");
  const plan = await context.plan();
  const statements = pending
    ? pendingStatements(plan, await ask(await context.connect(), inspect(plan)))
    : deploymentStatements(plan);
  const script = asScript(plan.vault.settings.database, statements);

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

function asScript(database: string, statements: readonly string[]): string {
  // A semicolon on the line of a comment would be part of it.
  const ended = statements.map((statement) => `${statement}${/--.*$/.test(statement) ? "\n" : ""};\n`);
  return [`-- Target database: ${oneLine(database)}\n`, ...ended].join("\n");
}
