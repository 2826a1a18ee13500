import { compilationError } from "../errors";
import type { CallClauses, Typed, ValueContext } from "../typed";
import { AGGREGATES, ORDERED_AGGREGATES } from "./aggregates";
import { ARRAY_FUNCTIONS } from "./arrays";
import { CONDITIONAL_FUNCTIONS } from "./conditional";
import { CONVERSION_FUNCTIONS } from "./conversion";
import { DATE_FUNCTIONS } from "./dates";
import type { Definition, Definitions } from "./definition";
import { EDIT_FUNCTIONS } from "./edits";
import { ENCODING_FUNCTIONS } from "./encodings";
import { HASH_FUNCTIONS } from "./hashes";
import { NUMBER_FUNCTIONS } from "./numbers";
import { OBJECT_FUNCTIONS } from "./objects";
import { REGEX_FUNCTIONS } from "./regex";
import { TEXT_FUNCTIONS } from "./text";
import { VARIANT_FUNCTIONS } from "./variants";
import { VALUE_WINDOWS, WINDOWS } from "./windows";

export type FunctionKind = "scalar" | "aggregate" | "window";

interface Entry extends Definition {
  readonly kind: FunctionKind;
  readonly takes: readonly (keyof CallClauses)[];
}

function entries(kind: FunctionKind, takes: Entry["takes"], ...groups: Definitions[]): [string, Entry][] {
  return groups
    .flatMap((group) => Object.entries(group))
    .flatMap(([names, definition]) =>
      names.split(" ").map((name): [string, Entry] => [name, { ...definition, kind, takes }]),
    );
}

const SCALARS = [
  ARRAY_FUNCTIONS,
  CONDITIONAL_FUNCTIONS,
  CONVERSION_FUNCTIONS,
  DATE_FUNCTIONS,
  EDIT_FUNCTIONS,
  ENCODING_FUNCTIONS,
  HASH_FUNCTIONS,
  NUMBER_FUNCTIONS,
  OBJECT_FUNCTIONS,
  REGEX_FUNCTIONS,
  TEXT_FUNCTIONS,
  VARIANT_FUNCTIONS,
];

const FUNCTIONS = new Map([
  ...entries("scalar", [], ...SCALARS),
  ...entries("aggregate", ["distinct", "over"], AGGREGATES),
  ...entries("aggregate", ["distinct", "over", "withinGroup"], ORDERED_AGGREGATES),
  ...entries("window", ["over"], WINDOWS),
  ...entries("window", ["over", "ignoreNulls"], VALUE_WINDOWS),
]);

export function functionKind(name: string): FunctionKind | undefined {
  return FUNCTIONS.get(name)?.kind;
}

function checkClauses(name: string, { takes }: Entry, { distinct, withinGroup, ignoreNulls, over }: CallClauses): void {
  const given = [
    ["distinct", "DISTINCT", distinct],
    ["withinGroup", "WITHIN GROUP", withinGroup?.length],
    ["ignoreNulls", "IGNORE NULLS", ignoreNulls],
    ["over", "OVER", over],
  ] as const;
  const misplaced = given.find(([clause, , isGiven]) => isGiven && !takes.includes(clause));
  if (misplaced) throw compilationError(`Function ${name} does not take ${misplaced[1]}.`);
}

export function callFunction(
  name: string,
  args: readonly Typed[],
  context: ValueContext,
  clauses: CallClauses = {},
): Typed {
  const entry = FUNCTIONS.get(name);
  if (!entry)
    throw compilationError(
      `Unknown function ${name}. The local target has Snowflake's everyday functions only.`,
      "002140",
    );
  if (args.length < entry.least) {
    throw compilationError(
      `not enough arguments for function [${name}], expected ${entry.least}, got ${args.length}`,
      "000938",
    );
  }
  if (args.length > entry.most) {
    throw compilationError(
      `too many arguments for function [${name}] expected ${entry.most}, got ${args.length}`,
      "000939",
    );
  }
  checkClauses(name, entry, clauses);
  return entry.build({ parameters: context.parameters, now: context.now, name, args, clauses }, ...args);
}
