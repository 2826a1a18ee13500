import { resolveHubPayload } from "../../adopted/hub-payload";
import { Registry, readName } from "../../model/identifiers";
import { distinctKeys, hubKey, sameHubKey } from "../../model/keys";
import type { Path } from "../../model/problems";
import { columnsOf, isDerived, loadedTable, tablePath, type HubEntry, type Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import type { SourceEntry } from "../../model/sources";
import type { Feed, Hub, HubKey, LoadedTable, Source } from "../../vault";
import { HUB } from ".";

export function resolveHub(draft: Draft<"hubs">, scope: Scope): HubEntry {
  const { path, given } = draft;
  const { problems, naming } = scope;
  const mappings = declaredSources(given.sources, path, scope);
  const base = loadedTable(
    "hub",
    HUB,
    draft,
    mappings.map(({ from }) => from.source),
    scope,
  );
  const hashKey = naming.column("hubKey", base.name, given.columnNames?.hashKey, path);
  const columns = columnsOf(base, path, problems);
  columns.claim(hashKey, "the hash key", path);
  const keys = (given.keys ?? []).map((key, index) => {
    const name = readName(key, [...path, "keys", index], problems);
    columns.claim(name, `the key "${key}"`, [...path, "keys", index]);
    return name;
  });

  const payload = resolveHubPayload(
    draft,
    mappings.map(({ from }) => from),
    columns,
    scope,
  );

  const hub: Hub = { ...base, type: "hub", kind: HUB, hashKey, keys, payload, feeds: [] };
  const entry: HubEntry = { ...draft, hub, feeds: new Map() };
  for (const { from, mapping, at } of mappings) {
    mayFeed(hub, from.source, at, scope);
    const resolve = (columns: readonly string[], place: Path): HubKey => hubKey(entry, from, columns, place, scope);
    const keys = isOneMapping(mapping) ? [resolve(mapping, at)] : distinctKeys(mapping, resolve, sameHubKey, at, scope);
    entry.feeds.set(from.source, { source: from.source, keys, declared: keys.length, inferred: false });
  }
  return entry;
}

function isOneMapping(mapping: readonly (string | readonly string[])[]): mapping is readonly string[] {
  return typeof mapping[0] === "string";
}

/** The known sources among a hub's or link's `sources`, each once. */
export function declaredSources<Mapping>(
  given: Readonly<Record<string, Mapping>> | undefined,
  path: Path,
  { sources, problems }: Scope,
): { readonly from: SourceEntry; readonly mapping: Mapping; readonly at: Path }[] {
  const found = new Registry<{ from: SourceEntry; mapping: Mapping; at: Path }>(problems, "source", path);
  for (const [label, mapping] of Object.entries(given ?? {})) {
    const at = [...path, "sources", label];
    const from = sources.find(label, at);
    if (from) found.declare(label, at, { from, mapping, at });
  }
  return found.things;
}

/** In a read-only vault, only derived sources load anything, and only tables that no other source feeds. */
export function mayFeed(table: LoadedTable, source: Source, path: Path, { settings, problems }: Scope): boolean {
  if (!settings.readOnly || table.readOnly !== isDerived(source)) return true;
  if (table.readOnly) {
    const cause = `The vault is read-only, so the derived source "${source.label}" cannot add rows to ${tablePath(table).join(".")}.`;
    problems.add("read-only", path, cause, "Load it only into tables of its own, with `orphans` other than infer.");
  }
  return false;
}

/** `orphans: infer`: the source also feeds the hub, by the loader that it has there already or by a new, last one. */
export function inferHub({ hub, feeds }: HubEntry, source: Source, key: HubKey, path: Path, scope: Scope): void {
  if (!mayFeed(hub, source, path, scope)) return;
  const feed: Feed<HubKey> & { keys: HubKey[] } = feeds.get(source) ?? {
    source,
    keys: [],
    declared: 0,
    inferred: true,
  };
  if (feed.keys.some((known) => sameHubKey(known, key))) return;
  if (hub.payload?.length && !hub.readOnly) {
    const cause = `${hub.table} keeps the payload of a key's first row, so a key that is inferred from "${source.label}" would never get its own.`;
    scope.problems.add(
      "misplaced-key",
      path,
      cause,
      "Set `orphans` to other than infer, or map the key under the hub's `sources`.",
    );
  }
  feed.keys.push(key);
  feeds.set(source, feed);
}
