// Puts what the schema finds wrong with a value into the user's words, with a fix.
import * as z from "zod";
import { childOf, isMapping, type Mapping } from "./places";
import { didYouMean, either, nearest, type Path, type Problems } from "./problems";
import { vaultSchema } from "./schema-vault";
import { QUOTE_TYPE } from "./types";

export function reportUnknownKeys(keys: readonly string[], schema: z.ZodObject, path: Path, problems: Problems): void {
  const known = Object.keys(schema.shape);
  for (const key of keys.filter((key) => !Object.hasOwn(schema.shape, key))) {
    const meant = nearest(key, known);
    const fix = misplacedKeyFix(key, path) ?? didYouMean(meant) ?? `Remove it. The keys here are ${known.join(", ")}.`;
    problems.add("unknown-key", [...path, key], `"${key}" is not a key that the model has here.`, fix);
    // The key that was meant is then missing, which is the same mistake.
    if (meant !== undefined && !keys.includes(meant)) problems.markUnreadable([...path, meant]);
  }
}

/** Between braces, YAML splits `number(18,2)` at its comma, and takes `2)` for a key. */
const SPLIT_TYPE = /^\d+ ?\)$/;

function misplacedKeyFix(key: string, above: Path): string | undefined {
  if (SPLIT_TYPE.test(key)) return QUOTE_TYPE;
  return above.length === 0 && Object.hasOwn(vaultSchema.shape, key) ? "Move it under `vault`." : undefined;
}

interface Spot {
  readonly value: unknown;
  readonly schema: z.ZodType | undefined;
  readonly path: Path;
  /** What the schema says of this value, or else of the nearest one that holds it. */
  readonly description: string | undefined;
}

/** Reports why a value does not fit its schema, and gives the paths of the values at fault. */
export function reportIssues(
  error: z.ZodError,
  value: unknown,
  schema: z.ZodType,
  path: Path,
  problems: Problems,
): Path[] {
  const spot = { value, schema, path, description: schema.description };
  return error.issues.flatMap((issue) => report(issue, spot, problems));
}

function report(issue: z.core.$ZodIssue, from: Spot, problems: Problems): Path[] {
  const spot = issue.path.reduce(descend, from);
  const { value, schema, path } = spot;
  if (issue.code === "unrecognized_keys") {
    const object = schema && fitting(schema, value);
    if (object instanceof z.ZodObject) reportUnknownKeys(Object.keys(value as Mapping), object, path, problems);
    return issue.keys.map((key) => [...path, key]);
  }
  if (value === undefined) {
    if (!problems.isUnreadable(path))
      problems.add("missing-key", path, `\`${path.at(-1)}\` is missing.`, `Add it${about(schema?.description)}`);
    return [path];
  }
  if (issue.code === "invalid_union") {
    const meant = issue.errors.find((issues) => !issues.some(isWrongShape));
    if (meant) return meant.flatMap((inner) => report(inner, spot, problems));
  }
  problems.add("invalid-value", path, `Expected ${expectation(issue)}, not ${describe(value)}.`, fixFor(issue, spot));
  return [path];
}

function fixFor(issue: z.core.$ZodIssue, { value, schema, path, description }: Spot): string {
  if (value === null && SPLIT_TYPE.test(String(path.at(-1)))) return QUOTE_TYPE;
  if (typeof value === "string") {
    if (issue.code === "invalid_value")
      return didYouMean(nearest(value, issue.values.map(String))) ?? "Choose one of them.";
    const takesList = schema !== undefined && fitting(schema, []) instanceof z.ZodArray;
    if (takesList && (issue.code === "invalid_type" || issue.code === "invalid_union")) {
      return listFix(value);
    }
  }
  const wanted = schema && unwrap(schema);
  return wanted instanceof z.ZodObject ? mapFix(value, wanted) : `Correct it${about(description)}`;
}

function listFix(value: string): string {
  if (value.trim() === "*") return "There is no wildcard: list each name, as in [name, tier].";
  return `Write it in brackets: [${/^[\p{L}\p{N}_][\p{L}\p{N}_$ ,.-]*$/u.test(value) ? value : JSON.stringify(value)}].`;
}

/** The fix for a value that stands where a map of fixed keys should. */
export function mapFix(value: unknown, schema: z.ZodObject): string {
  if (typeof value === "string" && /^\w+:\S/.test(value)) return "Put a space after each key's colon.";
  return `Give it keys such as ${Object.keys(schema.shape).slice(0, 3).join(", ")}.`;
}

/** The end of a sentence. */
function about(description: string | undefined): string {
  return description?.replace(/^./, (first) => `: ${first.toLowerCase()}`) ?? ".";
}

function isWrongShape(issue: z.core.$ZodIssue): boolean {
  return issue.path.length === 0 && (issue.code === "invalid_type" || issue.code === "invalid_value");
}

const KINDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

function expectation(issue: z.core.$ZodIssue): string {
  switch (issue.code) {
    case "invalid_type":
      return KINDS[issue.expected] ?? issue.expected;
    case "invalid_value":
      return either(issue.values.map(String));
    case "invalid_union":
      return issue.errors.flatMap((issues) => issues.slice(0, 1).map(expectation)).join(" or ");
    case "too_small":
      return (
        { string: "some text", array: "at least one entry" }[issue.origin as string] ?? `at least ${issue.minimum}`
      );
    case "too_big":
      return `at most ${issue.maximum}`;
    default:
      return issue.message;
  }
}

export function describe(value: unknown): string {
  if (value === null) return "an empty value";
  if (Array.isArray(value)) return value.length === 0 ? "an empty list" : "a list";
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  return isMapping(value) ? "a map" : String(value);
}

export function unwrap(schema: z.ZodType): z.ZodType {
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodReadonly || schema instanceof z.ZodNullable;
  return wraps ? unwrap(schema.unwrap() as z.ZodType) : schema;
}

/** The schema itself, or the member of a union that has the value's shape. */
function fitting(schema: z.ZodType, value: unknown): z.ZodType | undefined {
  const inner = unwrap(schema);
  if (!(inner instanceof z.ZodUnion)) return inner;
  return (inner.options as z.ZodType[])
    .map(unwrap)
    .find((option) =>
      Array.isArray(value)
        ? option instanceof z.ZodArray
        : option instanceof z.ZodObject || option instanceof z.ZodRecord,
    );
}

function descend({ value, schema, path, description }: Spot, step: PropertyKey): Spot {
  const child = schemaAt(schema && fitting(schema, value), step);
  return {
    value: childOf(value, step),
    schema: child,
    path: [...path, typeof step === "number" ? step : String(step)],
    description: child?.description ?? description,
  };
}

function schemaAt(holder: z.ZodType | undefined, step: PropertyKey): z.ZodType | undefined {
  if (holder instanceof z.ZodObject) return childOf(holder.shape, step) as z.ZodType | undefined;
  if (holder instanceof z.ZodRecord) return holder.valueType as z.ZodType;
  return holder instanceof z.ZodArray ? (holder.element as z.ZodType) : undefined;
}
