import { existsSync, readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import type { Context } from "../context";
import { OperationError } from "../../operations/errors";
import { EXIT } from "../exit-status";
import { modelOptions } from "../model";
import { indent, oneLine } from "../../operations/format";
import { type Mode, readScenarios } from "../../operations/scenarios/file";
import { inMemoryForFewRows } from "../../operations/scenarios/in-memory";
import { type CaseResult, runCase } from "../../operations/scenarios/run-case";
import { tuneForShortRun } from "../../operations/scenarios/short-run";

/** Node hands the database this many statements at a time. */
const MOST_AT_ONCE = 4;

export async function run(context: Context, paths: string[], options: { mode?: Mode; case?: string }): Promise<number> {
  const { out } = context;
  const stack = await context.stack();
  const cases = readScenarios(paths.flatMap(filesAt), existsSync(stack.modelFile) ? stack.modelFile : undefined);
  const chosen = cases.filter(({ name }) => name.toLowerCase().includes(options.case?.toLowerCase() ?? ""));
  if (chosen.length === 0) throw new OperationError(`No case has "${options.case}" in its name.`);

  tuneForShortRun();
  const inTurn = pLimit(Math.min(availableParallelism(), MOST_AT_ONCE));
  const pending = chosen.flatMap((testCase) =>
    testCase.modes
      .filter((mode) => mode === (options.mode ?? mode))
      .map((mode) => inTurn(() => runCase(testCase, mode, inMemoryForFewRows, modelOptions(stack)))),
  );
  const results: CaseResult[] = [];
  for (const next of pending) {
    out.activity(`Case ${results.length + 1} of ${pending.length}`);
    const result = await next;
    const repeats = results.at(-1)?.message === result.message;
    results.push(result);
    out.print(`${result.status === "passed" ? "passed" : "FAILED"}  ${oneLine(result.name)} (${result.mode})`);
    if (result.message !== null) out.print(indent(repeats ? "The same as above." : result.message, "        "));
  }
  if (results.length === 0) out.warn(`No case runs in ${options.mode} mode.`);
  const failed = results.filter(({ status }) => status === "failed").length;
  const passed = results.length - failed;
  out.result({ passed, failed, cases: results }, `\n${passed} passed, ${failed} failed.`);
  return failed > 0 ? EXIT.failed : EXIT.done;
}

function filesAt(path: string): string[] {
  if (!existsSync(path) || !statSync(path).isDirectory()) return [path];
  const files = readdirSync(path).filter((name) => /\.(ya?ml|json)$/i.test(name));
  if (files.length === 0) throw new OperationError(`The folder ${path} holds no YAML or JSON file.`);
  return files.sort().map((name) => join(path, name));
}
