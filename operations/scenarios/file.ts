// Scenario files are read and checked like models: every problem at once, each with its line.
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { type CheckedModel, formatProblem, type Path, type Place, Problems } from "../../compiler/model";
import { isMapping } from "../../compiler/model/places";
import { readObject } from "../../compiler/model/shape";
import type { Settings } from "../../compiler/settings";
import { checkInlineModel, type ModelFileOptions, readModelFile, readYamlFile } from "../../components/model-file";
import { OperationError } from "../errors";
import type { Written } from "./values";

export type Mode = Settings["mode"];
const MODES = ["standard", "kappa"] as const satisfies readonly Mode[];

const text = z.string().min(1);
const texts = z.union([text, z.array(text)]);
const value = z.custom<Written>(() => true);
const entries = z.array(z.unknown()).min(1);
const model = z.union([text, z.record(z.string(), z.unknown())]).optional();
const row = z.union([z.array(value), z.record(z.string(), value)]);

const fileSchema = z.strictObject({ model, cases: entries });
const caseSchema = z.strictObject({
  name: text,
  model,
  modes: z.array(z.enum(MODES)).min(1).optional(),
  steps: entries,
});
const STEP_SCHEMAS = {
  load: z.strictObject({
    load: z.record(z.string(), z.array(row)),
    fails: texts.optional(),
    warns: texts.optional(),
  }),
  query: z.strictObject({ query: text, rows: z.array(z.array(value)) }),
  sql: z.strictObject({ sql: text }),
};

export type WrittenRow = z.output<typeof row>;
export type Step = z.output<(typeof STEP_SCHEMAS)[keyof typeof STEP_SCHEMAS]> & { readonly place: Place };

export interface Case {
  readonly name: string;
  readonly file: string;
  readonly modes: readonly Mode[];
  readonly steps: readonly Step[];
  readModel(options: ModelFileOptions): CheckedModel;
}

/** `defaultModel` serves the cases that name none. */
export function readScenarios(files: readonly string[], defaultModel?: string): Case[] {
  const read = files.map((file) => readScenario(file, defaultModel));
  const problems = read.flatMap((scenario) => scenario.problems);
  if (problems.length === 0) return read.flatMap(({ cases }) => cases);
  throw new OperationError(["The scenarios cannot be run:", ...problems.map(formatProblem)].join("\n"), { problems });
}

function readScenario(file: string, defaultModel?: string): { cases: Case[]; problems: CheckedModel["problems"] } {
  const { data, problems: unreadable, locate } = readYamlFile(file);
  if (unreadable.length > 0) return { cases: [], problems: unreadable };
  const problems = new Problems();
  const scenario = readObject(data, fileSchema, [], problems);
  const cases = (scenario.cases ?? []).map((entry, index): Case => {
    const path = ["cases", index];
    const { name = "", modes = MODES, steps = [], model: own } = readObject(entry, caseSchema, path, problems);
    const holder = own === undefined ? data : entry;
    // The schema's copy has no lines, so an inline model is taken from the file's own data.
    const given = (isMapping(holder) ? holder.model : undefined) ?? (defaultModel && resolve(defaultModel));
    if (given === undefined) {
      problems.add("missing-key", path, "The case has no model.", "Add `model: vault.yaml` to it or to the file.");
    }
    return {
      name,
      file,
      modes: [...new Set(modes)],
      steps: steps.map((step, at) => readStep(step, [...path, "steps", at], problems, locate)),
      readModel: (options) =>
        typeof given === "string"
          ? readModelFile(resolve(dirname(file), given), options)
          : checkInlineModel(given, file, options),
    };
  });
  return { cases, problems: problems.list(locate) };
}

function readStep(step: unknown, path: Path, problems: Problems, locate: (path: Path) => Place): Step {
  const keys = isMapping(step) ? Object.keys(step) : [];
  const kind = (["load", "query", "sql"] as const).find((name) => keys.includes(name));
  if (kind === undefined) {
    const fix = problems.suggest(keys[0] ?? "", Object.keys(STEP_SCHEMAS), "Give it one of them.");
    problems.add("missing-key", path, "The step has no `load`, `query` or `sql`.", fix);
  }
  // A step with a problem is never run, so one that is incomplete does no harm.
  return { ...(kind && readObject(step, STEP_SCHEMAS[kind], path, problems)), place: locate(path) } as Step;
}
