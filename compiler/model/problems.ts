import { distance } from "fastest-levenshtein";
import type { Rule, RuleLevels, Severity } from "./rules";
import { isAdjustable, ruleLevel } from "./rules";

/** The keys and list positions that lead to a value of the model. */
export type Path = readonly (string | number)[];

export interface Place {
  readonly file?: string;
  readonly line?: number;
}

export interface Problem extends Place {
  readonly severity: Severity;
  readonly rule: Rule;
  /** Such as `satellites.profile.attributes[2]`. */
  readonly path: string;
  /** The cause, then the fix. */
  readonly message: string;
  readonly cause: string;
  readonly fix: string;
}

/** A model has errors. The message lists them all. */
export class ModelError extends Error {
  constructor(readonly problems: readonly Problem[]) {
    const errors = problems.filter(isError);
    const count = errors.length === 1 ? "an error" : `${errors.length} errors`;
    super([`The model has ${count}:`, ...errors.map(formatProblem)].join("\n"));
    this.name = "ModelError";
  }
}

export function isError(problem: Problem): boolean {
  return problem.severity === "error";
}

/** One line, in the form that editors and CI logs turn into a link. */
export function formatProblem(problem: Problem): string {
  const parts = [formatPlace(problem), problem.severity, problem.path, `${problem.message} [${problem.rule}]`];
  return parts.filter((part) => part !== "").join(": ");
}

export function formatPlace({ file, line }: Place): string {
  return [file, line].filter((part) => part !== undefined).join(":");
}

export function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === "number" ? `[${step}]` : index === 0 ? step : `.${step}`)).join("");
}

interface Finding {
  readonly rule: Rule;
  readonly path: Path;
  readonly cause: string;
  readonly fix: string;
  readonly place?: Place;
}

/** Each suggestion reads every name, so a model that is wrong throughout gets only this many. */
const MOST_SUGGESTIONS = 200;
const MOST_NAMES_LISTED = 8;

/** Gathers what is wrong with a model, so that all of it is reported at once. */
export class Problems {
  private readonly findings: Finding[] = [];
  /** For each value that could not be read: all of it, or the stored names of the entries that could not. */
  private readonly unreadable = new Map<string, Set<string> | "all">();
  private suggestions = 0;
  /** Once it is true, parts of the vault may be missing, and advice that rests on their absence would mislead. */
  hasErrors = false;

  add(rule: Rule, path: Path, cause: string, fix: string, place?: Place): void {
    this.findings.push({ rule, path, cause, fix, place });
    this.hasErrors ||= !isAdjustable(rule);
  }

  /** Notes that a value was given but could not be read, so that its absence causes no second problem. */
  markUnreadable(path: Path, entries?: readonly string[]): void {
    const known = this.unreadable.get(JSON.stringify(path)) ?? [];
    this.unreadable.set(JSON.stringify(path), entries && known !== "all" ? new Set([...known, ...entries]) : "all");
  }

  /** Whether a part of the value could not be read; with `entry`, whether that part is among them. */
  isUnreadable(path: Path, entry?: string): boolean {
    const known = this.unreadable.size > 0 ? this.unreadable.get(JSON.stringify(path)) : undefined;
    return known !== undefined && (known === "all" || entry === undefined || known.has(entry));
  }

  /** A fix for a name that is not among `known`: the nearest one, or else `otherwise` and the choice. */
  suggest(name: string, known: Iterable<string>, otherwise: string): string {
    if (this.suggestions++ >= MOST_SUGGESTIONS) return otherwise;
    const names = [...known];
    const choice = names.length > 0 && names.length <= MOST_NAMES_LISTED ? ` Known here: ${names.join(", ")}.` : "";
    return didYouMean(nearest(name, names)) ?? `${otherwise}${choice}`;
  }

  /** The problems at the vault's own levels, each once, in the order of their files and lines. */
  list(locate: (path: Path) => Place, levels: RuleLevels = {}): Problem[] {
    const problems = new Map<string, Problem>();
    // A value whose variable is not set is wrong in other ways too, and those would only distract.
    const unset = new Set(this.findings.filter(({ rule }) => rule === "variable").map(({ path }) => formatPath(path)));
    for (const { rule, path, cause, fix, place } of this.findings) {
      const severity = ruleLevel(rule, levels);
      if (severity === "off" || (rule !== "variable" && unset.has(formatPath(path)))) continue;
      const message = `${cause} ${fix}`;
      const problem = { severity, rule, path: formatPath(path), message, cause, fix, ...(place ?? locate(path)) };
      problems.set(formatProblem(problem), problem);
    }
    return [...problems.values()].sort(
      (a, b) => (a.file ?? "").localeCompare(b.file ?? "", "en") || (a.line ?? 0) - (b.line ?? 0),
    );
  }
}

export function either(choices: readonly string[]): string {
  return [choices.slice(0, -1).join(", "), ...choices.slice(-1)].filter((part) => part !== "").join(" or ");
}

export function didYouMean(name: string | undefined): string | undefined {
  return name === undefined ? undefined : `Did you mean "${name}"?`;
}

/** The name that was most likely meant, if any is close. */
export function nearest(name: string, known: readonly string[]): string | undefined {
  const wanted = name.toLowerCase();
  let best: string | undefined;
  let least = Math.max(2, Math.floor(wanted.length / 3)) + 1;
  for (const candidate of known) {
    const apart = distance(wanted, candidate.toLowerCase());
    if (apart < least && apart < Math.max(wanted.length, candidate.length)) [best, least] = [candidate, apart];
  }
  return best;
}
