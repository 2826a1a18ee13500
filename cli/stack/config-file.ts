import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { closest, distance } from "fastest-levenshtein";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import { CliError } from "../errors";

type Path = readonly string[];

/** A YAML file of settings. Reading a value of the wrong shape notes a problem, so that all are reported together. */
export class ConfigFile {
  private readonly lines = new LineCounter();
  private readonly document: Document;
  private readonly problems: string[] = [];

  constructor(readonly path: string) {
    this.document = parseDocument(readFileSync(path, "utf8"), { lineCounter: this.lines, prettyErrors: false });
    const [error] = this.document.errors;
    if (error) throw new CliError(`${this.place(error.pos[0])}: ${error.message}`);
  }

  static throwProblems(files: readonly ConfigFile[]): void {
    const problems = files.flatMap((file) => file.problems);
    if (problems.length > 0) throw new CliError(problems.join("\n"));
  }

  has(path: Path): boolean {
    return this.document.hasIn(path);
  }

  /** A scalar as it is written, so that `007` keeps its zeros. */
  text(path: Path): string | undefined {
    const node = this.document.getIn(path, true);
    if (isScalar(node)) return node.value === null ? undefined : (node.source ?? String(node.value));
    if (node !== undefined) this.report(path, "Expected a single value.", "Write it as `key: value`.");
    return undefined;
  }

  keys(path: Path): string[] {
    const node = this.document.getIn(path, true);
    if (isMap(node)) return node.items.map(({ key }) => String(key));
    const isEmpty = node === undefined || node === null || (isScalar(node) && node.value === null);
    if (!isEmpty) this.report(path, "Expected keys and values.", "Write it as `{key: value}`.");
    return [];
  }

  object(path: Path): Record<string, unknown> {
    const node = this.document.getIn(path, true);
    return this.keys(path).length > 0 && isMap(node) ? (node.toJS(this.document) as Record<string, unknown>) : {};
  }

  reportUnknown(path: Path, key: string, known: readonly string[]): void {
    const nearest = closest(key, known);
    const fix = distance(key, nearest) <= 3 ? `Did you mean "${nearest}"?` : `Use one of: ${known.join(", ")}.`;
    this.report(path, `"${key}" is not known here.`, fix);
  }

  report(path: Path, cause: string, fix: string): void {
    const node = this.document.getIn(path, true);
    const offset = (isNode(node) ? node.range?.[0] : undefined) ?? 0;
    this.problems.push(`${this.place(offset)}: ${path.join(".")}: ${cause} ${fix}`);
  }

  private place(offset: number): string {
    return `${relative(".", this.path)}:${this.lines.linePos(offset).line}`;
  }
}
