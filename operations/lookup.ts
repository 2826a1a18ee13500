import { storedName } from "../compiler/model/identifiers";
import { nearest } from "../compiler/model/problems";
import { OperationError } from "./errors";
import { listNames } from "./format";

/** Finds what a user named on the command line. As in the model, case matters only inside double quotes. */
export function lookUp<T>(kind: string, given: string, known: readonly T[], namesOf: (item: T) => string[]): T {
  const stored = storedName(given);
  const named = (name: string): T | undefined => known.find((item) => namesOf(item).includes(name));
  const found = named(stored) ?? named(given);
  if (found !== undefined) return found;
  const names = known.flatMap((item) => namesOf(item).slice(0, 1));
  const near = nearest(given, names);
  const choice = names.length === 0 ? "There is none." : `Known: ${listNames(names, 20)}.`;
  throw new OperationError(
    `No ${kind} is named "${given}". ${near === undefined ? choice : `Did you mean "${near}"?`}`,
  );
}

/** A source, hub or other part of the model, by its name. */
export function lookUpPart<T extends { name: string; label: string; table?: string }>(
  kind: string,
  given: string,
  parts: readonly T[],
): T {
  return lookUp(kind, given, parts, ({ name, label, table }) => [label, name, table ?? name]);
}
