// Checks a model against the schema key by key, and keeps every value that fits, so that the checks of meaning can
// run on the rest and one report holds both kinds of problem.
import * as z from "zod";
import type { SatelliteKinds } from "../kinds";
import { kindKey } from "../kinds/satellite/schema";
import { storedName } from "./identifiers";
import { childOf, isMapping, type Mapping } from "./places";
import type { Path, Problems } from "./problems";
import { SECTIONS, modelSchema, type Section } from "./schema";
import { vaultSchema } from "./schema-vault";
import { describe, mapFix, reportIssues, reportUnknownKeys, unwrap } from "./shape-faults";

export type VaultDraft = Partial<z.output<typeof vaultSchema>>;

/** A source or table as the model gives it, less the values that do not fit the schema. */
export interface Draft<Name extends Section> {
  readonly label: string;
  readonly path: Path;
  readonly given: Partial<z.output<(typeof SECTIONS)[Name]>>;
}

export type ModelDraft = { readonly vault: VaultDraft } & { readonly [Name in Section]: readonly Draft<Name>[] };

export function readShape(model: Mapping, problems: Problems, kinds: SatelliteKinds): ModelDraft {
  reportUnknownKeys(Object.keys(model), modelSchema, [], problems);
  if (model.vault === undefined) {
    problems.add("missing-key", ["vault"], "The model has no `vault`.", "Add `vault: {name: shop, database: SHOP}`.");
  }

  const schemas: typeof SECTIONS = { ...SECTIONS, satellites: SECTIONS.satellites.extend({ kind: kindKey(kinds) }) };

  function section<Name extends Section>(name: Name): Draft<Name>[] {
    const entries = model[name] ?? {};
    if (isMapping(entries)) {
      return Object.entries(entries).map(([label, value]) => {
        const path = [name, label];
        return { label, path, given: readObject(value ?? {}, schemas[name], path, problems) };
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
    dimensions: section("dimensions"),
    facts: section("facts"),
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
    problems.add("invalid-value", path, `Expected a map, not ${describe(value)}.`, mapFix(value, schema));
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
      const faults = reportIssues(result.error, given, field, [...path, key], problems);
      const rest = withoutFaults(
        given,
        field,
        faults.map((fault) => fault[path.length + 1]),
      );
      if (rest) kept[key] = rest.value;
      // Derived columns are looked up among the source's columns.
      for (const home of key === "derive" ? [key, "columns"] : [key])
        problems.markUnreadable([...path, home], rest?.lost);
    }
  }
  return kept as Partial<z.output<Schema>>;
}

/** A map without its faulty entries, and their stored names. An undefined entry stands for the value as a whole. */
function withoutFaults(
  given: unknown,
  schema: z.ZodType,
  entries: readonly (Path[number] | undefined)[],
): { value: unknown; lost: string[] } | undefined {
  if (!isMapping(given) || entries.includes(undefined)) return undefined;
  const faulty = new Set(entries.map(String));
  const rest = schema.safeParse(Object.fromEntries(Object.entries(given).filter(([name]) => !faulty.has(name))));
  return rest.success ? { value: rest.data, lost: [...faulty].map(storedName) } : undefined;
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
