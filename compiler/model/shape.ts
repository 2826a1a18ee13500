// Checks a model against the schema key by key, and keeps every value that fits, so that the checks of meaning can
// run on the rest and one report holds both kinds of problem.
import * as z from "zod";
import { storedName } from "./identifiers";
import { QUOTE_TYPE } from "./types";
import { childOf, isMapping, type Mapping } from "./places";
import { didYouMean, either, nearest, type Path, type Problems } from "./problems";
import { SECTIONS, modelSchema, type Section } from "./schema";
import { vaultSchema } from "./schema-vault";

export type VaultDraft = Partial<z.output<typeof vaultSchema>>;

/** A source or table as the model gives it, less the values that do not fit the schema. */
export interface Draft<Name extends Section> {
  readonly label: string;
  readonly path: Path;
  readonly given: Partial<z.output<(typeof SECTIONS)[Name]>>;
}

export type ModelDraft = { readonly vault: VaultDraft } & { readonly [Name in Section]: readonly Draft<Name>[] };

export function readShape(model: Mapping, problems: Problems): ModelDraft {
  reportUnknownKeys(Object.keys(model), modelSchema, [], problems);
  if (model.vault === undefined) {
    problems.add("missing-key", ["vault"], "The model has no `vault`.", "Add `vault: {name: shop, database: SHOP}`.");
  }

  function section<Name extends Section>(name: Name): Draft<Name>[] {
    const entries = model[name] ?? {};
    if (isMapping(entries)) {
      return Object.entries(entries).map(([label, value]) => {
        const path = [name, label];
        return { label, path, given: readObject(value ?? {}, SECTIONS[name], path, problems) };
      });
    }
    const fix = "Write each name as a key, with its definition under it.";
    problems.add("invalid-value", [name], `Expected a map of names, not ${describe(entries)}.`, fix);
    problems.markUnreadable([name]);
    return [];
  }

  return {
    vault: model.vault === undefined ? {} : readObject(model.vault, vaultSchema, ["vault"], problems),
    sources: section("sources"),
    hubs: section("hubs"),
    links: section("links"),
    satellites: section("satellites"),
    references: section("references"),
    pits: section("pits"),
    bridges: section("bridges"),
  };
}

export function readObject<Schema extends z.ZodObject>(
  value: unknown,
  schema: Schema,
  path: Path,
  problems: Problems,
): Partial<z.output<Schema>> {
  const kept: Mapping = {};
  const fields = Object.entries<z.ZodType>(schema.shape);
  if (!isMapping(value)) {
    const fix = `Give it keys such as ${Object.keys(schema.shape).slice(0, 3).join(", ")}.`;
    problems.add("invalid-value", path, `Expected a map, not ${describe(value)}.`, fix);
    for (const [key] of fields) problems.markUnreadable([...path, key]);
    return {};
  }
  reportUnknownKeys(Object.keys(value), schema, path, problems);
  for (const [key, field] of fields) {
    const given = withoutNulls(childOf(value, key), field);
    if (given === undefined && field instanceof z.ZodOptional) continue;
    const result = field.safeParse(given);
    if (result.success) kept[key] = result.data;
    else if (!problems.isUnreadable([...path, key]) || given !== undefined) {
      const spot = { value: given, schema: field, path: [...path, key] };
      const faulty = result.error.issues
        .flatMap((issue) => report(issue, spot, problems))
        .map((at) => at[spot.path.length]);
      const entries = isMapping(given) && !faulty.includes(undefined) ? new Set(faulty.map(String)) : undefined;
      const rest =
        entries &&
        field.safeParse(Object.fromEntries(Object.entries(given as Mapping).filter(([name]) => !entries.has(name))));
      if (rest?.success) kept[key] = rest.data;
      const lost = entries && rest?.success ? [...entries].map(storedName) : undefined;
      // Derived columns are looked up among the source's columns.
      for (const home of key === "derive" ? [key, "columns"] : [key]) problems.markUnreadable([...path, home], lost);
    }
  }
  return kept as Partial<z.output<Schema>>;
}

/** A key without a value counts as left out. */
function withoutNulls(value: unknown, schema: z.ZodType): unknown {
  const inner = unwrap(schema);
  if (!isMapping(value) || !(inner instanceof z.ZodObject)) return value ?? undefined;
  const entries = Object.entries(value).map(([key, child]) => {
    const field = childOf(inner.shape, key) as z.ZodType | undefined;
    return [key, field ? withoutNulls(child, field) : child];
  });
  return Object.fromEntries(entries);
}

function reportUnknownKeys(keys: readonly string[], schema: z.ZodObject, path: Path, problems: Problems): void {
  const known = Object.keys(schema.shape);
  for (const key of keys.filter((key) => !Object.hasOwn(schema.shape, key))) {
    const meant = nearest(key, known);
    const fix = SPLIT_TYPE.test(key)
      ? QUOTE_TYPE
      : (didYouMean(meant) ?? `Remove it. The keys here are ${known.join(", ")}.`);
    problems.add("unknown-key", [...path, key], `"${key}" is not a key that the model has here.`, fix);
    // The key that was meant is then missing, which is the same mistake.

    if (meant !== undefined && !keys.includes(meant)) problems.markUnreadable([...path, meant]);
  }
}

/** Between braces, YAML splits `number(18,2)` at its comma, and takes `2)` for a key. */
const SPLIT_TYPE = /^\d+ ?\)$/;

interface Spot {
  readonly value: unknown;
  readonly schema: z.ZodType | undefined;
  readonly path: Path;
}

/** Gives the paths of the values at fault. */
function report(issue: z.core.$ZodIssue, from: Spot, problems: Problems): Path[] {
  const spot = issue.path.reduce(descend, from);
  const { value, schema, path } = spot;
  const key = String(path.at(-1));
  const about = schema?.description?.replace(/^./, (first) => `: ${first.toLowerCase()}`) ?? ".";

  if (issue.code === "unrecognized_keys") {
    const object = schema && fitting(schema, value);
    if (object instanceof z.ZodObject) reportUnknownKeys(Object.keys(value as Mapping), object, path, problems);
    return issue.keys.map((key) => [...path, key]);
  }
  if (value === undefined) {
    if (!problems.isUnreadable(path)) problems.add("missing-key", path, `\`${key}\` is missing.`, `Add it${about}`);
    return [path];
  }
  if (issue.code === "invalid_union") {
    const meant = issue.errors.find((issues) => !issues.some(isWrongShape));
    if (meant) return meant.flatMap((inner) => report(inner, spot, problems));
  }
  const choices = issue.code === "invalid_value" ? issue.values.map(String) : [];
  const fix =
    value === null && SPLIT_TYPE.test(key)
      ? QUOTE_TYPE
      : issue.code === "invalid_type" && issue.expected === "array" && typeof value === "string"
        ? `Write it in brackets: [${value}].`
        : choices.length > 0 && typeof value === "string"
          ? (didYouMean(nearest(value, choices)) ?? "Choose one of them.")
          : `Correct it${about}`;
  problems.add("invalid-value", path, `Expected ${expectation(issue)}, not ${describe(value)}.`, fix);
  return [path];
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

function describe(value: unknown): string {
  if (value === null) return "an empty value";
  if (Array.isArray(value)) return value.length === 0 ? "an empty list" : "a list";
  if (typeof value === "string") return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
  return isMapping(value) ? "a map" : String(value);
}

function unwrap(schema: z.ZodType): z.ZodType {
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

function descend({ value, schema, path }: Spot, step: PropertyKey): Spot {
  const holder = schema && fitting(schema, value);
  const child =
    holder instanceof z.ZodObject
      ? childOf(holder.shape, step)
      : holder instanceof z.ZodRecord
        ? holder.valueType
        : holder instanceof z.ZodArray
          ? holder.element
          : undefined;
  const key = typeof step === "number" ? step : String(step);
  return { value: childOf(value, step), schema: child as z.ZodType | undefined, path: [...path, key] };
}
