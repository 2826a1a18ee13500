import { VARCHAR } from "../../../syntax/data-types";
import { chosenKeyChecks } from "../../adopted/audit";
import { textColumns } from "../../audit/hashes";
import type { Scope } from "../../audit/scope";
import { duplicates, orphanRows, seedChecks } from "../../audit/structure";
import { hubKeyTraits, inWords, keyExpression, ofMappings } from "../../deployment/identity";
import type { Identity, Traits } from "../../deployment/manifest";
import { sourcesOf } from "../../graph/dependencies";
import type { BusinessKey } from "../../hashing";
import { optionalColumn, requiredColumn } from "../../layout";
import { mapperOf, timeMappings, type Mapping } from "../../lineage/mappings";
import { modelName } from "../../model/derive";
import { beyondKey, linkKeyColumns } from "../../model/keys";
import { tablePath } from "../../model/scope";
import { and, columnOf, lines, or, sql, type Sql } from "../../sql";
import { sentinels } from "../../tables";
import type { Hub, Link, LinkKey, Source } from "../../vault";
import type { KeyListKind } from "../kind";
import { linkLoader } from "./loader";

const MOST_ROLES = 5;

export const LINK: KeyListKind = {
  title: "Link",
  plural: "Links",
  tablePattern: "LNK_{name}",
  workload: "keys",
  foreignColumns: ["hashdiff", "collisionCode"],
  keepsHistory: false,
  parents: hubsOf,
  advise(link: Link, problems) {
    const beyond = beyondKey(link);
    if (beyond.length > 0 && !link.readOnly) {
      const cause = `Link "${link.label}" has one row for each hash key, which leaves ${beyond.join(", ")} open. A load fails if a key comes with other values there.`;
      const fix = "To drop such rows as dbt does, turn this rule off. To keep them, use a new link with a satellite.";
      problems.add("first-row-only", tablePath(link), cause, fix);
    }
    if (link.roles.length <= MOST_ROLES) return;
    const cause = `Link "${link.label}" is very wide: it has ${link.roles.length} hubs, more than ${MOST_ROLES}.`;
    problems.add("wide-link", tablePath(link), cause, "Check that they are one unit of work, or split the link.");
  },
  columns: (link: Link, hashType) => [
    ...[link, ...link.roles].map(({ hashKey }) => requiredColumn(hashKey, hashType)),
    ...link.childKeys.map((name) => optionalColumn(name, VARCHAR)),
    ...link.payload.map(({ name, type }) => optionalColumn(name, type)),
  ],
  seeds: (context, link: Link) =>
    sentinels(
      context,
      link,
      link.roles.map(({ hashKey }) => hashKey),
    ),
  orphanPolicy: (link: Link, source) => link.feeds.find((feed) => feed.source === source)?.orphans,
  loader: linkLoader,
  lineage: linkMappings,
  identity: linkIdentity,
  audit: (scope, link: Link) => [
    duplicates(scope, link, [link.hashKey]),
    ...link.roles.map(({ hashKey, hub }) => orphanRows(scope, link, hashKey, hub)),
    ...seedChecks(scope, link),
    ...(link.feeds.some(({ keys }) => keys[0]?.hashedColumns)
      ? chosenKeyChecks(scope, link)
      : [
          { name: "hash", fault: "the hash key does not match its hubs' keys", query: wrongKeys(scope, link) } as const,
        ]),
  ],
  facts: (link: Link) => ({
    Roles: { roles: link.roles },
    "Child keys": { code: link.childKeys },
    ...(link.payload.length > 0 && { Payload: { code: link.payload.map(({ name }) => name) } }),
    "Loaded from": { parts: sourcesOf(link) },
  }),
  drawing: (link: Link) => ({ roles: link.roles, links: [link] }),
  keyColumns: linkKeyColumns,
  columnFor: (link: Link, key: LinkKey, name) => key.childKeys[link.childKeys.indexOf(name)],
  hubs: hubsOf,
  parentKeys: (link: Link, { roles }: LinkKey) =>
    link.roles.flatMap(({ hub }, index) => (roles[index] ? { hub, key: roles[index] } : [])),
  stagedKey(staging, link: Link, key: LinkKey) {
    // The view shows each role's key as well.
    staging.roleKeys(link, key);
    return staging.linkKey(link, key);
  },
  keyIdentity: linkKeyTraits,
};

function hubsOf({ roles }: Link): Hub[] {
  return roles.map(({ hub }) => hub);
}

function linkMappings(link: Link): Mapping[] {
  return link.feeds.flatMap(({ source, keys, payload }) => {
    const map = mapperOf(source);
    const ofKeys = keys.flatMap((key) => [
      map(link.hashKey, key.hashedColumns ?? linkKeyColumns(key), "hash"),
      ...link.roles.map(({ hashKey }, index) => map(hashKey, key.roles[index]?.columns ?? [], "hash")),
      ...link.childKeys.map((name, index) => map(name, [key.childKeys[index]], "copy")),
    ]);
    return [
      ...ofKeys,
      ...payload.map((column) => map(modelName(column), [column], "copy")),
      ...timeMappings(link, source),
    ];
  });
}

function linkIdentity(link: Link): Identity {
  const feeds = link.feeds.flatMap(({ source, keys, declared }): [string, Traits][] =>
    declared > 0
      ? [[source.name, ofMappings(keys.slice(0, declared).map((key) => linkKeyTraits(source, link, key)))]]
      : [],
  );
  return {
    table: {
      "the kind": "link",
      "the roles": inWords(link.roles.map(({ name, hub }) => `${name}: ${hub.table}`)),
      "the child keys": inWords(link.childKeys),
      "the hash key columns": inWords([link.hashKey, ...link.roles.map(({ hashKey }) => hashKey)]),
    },
    sources: Object.fromEntries(feeds),
  };
}

function linkKeyTraits(source: Source, link: Link, key: LinkKey): Traits {
  const roles = key.roles.flatMap((role, index) =>
    Object.entries(hubKeyTraits(source, role, ` of ${link.roles[index]?.name}`)),
  );
  // One trait holds both, so that hashedColumns cannot come or go unnoticed.
  const hashed = key.hashedColumns ? `, with the key over ${keyExpression(source, key.hashedColumns)}` : "";
  return { ...Object.fromEntries(roles), "the child key expression": keyExpression(source, key.childKeys) + hashed };
}

/** A row whose hub is missing or `INVALID` has no business key to hash, and is left to the check for orphans. */
function wrongKeys(scope: Scope, link: Link): Sql {
  const { hashing } = scope;
  const stored = columnOf("t", link.hashKey);
  const roles = link.roles.map(({ hub, hashKey }, index) => ({
    hub,
    alias: `h${index}`,
    pointer: columnOf("t", hashKey),
  }));
  const choices = roles.reduce<BusinessKey[][]>(
    (earlier, { hub, alias }) =>
      earlier.flatMap((keys) =>
        scope.codes(hub).map((collisionCode) => [...keys, { parts: textColumns(alias, hub.keys), collisionCode }]),
      ),
    [[]],
  );
  const matches = choices.map((keys) => sql`${stored} = ${hashing.linkKey(keys, textColumns("t", link.childKeys))}`);
  const joins = roles.map(
    ({ hub, alias, pointer }, index) => sql`
      LEFT JOIN ${scope.table(hub)} h${index} ON ${columnOf(alias, hub.hashKey)} = ${pointer} AND ${scope.hashing.isReal(pointer)}`,
  );
  const isKnown = roles.map(
    ({ hub, alias, pointer }) => sql`(${pointer} = ${hashing.unknown} OR ${columnOf(alias, hub.hashKey)} IS NOT NULL)`,
  );
  return sql`
    SELECT ${scope.key(link)} AS KEY FROM ${scope.table(link)} t
    ${lines(joins)}
    WHERE ${and([scope.hashing.isReal(stored), ...isKnown])} AND NOT (${or(matches)})`;
}
