import { relative } from "node:path";
import { formatProblem } from "../../compiler/model";
import { readModelFile } from "../../components/model-file";
import type { FileOptions } from "../../operations/files/table";
import { count, indent } from "../../operations/format";
import { placeProject, writeProject } from "../../operations/init";
import { Draft } from "../../operations/init/draft";
import { SAMPLE_STEPS } from "../../operations/init/sample";
import type { FoundTable } from "../../operations/init/tables";
import type { Context } from "../context";
import { fileFlagsIn } from "../file-flags";

export async function run(
  context: Context,
  [given]: (string | undefined)[],
  { from = [], ...options }: Omit<FileOptions, "set"> & { from?: string[] },
): Promise<void> {
  const place = placeProject(given, context.flags.model);
  const { folder, modelFile, modelPath } = place;
  const inputs = from.length > 0 ? await import("../../operations/init/inputs") : undefined;
  if (!inputs || !from.some(inputs.isPath)) {
    for (const flag of fileFlagsIn(options))
      context.out.warn(`${flag} does nothing ${inputs ? "for a schema" : "without --from"}.`);
  }
  const tables = await inputs?.findTables(context, from, options);
  const draft = tables && new Draft(tables);
  const files = writeProject(place, draft);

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

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
