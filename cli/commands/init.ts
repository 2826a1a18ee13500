import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { formatProblem } from "../../compiler/model";
import { readModelFile } from "../../components/model-file";
import type { Context } from "../context";
import { OperationError, messageOf } from "../../operations/errors";
import type { FileOptions } from "../../operations/files";
import { fileFlagsIn } from "../file-flags";
import { Draft } from "../../operations/init/draft";
import { type Files, housekeeping, pulumiProject, vaultSection } from "../../operations/init/project";
import { SAMPLE_MODEL, SAMPLE_STEPS, sampleFiles } from "../../operations/init/sample";
import { type FoundTable, label } from "../../operations/init/tables";
import { packageFile } from "../../operations/installation";
import { count, indent } from "../../operations/format";

const DRAFT_NOTE =
  "# A draft. Check each GUESS before the first load, since a hub's key is fixed once rows are stored.\n";

export async function run(
  context: Context,
  [given]: (string | undefined)[],
  { from = [], ...options }: FileOptions & { from?: string[] },
): Promise<void> {
  const { model } = context.flags;
  const folder = resolve(given ?? (model === undefined ? "." : dirname(model)));
  const modelFile = model === undefined ? join(folder, "vault.yaml") : resolve(model);
  const modelPath = relative(folder, modelFile).split(sep).join("/");
  if (existsSync(modelFile)) throw inTheWay([modelFile], "Name another folder, or another file with --model.");
  const name = projectName(folder);

  if (from.length === 0)
    for (const flag of fileFlagsIn(options)) context.out.warn(`${flag} does nothing without --from.`);
  const tables =
    from.length > 0
      ? await (await import("../../operations/init/inputs")).findTables(context, from, options)
      : undefined;
  const draft = tables && new Draft(tables);
  const files: Files = {
    [modelPath]: `${draft ? DRAFT_NOTE : ""}${vaultSection(name)}\n${draft ?? SAMPLE_MODEL}`,
    ...(draft ? {} : sampleFiles(modelPath)),
    // A draft may be for the project whose stack it was read through.
    ...(draft && existsSync(join(folder, "Pulumi.yaml")) ? {} : pulumiProject(name, modelPath)),
    ...Object.fromEntries(
      Object.entries(housekeeping(name, packageFile("."))).filter(([path]) => !existsSync(join(folder, path))),
    ),
  };
  write(folder, files);

  const { problems } = readModelFile(modelFile, { variables: {} });
  const guesses = draft?.guesses ?? [];
  const flag = modelPath === "vault.yaml" || "Pulumi.yaml" in files ? "" : ` --model ${shellWord(modelPath)}`;
  const next = [
    ...(folder === process.cwd() ? [] : [`cd ${shellWord(relative(".", folder))}`]),
    // Without the package in the project, npx would look for another of the name dv.
    ...("package.json" in files ? ["npm install"] : []),
    ...(tables ? stepsForDraft(tables, folder, options) : SAMPLE_STEPS).map((command) => `npx dv ${command}${flag}`),
  ];
  const lines = [
    `Wrote, in ${folder}:`,
    indent(Object.keys(files).join("\n")),
    ...(draft ? [`The model has ${count(guesses.length, "guess", "guesses")}, each marked GUESS.`] : []),
    ...problems.map(formatProblem),
    "Next:",
    indent(next.join("\n")),
  ];
  context.out.result({ directory: folder, files: Object.keys(files), guesses, problems }, lines.join("\n"));
}

function stepsForDraft(tables: readonly FoundTable[], folder: string, { format }: FileOptions): string[] {
  const flag = format ? ` --format ${format}` : "";
  const landings = tables.flatMap(({ name, origin }) =>
    "file" in origin ? `land ${name} ${shellWord(relative(folder, origin.file))}${flag}` : [],
  );
  return ["check", "up", ...landings, "run"];
}

/** Fit for npm, Pulumi and Snowflake alike. */
function projectName(folder: string): string {
  const name = label(
    basename(folder)
      .normalize("NFD")
      .replace(/[^ -~]/g, ""),
  ).slice(0, 40);
  return /^[a-z]/.test(name) ? name : `vault_${name}`;
}

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function inTheWay(paths: readonly string[], fix: string): OperationError {
  return new OperationError(
    `Nothing was written, since dv init overwrites no file, and found ${paths.join(", ")}. ${fix}`,
  );
}

function write(folder: string, files: Files): void {
  const existing = Object.keys(files).filter((path) => existsSync(join(folder, path)));
  if (existing.length > 0) throw inTheWay(existing, "Name another folder.");
  try {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), content, { flag: "wx" });
    }
  } catch (error) {
    throw new OperationError(`Cannot write the project to ${folder}: ${messageOf(error)}`);
  }
}
