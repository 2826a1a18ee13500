// What a table's stored rows depend on, in words. A loaded table refuses a change to any of it.
import { canonical } from "../editions/user-sql";
import type { TablePlan } from "../plan";
import type { Settings } from "../settings";
import type { Column, Hub, HubKey, Link, LinkKey, LoadedTable, Reference, Satellite, Source } from "../vault";
import type { Identity, Traits } from "./manifest";

export const LOAD_TIME = "the load time column";

const NO_IDENTITY: Identity = { table: {}, sources: {} };

export function loadedTableOf({ role, owner }: TablePlan): LoadedTable | undefined {
  return role === "vault" && owner !== "vault" && "audit" in owner ? owner : undefined;
}

export function identityOf(plan: TablePlan, settings: Settings): Identity {
  const table = loadedTableOf(plan);
  if (!table) return NO_IDENTITY;
  const own = ownIdentity(table);
  const { algorithm, recipe, version, format, tenant } = settings.hash;
  return {
    table: {
      "the hash algorithm": algorithm,
      "the hash recipe": recipe === "datavault4dbt" ? `${recipe} ${version}` : recipe,
      "the hash encoding": format,
      ...(table.type !== "reference" && { "the hashed tenant": tenant ? `"${settings.tenant}"` : "none" }),
      "the applied time column": table.audit.applied ?? "none",
      [LOAD_TIME]: table.audit.loaded,
      ...own.table,
    },
    sources: own.sources,
  };
}

function ownIdentity(table: LoadedTable): Identity {
  switch (table.type) {
    case "hub":
      return hubIdentity(table);
    case "link":
      return linkIdentity(table);
    case "satellite":
      return satelliteIdentity(table);
    case "reference":
      return referenceIdentity(table);
  }
}

function hubIdentity(hub: Hub): Identity {
  const feeds = hub.feeds.map(({ source, keys: [key], inferred }): [string, Traits] => {
    if (!key) return [source.name, {}];
    // An inferred feed follows its link or satellite, which answers for the columns.
    return [source.name, inferred ? { "the collision code": key.collisionCode } : hubKeyTraits(source, key)];
  });
  return {
    table: { "the kind": "hub", "the keys": names(hub.keys), "the hash key column": hub.hashKey },
    sources: Object.fromEntries(feeds),
  };
}

function linkIdentity(link: Link): Identity {
  const feeds = link.feeds.flatMap(({ source, keys: [key], inferred }): [string, Traits][] =>
    key && !inferred ? [[source.name, linkKeyTraits(source, link, key)]] : [],
  );
  return {
    table: {
      "the kind": "link",
      "the roles": names(link.roles.map(({ name, hub }) => `${name}: ${hub.table}`)),
      "the child keys": names(link.childKeys),
      "the hash key columns": names([link.hashKey, ...link.roles.map(({ hashKey }) => hashKey)]),
    },
    sources: Object.fromEntries(feeds),
  };
}

function satelliteIdentity(satellite: Satellite): Identity {
  const { parent, source } = satellite;
  return {
    table: {
      "the kind": satellite.kind,
      "the parent": parent.table.table,
      "the child keys": names(satellite.childKeys.map(({ name }) => name).sort()),
      "the driving key": names(satellite.drivingKey.map(({ name }) => name)),
      "the hash columns": names([satellite.hashKey, satellite.hashdiff]),
    },
    sources: {
      [source.name]:
        parent.type === "hub" ? hubKeyTraits(source, parent.key) : linkKeyTraits(source, parent.table, parent.key),
    },
  };
}

function referenceIdentity({ keys, history, hashdiff, source }: Reference): Identity {
  const columns = keys.map(({ from }) => from);
  return {
    table: {
      "the kind": history ? "reference with history" : "reference without history",
      "the keys": names(keys.map(({ name }) => name)),
      "the hash columns": hashdiff,
    },
    sources: { [source.name]: { "the key expression": expressions(source, columns) } },
  };
}

function hubKeyTraits(source: Source, key: HubKey, role = ""): Traits {
  return {
    [`the collision code${role}`]: key.collisionCode,
    [`the key expression${role}`]: expressions(source, key.columns),
  };
}

function linkKeyTraits(source: Source, link: Link, key: LinkKey): Traits {
  const roles = key.roles.flatMap((role, index) =>
    Object.entries(hubKeyTraits(source, role, ` of ${link.roles[index]?.name}`)),
  );
  return { ...Object.fromEntries(roles), "the child key expression": expressions(source, key.childKeys) };
}

function expressions(source: Source, columns: readonly Column[]): string {
  return names(
    columns.map((column) => {
      const derived = source.derived.find(({ name }) => name === column.name);
      // Text and whole numbers give the same key. A date that becomes a timestamp does not.
      const { type } = column;
      const plain = type.kind === "VARCHAR" || (type.kind === "NUMBER" && type.scale === 0 && !derived);
      return `${derived ? canonical(derived.sql) : column.name}${plain ? "" : ` AS ${type.kind}`}`;
    }),
  );
}

function names(parts: readonly string[]): string {
  return parts.length === 0 ? "none" : parts.length === 1 ? parts.join("") : `(${parts.join(", ")})`;
}

export interface IdentityChange {
  readonly trait: string;
  readonly source?: string;
  readonly from: string;
  readonly to: string;
}

export function identityChanges(before: Identity, after: Identity): IdentityChange[] {
  const compare = (old: Traits | undefined, traits: Traits, source?: string): IdentityChange[] =>
    Object.entries(traits).flatMap(([trait, to]) => {
      const from = old?.[trait];
      return from === undefined || from === to ? [] : [{ trait, source, from, to }];
    });
  return [
    ...compare(before.table, after.table),
    ...Object.entries(after.sources).flatMap(([source, traits]) => compare(before.sources[source], traits, source)),
  ];
}

/** A source that leaves the model keeps its traits, since its rows stay and it may come back. */
export function mergedIdentity(before: Identity | undefined, after: Identity): Identity {
  const sources = { ...before?.sources };
  for (const [source, traits] of Object.entries(after.sources)) sources[source] = { ...sources[source], ...traits };
  return { table: after.table, sources };
}

export function explainIdentityChange({ trait, source, from, to }: IdentityChange): string {
  const wayForward =
    source !== undefined
      ? "Change it back, or run dv run and declare the source under a new name, without renamedFrom, so that its keys load as new ones. If only a column's name has changed, give that column renamedFrom."
      : /algorithm|recipe|encoding|tenant/.test(trait)
        ? "Change it back, or deploy into a new database and move the history there with dv backload."
        : "Change it back, or declare the table under a new name and fill it with dv backload. This one keeps its rows.";
  const subject = source === undefined ? trait : `${trait} in source ${source}`;
  return `It holds rows, so ${subject} cannot change from ${from} to ${to}. ${wayForward}`;
}
