import { modelName } from "../../model/derive";
import { Registry, readName, storedName } from "../../model/identifiers";
import { distinctKeys, linkKey, sameLinkKey } from "../../model/keys";
import { fit } from "../../model/layouts";
import { isList } from "../../model/places";
import type { Path } from "../../model/problems";
import { columnsOf, loadedTable, orphanPolicy, type LinkEntry, type RoleEntry, type Scope } from "../../model/scope";
import type { Draft } from "../../model/shape";
import type { Column, Link, LinkKey, Source } from "../../vault";
import { declaredSources, inferHub, mayFeed } from "../hub/model";
import { LINK } from ".";

export function resolveLink(draft: Draft<"links">, scope: Scope): LinkEntry {
  const { path, given } = draft;
  const { problems, naming } = scope;
  const mappings = declaredSources(given.sources, path, scope);
  const base = loadedTable(
    "link",
    LINK,
    draft,
    mappings.map(({ from }) => from.source),
    scope,
  );
  const hashKey = naming.column("linkKey", base.name, given.columnNames?.hashKey, path);
  const { roles, sound } = resolveRoles(draft, scope);

  const columns = columnsOf(base, path, problems);
  columns.claim(hashKey, "the hash key", path);
  for (const { label, role } of roles) columns.claim(role.hashKey, `the role "${label}"`, [...path, "hubs"]);
  const childKeys = (given.childKeys ?? []).map((key, index) => {
    const at = [...path, "childKeys", index];
    const name = readName(key, at, problems);
    columns.claim(name, `the child key "${key}"`, at);
    if (roles.some(({ role }) => role.name === name)) {
      problems.add("name-collision", at, `"${key}" is both a role and a child key.`, "Rename one of them.");
    }
    return name;
  });

  const payload = (given.payload ?? []).flatMap((written, index) => {
    columns.claim(readName(written, [...path, "payload", index], problems), `the payload "${written}"`, path);
    const column = mappings[0]?.from.columns.get(written);
    return column ? { ...column, name: modelName(column) } : [];
  });
  if (given.payload && mappings.length === 0 && !problems.isUnreadable([...path, "sources"])) {
    problems.add("missing-key", [...path, "sources"], "A link with a payload needs a source.", "Map one.");
  }
  for (const name of Object.keys(given.hashedColumns ?? {})) scope.sources.find(name, [...path, "hashedColumns", name]);

  const link: Link = {
    ...base,
    type: "link",
    kind: LINK,
    hashKey,
    roles: roles.map(({ role }) => role),
    childKeys,
    payload,
    feeds: [],
  };
  const entry: LinkEntry = { ...draft, link, feeds: new Map(), roles, sound };
  for (const { from, mapping, at } of mappings) {
    const resolve = (columns: Parameters<typeof linkKey>[2], place: Path): LinkKey =>
      linkKey(entry, from, columns, place, scope);
    const keys = isList(mapping) ? distinctKeys(mapping, resolve, sameLinkKey, at, scope) : [resolve(mapping, at)];
    if (keys.length > 1 && given.hashedColumns) {
      const cause = `With \`hashedColumns\`, all the mappings of source "${from.label}" would give one hash key.`;
      problems.add("key-mismatch", at, cause, "Give one mapping, or declare the table as a second source.");
    }
    for (const key of keys) feedLink(entry, from.source, key, { declared: keys.length, path: at }, scope);
  }
  return entry;
}

function resolveRoles({ label, path, given }: Draft<"links">, scope: Scope): Pick<LinkEntry, "roles" | "sound"> {
  const { problems, naming } = scope;
  const at = [...path, "hubs"];
  const hubs = given.hubs ?? [];
  const written = isList(hubs)
    ? hubs.map((hub, index) => ({ role: hub, hub, at: [...at, index] }))
    : Object.entries(hubs).map(([role, hub]) => ({ role, hub, at: [...at, role] }));
  const isReadable = !problems.isUnreadable(at);
  if (given.hubs && isReadable && written.length < 2) {
    const cause = `Link "${label}" has ${written.length === 0 ? "no hub" : "only one hub"}, and a link relates at least two hubs.`;
    problems.add("link-hubs", at, cause, "Add a hub, or describe the one hub with a satellite.");
  }

  const ownNames = new Map(
    Object.entries(given.columnNames?.roles ?? {}).map(([role, name]) => [storedName(role), name]),
  );
  const roles = new Registry<RoleEntry>(problems, `role of link "${label}"`, at);
  for (const { role: roleLabel, hub: hubLabel, at } of written) {
    const hub = scope.hubs.find(hubLabel, at);
    if (!hub) continue;
    if (isList(hubs) && roles.get(roleLabel)) {
      const fix = `Give each a role, as in {first: ${hubLabel}, second: ${hubLabel}}.`;
      problems.add("link-hubs", at, `Hub "${hubLabel}" is listed twice.`, fix);
      continue;
    }
    const name = storedName(roleLabel);
    const own = ownNames.get(name);
    const hashKey =
      own === undefined && name === hub.hub.name ? hub.hub.hashKey : naming.column("hubKey", name, own, path);
    roles.declare(roleLabel, at, { label: roleLabel, hub, role: { name, hub: hub.hub, hashKey } });
  }

  const sound =
    isReadable &&
    written.length >= 2 &&
    roles.things.length === written.length &&
    !problems.isUnreadable([...path, "childKeys"]);
  for (const role of sound ? Object.keys(given.columnNames?.roles ?? {}) : []) {
    roles.find(role, [...path, "columnNames", "roles", role]);
  }
  return { roles: roles.things, sound };
}

function payloadIn({ label }: Source, { link, path, given }: LinkEntry, { sources, problems }: Scope): Column[] {
  return (given.payload ?? []).flatMap((written, index) => {
    const at = [...path, "payload", index];
    const column = sources.get(label)?.columns.find(written, at);
    const stored = link.payload.find(({ name }) => name === storedName(written));
    if (column && stored && fit(column.type, stored.type) !== "fits") {
      const cause = `"${written}" of source "${label}" does not fit the type that it has in the link's first source.`;
      problems.add("invalid-type", at, cause, "Give both the same type.");
    }
    return column ?? [];
  });
}

/** Has the source feed the link and, under `orphans: infer`, its hubs. `declared` is 0 for an inferred feed. */
export function feedLink(
  entry: LinkEntry,
  source: Source,
  key: LinkKey,
  { declared, path }: { readonly declared: number; readonly path: Path },
  scope: Scope,
): void {
  if (!mayFeed(entry.link, source, path, scope)) return;
  const orphans = orphanPolicy(entry.given.orphans, source, scope);
  if (orphans === "sentinel" && !scope.settings.sentinels && !entry.feeds.has(source)) {
    const cause = `${entry.path.join(".")} has \`orphans: sentinel\`, which points at the INVALID sentinel.`;
    const fix = "Turn sentinels on, or choose another policy.";
    scope.problems.add("needs-sentinels", ["vault", "sentinels"], cause, fix);
  }
  const feed = entry.feeds.get(source) ?? {
    source,
    keys: [] as LinkKey[],
    declared,
    inferred: declared === 0,
    orphans,
    payload: payloadIn(source, entry, scope),
  };
  if (!feed.keys.some((known) => sameLinkKey(known, key))) feed.keys.push(key);
  entry.feeds.set(source, feed);
  if (feed.orphans !== "infer" || !entry.link.load) return;
  entry.roles.forEach(({ hub }, index) => {
    const roleKey = key.roles[index];
    if (roleKey) inferHub(hub, source, roleKey, path, scope);
  });
}
