// Model files on disk. Nothing here imports Pulumi, so that checking a model stays quick.
import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { FileError, Problems, checkModel, readModel } from "../compiler/model";
import type { CheckedModel, ModelFiles, ModelOptions, Path, Place, Problem } from "../compiler/model";
import { locate } from "../compiler/model/places";
import { parseYaml } from "../compiler/model/yaml";
import { decode } from "./decode";
import { harvestedColumns } from "./harvest-file";

export const LARGEST_FILE_BYTES = 8 * 1024 * 1024;

export type ModelFileOptions = Omit<ModelOptions, "files">;

/** Reads and checks a model file with all that it includes. It never throws for a fault of the model. */
export function readModelFile(file: string, options: ModelFileOptions = {}): CheckedModel {
  return readModel(displayName(file), { harvest: harvestedColumns(file), ...options, files: diskFiles });
}

/** Checks a model that stands inside another file. If it is a part of what `readYamlFile` gave, problems have lines. */
export function checkInlineModel(model: unknown, file: string, options: ModelFileOptions = {}): CheckedModel {
  return checkModel(
    model,
    { variables: {}, harvest: harvestedColumns(file), ...options, files: diskFiles },
    displayName(file),
  );
}

export interface YamlFile {
  /** Every scalar is the text that was written, or null. Undefined if the file cannot be read. */
  readonly data: unknown;
  readonly problems: readonly Problem[];
  locate(path: Path): Place;
}

/** Reads any YAML or JSON file under the rules and limits of a model file. */
export function readYamlFile(path: string): YamlFile {
  const file = displayName(path);
  const problems = new Problems();
  let data: unknown;
  try {
    data = parseYaml(diskFiles.read(file), file, problems);
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
    problems.add("file", [], error.reason, error.fix, { file });
  }
  const find = (at: Path): Place => locate(data, at, { file, line: 1 });
  return { data, problems: problems.list(find), locate: find };
}

const diskFiles: ModelFiles = {
  read(file) {
    try {
      const stats = statSync(file);
      if (!stats.isFile()) throw new FileError(`${file} is not a file.`, "Name a YAML or JSON file.");
      if (stats.size <= LARGEST_FILE_BYTES) return decode(readFileSync(file), file);
      const reason = `${file} is larger than the limit of ${LARGEST_FILE_BYTES / 1024 / 1024} MB.`;
      throw new FileError(reason, "Split it into several files.");
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === undefined) throw error;
      if (code === "ENOENT") throw new FileError(`The file ${file} does not exist.`, "Check its name and folder.");
      throw new FileError(`The file ${file} cannot be read (${code}).`, "Check its name and permissions.");
    }
  },

  match(written, from) {
    const folder = resolve(dirname(from ?? "."));
    const pattern = written.replaceAll("\\", "/");
    const plain = resolve(folder, pattern);
    if (!/[*?[{]/.test(pattern) || statSync(plain, { throwIfNoEntry: false })) return [displayName(plain)];
    const files = globSync(pattern, {
      cwd: folder,
      absolute: true,
      expandDirectories: false,
      ignore: ["**/node_modules/**"],
    });
    if (files.length > 0) return files.sort().map(displayName);
    throw new FileError(`No file matches "${written}".`, "Patterns start from the folder of the file that holds them.");
  },
};

/** One name for each file, however it was reached: relative if it is under the working directory. */
function displayName(file: string): string {
  let real = resolve(file);
  try {
    real = realpathSync(real);
  } catch {
    // Reading the file reports what is wrong with it.
  }
  const short = relative(process.cwd(), real);
  return short === "" || short.startsWith("..") || isAbsolute(short) ? real : short;
}
