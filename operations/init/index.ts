import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { messageOf, OperationError } from "../errors";
import { packageFile } from "../installation";
import type { Draft } from "./draft";
import { type Files, housekeeping, pulumiProject, vaultSection } from "./project";
import { SAMPLE_MODEL, sampleFiles } from "./sample";
import { label } from "./tables";
import { PULL_REQUEST_WORKFLOW } from "./workflow";

const DRAFT_NOTE =
  "# A draft. Check each GUESS before the first load, since a hub's key is fixed once rows are stored.\n";

export interface ProjectPlace {
  readonly folder: string;
  readonly modelFile: string;
  /** From the folder, with forward slashes. */
  readonly modelPath: string;
}

/** Where a new project goes. Refuses a model file that exists. */
export function placeProject(given: string | undefined, model: string | undefined): ProjectPlace {
  const folder = resolve(given ?? (model === undefined ? "." : dirname(model)));
  const modelFile = model === undefined ? join(folder, "vault.yaml") : resolve(model);
  const modelPath = relative(folder, modelFile).split(sep).join("/");
  if (existsSync(modelFile)) throw inTheWay([modelFile], "Name another folder, or another file with --model.");
  return { folder, modelFile, modelPath };
}

/** Writes a project with a model drafted from the tables, or else with the sample. It overwrites no file. */
export function writeProject({ folder, modelPath }: ProjectPlace, draft: Draft | undefined): Files {
  const name = projectName(folder);
  // A draft may be for the project whose stack it was read through.
  const joinsProject = draft !== undefined && existsSync(join(folder, "Pulumi.yaml"));
  const optional = { ...housekeeping(name, packageFile(".")), ...(joinsProject ? {} : PULL_REQUEST_WORKFLOW) };
  const files: Files = {
    [modelPath]: `${draft ? DRAFT_NOTE : ""}${vaultSection(name)}\n${draft ?? SAMPLE_MODEL}`,
    ...(draft ? {} : sampleFiles(modelPath)),
    ...(joinsProject ? {} : pulumiProject(name, modelPath)),
    ...Object.fromEntries(Object.entries(optional).filter(([path]) => !existsSync(join(folder, path)))),
  };
  write(folder, files);
  return files;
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
