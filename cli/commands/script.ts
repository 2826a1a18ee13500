import { existsSync, writeFileSync } from "node:fs";
import { ask, deploymentStatements, inspect, pendingStatements } from "../../compiler/deployment";
import type { Context } from "../context";
import { CliError, messageOf, UsageError } from "../errors";
import { count, oneLine } from "../output";

interface Options {
  readonly pending?: boolean;
  readonly out?: string;
  readonly apply?: boolean;
  readonly yes?: boolean;
}

export async function run(context: Context, _args: string[], options: Options): Promise<unknown> {
  const { pending, out: file, apply } = options;
  if (apply && !(pending && file)) throw new UsageError("--apply goes with --pending and --out.");
  const { out } = context;
  const plan = await context.plan();
  const statements = pending
    ? pendingStatements(plan, await ask(await context.connect(), inspect(plan)))
    : deploymentStatements(plan);
  const header = `-- Target database: ${oneLine(plan.vault.settings.database)}\n`;
  const script = [
    header,
    ...statements.map((statement) => `${statement}${/--.*$/.test(statement) ? "\n" : ""};\n`),
  ].join("\n");

  const needed = statements.length > 0;
  if (needed && file !== undefined) write(file, script);
  if (needed && file !== undefined) out.progress(`Wrote ${count(statements.length, "statement")} to ${file}.`);
  if (!needed) out.progress("The tables need no DDL.");
  if (!needed && file !== undefined && existsSync(file)) out.warn(`${file} is from earlier, and was left as it is.`);

  if (apply) return (await import("./up")).run(context, [], options);
  if (out.json) out.result({ statements, file: needed ? (file ?? null) : null }, "");
  else if (needed && file === undefined) out.verbatim(script);
  return undefined;
}

function write(file: string, script: string): void {
  try {
    writeFileSync(file, script);
  } catch (error) {
    throw new CliError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}
