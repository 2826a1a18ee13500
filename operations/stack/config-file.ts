import { isError, ModelError, type Path, type Problem, Problems } from "../../compiler/model";
import { childOf, entriesInOrder, isMapping, type Mapping } from "../../compiler/model/places";
import { readYamlFile, type YamlFile } from "../../components/model-file";

/** A YAML file of settings. Reading a value of the wrong shape notes a problem, so that all are reported together. */
export class ConfigFile {
  private readonly file: YamlFile;
  private readonly problems = new Problems();

  constructor(readonly path: string) {
    this.file = readYamlFile(path);
    refuse(this.file.problems);
  }

  static throwProblems(files: readonly ConfigFile[]): void {
    refuse(files.flatMap(({ problems, file }) => problems.list(file.locate)));
  }

  /** Every scalar is the text that was written, so `007` keeps its zeros. */
  value(path: Path): unknown {
    return path.reduce(childOf, this.file.data) ?? undefined;
  }

  text(path: Path): string | undefined {
    const value = this.value(path);
    if (value === undefined || typeof value === "string") return value;
    this.report(path, "Expected a single value.", "Write it as `key: value`.");
    return undefined;
  }

  mapping(path: Path): Mapping {
    const value = this.value(path);
    if (isMapping(value)) return value;
    if (value !== undefined) this.report(path, "Expected keys and values.", "Write it as `{key: value}`.");
    return {};
  }

  keys(path: Path): string[] {
    return entriesInOrder(this.mapping(path)).map(([key]) => key);
  }

  reportUnknownKey(path: Path, known: readonly string[]): void {
    const key = String(path.at(-1));
    this.problems.add(
      "unknown-key",
      path,
      `"${key}" is not a key here.`,
      this.problems.suggest(key, known, "Remove it."),
    );
  }

  report(path: Path, cause: string, fix: string): void {
    this.problems.add("invalid-value", path, cause, fix);
  }
}

function refuse(problems: readonly Problem[]): void {
  if (!problems.some(isError)) return;
  const error = new ModelError(problems);
  error.message = error.message.replace("The model has", "The stack's config has");
  throw error;
}
