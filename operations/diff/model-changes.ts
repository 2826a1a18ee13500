// Two models as plain data, key by key. It knows no key by name, so a new one needs nothing here.
import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import type { Definition } from "../../compiler/model/definition";
import { childOf, isMapping, type Mapping } from "../../compiler/model/places";
import { formatPath } from "../../compiler/model/problems";
import { excerpt } from "../format";
import { inlineYaml } from "../format/yaml";
import { textDiff, type DiffChange } from "./change";

const LONGEST_VALUE = 160;

/** Each is a `Vault.definition`, which has its includes, variables and the stack's settings worked in. */
export function modelChanges(before: string | undefined, after: string | undefined): DiffChange[] {
  return compareMaps(dataOf(before), dataOf(after), []);
}

function dataOf(definition = '{"model": {}, "harvests": {}}'): Mapping {
  // A model file gives every value as text, and a program does not. Null stands for a key that is left out.
  const plain = (_key: string, value: unknown): unknown =>
    typeof value === "number" || typeof value === "boolean" ? String(value) : (value ?? undefined);
  const { model, harvests } = JSON.parse(definition, plain) as Definition;
  return { ...(model as Mapping), harvests };
}

function compareMaps(before: Mapping, after: Mapping, above: readonly string[]): DiffChange[] {
  const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
  // A section's entries are listed one by one, even if it is new.
  const absent = above.length === 0 ? {} : undefined;
  return [...keys].flatMap((key) => {
    const [path, old, now] = [[...above, key], childOf(before, key) ?? absent, childOf(after, key) ?? absent];
    if (isMapping(old) && isMapping(now)) return compareMaps(old, now, path);
    if (isDeepStrictEqual(old, now)) return [];
    const action = old === undefined ? "create" : now === undefined ? "delete" : "update";
    const [from, to] = [old, now].map((value) => (value === undefined ? "" : asYaml(key, value))) as [string, string];
    return { part: "model", action, object: formatPath(path), reason: describe(old, now), diff: textDiff(from, to) };
  });
}

const asYaml = (key: string, value: unknown): string => stringify({ [key]: value }, { schema: "failsafe" });

const shown = (value: unknown): string => excerpt(typeof value === "string" ? value : inlineYaml(value), LONGEST_VALUE);

function describe(before: unknown, after: unknown): string {
  if (before === undefined) return `New: ${shown(after)}`;
  if (after === undefined) return `Removed. It was: ${shown(before)}`;
  if (!Array.isArray(before) || !Array.isArray(after)) return `From ${shown(before)} to ${shown(after)}`;
  const only = (some: unknown[], others: unknown[]): string =>
    some.flatMap((item) => (others.some((other) => isDeepStrictEqual(item, other)) ? [] : shown(item))).join(", ");
  const [gained, lost] = [only(after, before), only(before, after)];
  const parts = [gained && `Gains ${gained}`, lost && `${gained ? "loses" : "Loses"} ${lost}`].filter(Boolean);
  return parts.join(", and ") || `From ${shown(before)} to ${shown(after)}`;
}
