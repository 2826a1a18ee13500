// Writes the model of a dbt project that uses AutomateDV or datavault4dbt. It runs nothing of the project.
import { mkdirSync, writeFileSync, existsSync } from "node:fs";
import { dirname } from "node:path";
import type { VaultSettings } from "../../compiler/model";
import { writtenName } from "../../compiler/model/identifiers";
import type { ObjectName } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { messageOf, OperationError } from "../errors";
import { formatModel } from "./document";
import type { Draft } from "./draft";
import { Evaluator } from "./evaluate";
import { readHashSettings } from "./hash-settings";
import { PACKAGES } from "./macros";
import { DbtProject } from "./project";
import { Relations } from "./relations";
import { underlying } from "./snapshots";
import { translate } from "./translate";
import { commonest, VaultModels } from "./vault-models";

export interface DbtImportOptions {
  /** Where to write the model. A file that exists is never overwritten. */
  readonly file: string;
  /** The database and schema of dbt's target. A catalog makes them needless. */
  readonly database?: string;
  readonly schema?: string;
  /** Values for `var()` and `env_var()`. */
  readonly vars?: Readonly<Record<string, string>>;
  /** Reads the columns' types from this account. */
  readonly connection?: Connection;
}

export interface DbtImport {
  readonly file: string;
  /** Each dbt model with the table or view that stands for it. */
  readonly imported: readonly { readonly model: string; readonly table: string }[];
  readonly skipped: readonly { readonly model: string; readonly reason: string }[];
  /** Each is marked GUESS in the file. */
  readonly guesses: readonly { readonly path: string; readonly reason: string }[];
  /** Where the vault will not do what dbt did. */
  readonly notes: readonly { readonly model: string; readonly note: string }[];
}

export async function importDbt(folder: string, options: DbtImportOptions): Promise<DbtImport> {
  const { file, connection, vars = {} } = options;
  if (existsSync(file))
    throw new OperationError(`${file} exists, and is not overwritten. Name another file with --model.`);
  const project = new DbtProject(folder);
  const target = { database: options.database ?? project.name, schema: options.schema ?? "public", vars };
  const evaluator = new Evaluator(project, target);
  const evaluated = project.models.map((model) => evaluator.model(model));
  const relations = new Relations(project, evaluated, evaluator, target);
  let models = new VaultModels(evaluated, relations, evaluator);
  if (connection) {
    await relations.describe(connection);
    // A stage's derived columns depend on which columns its input has.
    models = new VaultModels(evaluated, relations, evaluator);
  }
  const { tool } = models;
  if (!tool) throw nothingIn(project, models);

  const { hash, version, doubts } = readHashSettings(tool, project, models);
  const homes = models.tables.filter((spec) => "feeds" in spec).map(({ model }) => relations.model(model));
  const home = commonest(homes.map(({ name: { database, schema } }) => ({ database, schema }))) ?? target;
  const { draft, model } = translate(models, relations, {
    name: project.name.toLowerCase().replace(/\W/g, "_").slice(0, 40),
    database: writtenName(home.database),
    description: `Imported from the dbt project ${project.name}, with ${PACKAGES[tool][0]} ${version ?? "of an unknown version"}.`,
    schemas: {
      vault: writtenName(home.schema),
      landing: "dv_landing",
      staging: "dv_staging",
      utilities: "dv_utilities",
    },
    paused: true,
    orphans: "pass",
    hash,
  } satisfies VaultSettings);
  if (draft.parts.length === 0) throw nothingIn(project, models);

  if (!homes.some(({ isConfirmed }) => isConfirmed)) {
    if (options.database === undefined)
      draft.guesses.push({ path: ["vault", "database"], reason: "give dbt's with --database" });
    if (options.schema === undefined)
      draft.guesses.push({ path: ["vault", "schemas", "vault"], reason: "give dbt's with --schema" });
  }
  for (const doubt of doubts) draft.guesses.push({ path: ["vault", "hash", "recipe"], reason: doubt });
  for (const note of [...doubts, ...project.unreadable]) draft.note({ model: project.name }, note);
  noteStrays(draft, home);
  const imported = importedModels(draft);
  write(
    file,
    formatModel(
      model,
      "Check each GUESS. Set paused to false once dbt has stopped loading these tables.",
      draft.guesses,
    ),
  );
  return {
    file,
    imported,
    skipped: skippedModels(models),
    guesses: draft.guesses.map(({ path, reason }) => ({ path: path.join("."), reason })),
    notes: draft.notes,
  };
}

function skippedModels({ skipped }: VaultModels): DbtImport["skipped"] {
  return [...skipped].map(([model, reason]) => ({ model, reason }));
}

function nothingIn({ folder, unreadable }: DbtProject, models: VaultModels): OperationError {
  const skipped = skippedModels(models);
  const reasons = [...unreadable, ...skipped.map(({ model, reason }) => `${model}: ${reason}`)]
    .slice(0, 10)
    .map((line) => `\n  ${line}`);
  const cause =
    skipped.length > 0 ? "can be imported as a vault table" : "makes a vault table with AutomateDV or datavault4dbt";
  return new OperationError(`No model in ${folder} ${cause}. Nothing was written.${reasons.join("")}`, { skipped });
}

/** A vault keeps its tables in one schema. */
function noteStrays(draft: Draft, { database, schema }: Omit<ObjectName, "name">): void {
  for (const spec of draft.specsOf("hub", "link", "satellite", "reference")) {
    const { name } = draft.relations.model(spec.model);
    if (draft.models.skipped.has(spec.model) || (name.database === database && name.schema === schema)) continue;
    draft.note(
      spec,
      `It is in ${name.database}.${name.schema}. Move it to ${database}.${schema} before dv adopt, or dv up makes an empty one.`,
    );
  }
}

/** Also enters, as skipped, the stages and views that nothing imported stands on. */
function importedModels(draft: Draft): DbtImport["imported"] {
  const { models, parts, sources } = draft;
  const imported = [
    ...[...sources.values()].map(({ stage, label }) => ({ model: stage.name, table: `STG_${label.toUpperCase()}` })),
    ...parts.map(({ model, table }) => ({ model, table })),
  ];
  for (const spec of models.tables.filter(({ type }) => type === "history" || type === "calendar")) {
    const { model } = underlying(draft, spec.model);
    const users = models.tables.filter(
      (each) => "parts" in each && each.calendar && underlying(draft, each.calendar).model === model,
    );
    const part = parts.find((each) => each.model === model || users.some((user) => user.model === each.model));
    if (part) imported.push({ model: spec.model, table: spec.type === "history" ? `VH_${part.table}` : part.table });
  }
  const done = new Set(imported.map(({ model }) => model));
  for (const name of [...models.stages.keys(), ...models.tables.map(({ model }) => model)]) {
    if (!done.has(name) && !models.skipped.has(name))
      models.skipped.set(name, "No imported table needs it. Keep it in dbt, if anything else does.");
  }
  return imported;
}

function write(file: string, text: string): void {
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { flag: "wx" });
  } catch (error) {
    throw new OperationError(`Cannot write ${file}: ${messageOf(error)}`);
  }
}
