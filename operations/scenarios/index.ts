import { existsSync, readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { OperationError } from "../errors";
import { QUIET, type Reporter } from "../reporter";
import { resolveStack, type StackOptions } from "../stack/resolve";
import { modelOptions } from "../stack/stack";
import { type Mode, readScenarios } from "./file";
import { inMemoryForFewRows } from "./in-memory";
import { type CaseResult, runCase } from "./run-case";

/** Node hands the database this many statements at a time. */
const MOST_AT_ONCE = 4;

/** The stack gives the cases their variables, and a model to those that name none. */
export interface ScenarioOptions extends StackOptions {
  readonly mode?: Mode;
  /** Keeps to the cases with this text in their name. */
  readonly case?: string;
  /** Hears of each result in the files' order. */
  readonly onResult?: (result: CaseResult) => void;
  readonly reporter?: Reporter;
}

export interface ScenarioReport {
  readonly passed: number;
  readonly failed: number;
  readonly cases: readonly CaseResult[];
}

/** Runs scenario files, each case in a vault of its own in memory. A folder stands for its files. */
export async function testScenarios(paths: readonly string[], options: ScenarioOptions = {}): Promise<ScenarioReport> {
  const { onResult, reporter = QUIET } = options;
  const stack = resolveStack(options);
  const cases = readScenarios(paths.flatMap(filesAt), existsSync(stack.modelFile) ? stack.modelFile : undefined);
  const chosen = cases.filter(({ name }) => name.toLowerCase().includes(options.case?.toLowerCase() ?? ""));
  if (chosen.length === 0) throw new OperationError(`No case has "${options.case}" in its name.`);

  const inTurn = pLimit(Math.min(availableParallelism(), MOST_AT_ONCE));
  const pending = chosen.flatMap((testCase) =>
    testCase.modes
      .filter((mode) => mode === (options.mode ?? mode))
      .map((mode) => inTurn(() => runCase(testCase, mode, inMemoryForFewRows, modelOptions(stack)))),
  );
  const results: CaseResult[] = [];
  for (const next of pending) {
    reporter.activity(`Case ${results.length + 1} of ${pending.length}`);
    const result = await next;
    results.push(result);
    onResult?.(result);
  }
  if (results.length === 0) reporter.warn(`No case runs in ${options.mode} mode.`);
  const failed = results.filter(({ status }) => status === "failed").length;
  return { passed: results.length - failed, failed, cases: results };
}

function filesAt(path: string): string[] {
  if (!existsSync(path) || !statSync(path).isDirectory()) return [path];
  const files = readdirSync(path).filter((name) => /\.(ya?ml|json)$/i.test(name));
  if (files.length === 0) throw new OperationError(`The folder ${path} holds no YAML or JSON file.`);
  return files.sort().map((name) => join(path, name));
}
