import { childOf, isMapping, placeIn, setAt, type Mapping } from "./places";
import { formatPath, formatPlace, type Path, type Place, type Problems } from "./problems";
import { fillVariables, type Variables } from "./variables";
import { parseYaml } from "./yaml";

/** How a model reaches its files. Both methods throw a `FileError` for what the user can mend. */
export interface ModelFiles {
  read(file: string): string;
  /** The files that a path or pattern names, seen from the file `from`, in a stable order. One file has one name. */
  match(pattern: string, from: string | undefined): readonly string[];
}

export class FileError extends Error {
  constructor(
    readonly reason: string,
    readonly fix: string,
  ) {
    super(`${reason} ${fix}`);
  }
}

const MOST_FILES = 5000;

/** Merges a model and all that it includes into one. A file that is included twice counts once. */
export class ModelMerger {
  readonly model: Mapping = {};
  /** False once a file could not be read. Names that it may hold would then be reported as unknown. */
  complete = true;
  /** See `fillVariables`. */
  readonly concealed = new Map<unknown, string>();
  private readonly seen = new Set<string>();

  constructor(
    private readonly problems: Problems,
    private readonly files: ModelFiles | undefined,
    private readonly variables: Variables | undefined,
  ) {}

  addFile(file: string, path: Path = [], includedAt: Place = { file }): void {
    if (this.seen.has(file)) return;
    const text = this.withFiles(path, includedAt, (files) => {
      if (this.seen.size < MOST_FILES) return files.read(file);
      throw new FileError(`The model has more than ${MOST_FILES} files.`, "Narrow the patterns under `include`.");
    });
    const data = text === undefined ? undefined : parseYaml(text, file, this.problems);
    this.seen.add(file);
    if (data === undefined) this.complete = false;
    else this.addData(data ?? {}, file);
  }

  addData(written: unknown, file: string | undefined): void {
    const data = this.variables ? fillVariables(written, this.variables, this.problems, this.concealed) : written;
    if (!isMapping(data)) {
      const fix = "A model is a map with keys such as vault, sources and hubs.";
      this.problems.add("invalid-value", [], "This is not a model.", fix, file ? { file, line: 1 } : {});
      this.complete = false;
      return;
    }
    this.include(data, file);
    for (const key of Object.keys(data)) if (key !== "include") this.merge(this.model, data, [], key);
  }

  private include(data: Mapping, from: string | undefined): void {
    const patterns = [data.include ?? []].flat();
    patterns.forEach((pattern, index) => {
      const path = ["include", index];
      const place = (Array.isArray(data.include) && placeIn(data.include, index)) || placeIn(data, "include");
      const matches = this.withFiles(path, place, (files) => {
        if (typeof pattern === "string" && pattern !== "") return files.match(pattern, from);
        throw new FileError("This is not a file's name.", "List files or patterns, as in [sales/*.yaml].");
      });
      for (const file of matches ?? []) this.addFile(file, path, place);
    });
  }

  private withFiles<Result>(
    path: Path,
    place: Place | undefined,
    use: (files: ModelFiles) => Result,
  ): Result | undefined {
    try {
      if (this.files) return use(this.files);
      throw new FileError("A model that is given as data cannot include files.", "Give the model as a file.");
    } catch (error) {
      if (!(error instanceof FileError)) throw error;
      this.problems.add("file", path, error.reason, error.fix, place);
      this.complete = false;
      return undefined;
    }
  }

  /** Sections merge by name, and settings by key at any depth. */
  private merge(into: Mapping, from: Mapping, above: Path, key: string): void {
    const path = [...above, key];
    const [value, place, earlier] = [from[key], placeIn(from, key), childOf(into, key)];
    if (value === undefined || (value === null && (earlier !== undefined || path.length === 1))) return;
    const merges = isMapping(value) && (path.length === 1 || path[0] === "vault");
    if (merges && (earlier === undefined || isMapping(earlier))) {
      const merged = earlier ?? {};
      if (earlier === undefined) setAt(into, key, merged, place);
      for (const inner of Object.keys(value)) this.merge(merged, value, path, inner);
    } else if (earlier === undefined) setAt(into, key, value, place);
    else {
      const cause = `${formatPath(path)} is given twice, here and in ${formatPlace(placeIn(into, key) ?? {})}.`;
      this.problems.add("duplicate", path, cause, "Remove one of them.", place);
    }
  }
}

/** Settings of which one replaces another whole, since their keys exclude each other. */
const isWarehouse = (path: Path): boolean => path.length === 2 && path[0] === "warehouses";

/** A copy of `settings` with `overrides` laid over it, key by key at any depth. Null restores a default. */
export function overlay(settings: unknown, overrides: Mapping, origin: Place, above: Path = []): Mapping {
  const result: Mapping = {};
  const base = isMapping(settings) && !isWarehouse(above) ? settings : {};
  for (const [key, value] of Object.entries(base)) setAt(result, key, value, placeIn(base, key));
  for (const [key, value] of Object.entries(overrides)) {
    if (value === undefined) continue;
    const laid = isMapping(value) ? overlay(childOf(base, key), value, origin, [...above, key]) : value;
    const place = (isMapping(value) && placeIn(base, key)) || placeIn(overrides, key) || origin;
    // Stack config turns `tenant: 42` into a number, where a model file keeps the text.
    setAt(result, key, typeof laid === "number" ? String(laid) : laid, place);
  }
  return result;
}
