// Where a source holds the key of a hub or link.
import { resolveHashedColumns } from "../adopted/model";
import type { Column, HubKey, Link, LinkKey } from "../vault";
import { modelName } from "./derive";
import { Registry, storedName } from "./identifiers";
import type { Path, Problems } from "./problems";
import type { HubEntry, LinkEntry, Scope } from "./scope";
import type { SourceEntry } from "./sources";

export function keyColumn(source: SourceEntry, written: string, path: Path, problems: Problems): Column | undefined {
  const column = source.columns.find(written, path);
  if (column?.type.kind === "FLOAT") {
    const cause = `"${written}" is a float, which cannot be a key: equal values need not have equal text.`;
    problems.add("key-type", path, cause, "Declare it as a number or as text, or convert it with `derive`.");
  }
  return column;
}

export function hubKey(
  hub: HubEntry,
  source: SourceEntry,
  written: readonly string[],
  path: Path,
  { problems }: Scope,
): HubKey {
  const keys = hub.given.keys;
  if (keys && keys.length !== written.length) {
    const cause = `Hub "${hub.label}" has the keys [${keys.join(", ")}], and [${written.join(", ")}] does not match them.`;
    problems.add(
      "key-mismatch",
      path,
      cause,
      `Give ${keys.length === 1 ? "one column" : `${keys.length} columns, in key order`}.`,
    );
  }
  const columns = written.flatMap((name, index) => keyColumn(source, name, [...path, index], problems) ?? []);
  const codes = Object.entries(source.given.collisionCodes ?? {});
  return { columns, collisionCode: codes.find(([name]) => storedName(name) === hub.hub.name)?.[1] ?? "default" };
}

/** The key in the source's columns that are named like the hub's keys. */
export function hubKeyByName(hub: HubEntry, source: SourceEntry, path: Path, scope: Scope): HubKey {
  const keys = hub.given.keys ?? [];
  const missing = keys.filter((key) => !source.columns.get(key));
  if (missing.length === 0) return hubKey(hub, source, keys, path, scope);
  if (!scope.problems.isUnreadable([...source.path, "columns"])) {
    const cause = `Source "${source.label}" has no mapping to hub "${hub.label}", and no column named "${missing[0]}".`;
    scope.problems.add("key-mismatch", path, cause, "Say which columns hold the key, with `keys`.");
  }
  return { columns: [], collisionCode: "" };
}

/** Without `mapping`, each role is looked for in the columns that are named like its hub's keys. */
export function linkKey(
  link: LinkEntry,
  source: SourceEntry,
  mapping: Readonly<Record<string, readonly string[]>> | undefined,
  path: Path,
  scope: Scope,
): LinkKey {
  const { problems } = scope;
  const childKeys = link.given.childKeys ?? [];
  const parts = [...link.roles.map(({ label }) => label), ...childKeys];
  const mapped = new Registry<{ readonly columns: readonly string[]; readonly at: Path }>(problems, "role", path);
  let misnamed = false;
  for (const [part, columns] of Object.entries(mapping ?? {})) {
    mapped.declare(part, [...path, part], { columns, at: [...path, part] });
    if (!link.sound || parts.some((known) => storedName(known) === storedName(part))) continue;
    const cause = `Link "${link.label}" has no role or child key named "${part}".`;
    problems.add("unknown-name", [...path, part], cause, problems.suggest(part, parts, "Remove it."));
    misnamed = true;
  }

  const roles = link.roles.flatMap(({ label, hub }) => {
    const given = mapped.get(label);
    if (given) return hubKey(hub, source, given.columns, given.at, scope);
    if (!mapping && link.roles.filter((other) => other.hub === hub).length === 1)
      return hubKeyByName(hub, source, path, scope);
    const cause = `Nothing says which columns of source "${source.label}" hold the role "${label}" of link "${link.label}".`;
    if (!misnamed) problems.add("key-mismatch", path, cause, `Map every role, as in {${label}: [column]}.`);
    return [];
  });
  const children = childKeys.flatMap((label) => {
    const {
      columns: [written = label, ...more],
      at,
    } = mapped.get(label) ?? { columns: [], at: path };
    if (more.length > 0) problems.add("key-mismatch", at, `The child key "${label}" has several columns.`, "Give one.");
    return keyColumn(source, written, at, problems) ?? [];
  });
  return { roles, childKeys: children, hashedColumns: linkHashedColumns(link, source, scope) };
}

function linkHashedColumns({ label, path, given }: LinkEntry, from: SourceEntry, scope: Scope): Column[] | undefined {
  if (!given.hashedColumns) return undefined;
  const at = [...path, "hashedColumns"];
  const [name, written] =
    Object.entries(given.hashedColumns).find(([name]) => storedName(name) === from.source.name) ?? [];
  if (name !== undefined) return resolveHashedColumns(written, from, [...at, name], scope);
  const cause = `Link "${label}" is hashed over chosen columns, and nothing says which those are in source "${from.label}".`;
  scope.problems.add("key-mismatch", at, cause, `Add them, as in {${from.label}: [column]}.`);
  return undefined;
}

/** The keys of a list of mappings. */
export function distinctKeys<Mapping, Key>(
  mappings: readonly Mapping[],
  resolve: (mapping: Mapping, path: Path) => Key,
  isSame: (a: Key, b: Key) => boolean,
  path: Path,
  { problems }: Scope,
): Key[] {
  const keys: Key[] = [];
  for (const [index, mapping] of mappings.entries()) {
    const key = resolve(mapping, [...path, index]);
    if (!keys.some((known) => isSame(known, key))) keys.push(key);
    else if (!problems.hasErrors)
      problems.add("duplicate", [...path, index], "This mapping is listed twice.", "Remove one of them.");
  }
  return keys;
}

export function sameHubKey(a: HubKey, b: HubKey): boolean {
  return sameColumns(a.columns, b.columns);
}

export function sameLinkKey(a: LinkKey, b: LinkKey): boolean {
  return sameColumns(linkKeyColumns(a), linkKeyColumns(b));
}

export function linkKeyColumns({ roles, childKeys }: LinkKey): Column[] {
  return [...roles.flatMap(({ columns }) => columns), ...childKeys];
}

/** The names of the link's columns whose values its hash key does not settle. */
export function beyondKey(link: Link): string[] {
  const open = link.feeds.flatMap(({ keys, payload }) =>
    keys.flatMap((key) => {
      const hashed = key.hashedColumns ?? linkKeyColumns(key);
      const isOpen = (column: Column | undefined): boolean => column !== undefined && !hashed.includes(column);
      return [
        ...link.roles.filter((_, index) => key.roles[index]?.columns.some(isOpen)).map(({ hashKey }) => hashKey),
        ...link.childKeys.filter((_, index) => isOpen(key.childKeys[index])),
        ...payload.filter(isOpen).map(modelName),
      ];
    }),
  );
  return [...new Set(open)];
}

function sameColumns(a: readonly Column[], b: readonly Column[]): boolean {
  return a.length === b.length && a.every((column, index) => column === b[index]);
}
