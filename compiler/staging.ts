// A staging view shows a source's rows with their hashes. It holds nothing that would bar a stream on it.
import { BOOLEAN, TIMESTAMP_NTZ, type DataType } from "../syntax/data-types";
import { quoteName } from "../syntax/quoting";
import type { BusinessKey, Hashing, Value } from "./hashing";
import { convert, inUtc } from "./hashing/value-text";
import { hashedAttributes, kindOf, type Versioned } from "./layout";
import { inVault } from "./names";
import type { Settings } from "./settings";
import { expression, id, join, list, objectId, raw, sql, typeName, type Sql } from "./sql";
import type {
  Column,
  Hub,
  HubKey,
  Link,
  LinkKey,
  ObjectName,
  QueryOrigin,
  SatelliteKind,
  Source,
  Vault,
} from "./vault";

interface Computed extends Column {
  readonly value: () => Sql;
}

/** The columns of one source's staging view. Asking for a hash adds it. */
export class Staging {
  /** In UTC. Null where the source has no `appliedAt`, which the loaders read as the load time. */
  readonly applied: Column;
  readonly deleted?: Column;
  private readonly computed = new Map<string, Computed>();
  private readonly taken: Set<string>;

  constructor(
    readonly source: Source,
    private readonly hashing: Hashing,
  ) {
    const { appliedAt, deletedWhen } = source;
    this.taken = new Set([...source.columns, ...source.derived].map(({ name }) => name));
    this.applied = this.add("applied", "DV_APPLIED_TIMESTAMP", TIMESTAMP_NTZ, () =>
      appliedAt ? inUtc(valueOf(appliedAt)) : sql`NULL::TIMESTAMP_NTZ`,
    );
    if (deletedWhen !== undefined) {
      this.deleted = this.add("deleted", "DV_DELETED", BOOLEAN, () => sql`COALESCE(${expression(deletedWhen)}, FALSE)`);
    }
  }

  hubKey(hub: Hub, key: HubKey): Column {
    return this.addHash(["hub", hub.name, identity(key)], `DV_HASHKEY_HUB_${hub.name}`, () =>
      this.hashing.hubKey(businessKey(key)),
    );
  }

  linkKey(link: Link, { roles, childKeys }: LinkKey): Column {
    const mapping = ["link", link.name, roles.map(identity), childKeys.map(({ name }) => name)];
    return this.addHash(mapping, `DV_HASHKEY_LNK_${link.name}`, () =>
      this.hashing.linkKey(roles.map(businessKey), childKeys.map(valueOf)),
    );
  }

  /** The hub keys of a link's roles, in their order. */
  roleKeys(link: Link, key: LinkKey): Column[] {
    return link.roles.flatMap((role, index) => {
      const hubKey = key.roles[index];
      return hubKey ? this.hubKey(role.hub, hubKey) : [];
    });
  }

  hashdiff(table: Versioned): Column {
    return this.addHash(["hashdiff", table.table], `DV_HASHDIFF_${table.table}`, () =>
      this.hashing.hashdiff(
        hashedAttributes(table).map(({ name, type, from }) => ({ name, type, sql: convert(valueOf(from), type) })),
      ),
    );
  }

  /** The view's query over `rows`. `applied` names a column of `rows` that overrides the applied time. */
  query(rows: Sql, { cast, applied }: { readonly cast: boolean; readonly applied?: string }): Sql {
    const { columns, derived, where } = this.source;
    const carried = applied === undefined ? [] : [id(applied)];
    const declared = columns.map(({ name }) => id(name));
    const typed = columns.map(({ name, type }) => sql`CAST(${id(name)} AS ${typeName(type)}) AS ${id(name)}`);
    const rules = derived.map(
      (rule) => sql`CAST(${expression(rule.sql)} AS ${typeName(rule.type)}) AS ${id(rule.name)}`,
    );

    let from = cast ? subquery([...typed, ...carried], rows) : rows;
    if (rules.length > 0) from = subquery([...declared, ...rules, ...carried], from);
    const computed = [...this.computed.values()].map((column) => {
      const value = column === this.applied && applied !== undefined ? id(applied) : column.value();
      return sql`${value} AS ${id(column.name)}`;
    });
    return sql`
      SELECT
        ${join([...declared, ...derived.map(({ name }) => id(name)), ...computed], ",\n")}
      FROM ${from}
      ${where !== undefined && sql`WHERE ${expression(where)}`}`;
  }

  private addHash(mapping: unknown, name: string, value: () => Sql): Column {
    return this.add(JSON.stringify(mapping), name, this.hashing.type, value);
  }

  private add(mapping: string, wanted: string, type: DataType, value: () => Sql): Column {
    const known = this.computed.get(mapping);
    if (known) return known;
    let name = wanted;
    for (let count = 2; this.taken.has(name); count++) name = `${wanted}__${count}`;
    const column = { name, type, value };
    this.taken.add(name);
    this.computed.set(mapping, column);
    return column;
  }
}

/** Their hashdiffs are of what the loader works out, or of the load time. */
const HASHED_BY_LOADER: readonly SatelliteKind[] = ["status", "recordTracking", "effectivity"];

/** Each source's staging view, by the source's name, with every hash that some table needs of it. */
export function planStaging(vault: Vault, hashing: Hashing): Map<string, Staging> {
  const stagings = new Map(vault.sources.map((source) => [source.name, new Staging(source, hashing)]));
  const addLink = (source: Source, link: Link, key: LinkKey): void => {
    stagings.get(source.name)?.roleKeys(link, key);
    stagings.get(source.name)?.linkKey(link, key);
  };
  for (const hub of vault.hubs) {
    for (const { source, keys } of hub.feeds) for (const key of keys) stagings.get(source.name)?.hubKey(hub, key);
  }
  for (const link of vault.links) {
    for (const { source, keys } of link.feeds) for (const key of keys) addLink(source, link, key);
  }
  for (const { source, parent } of vault.satellites) {
    if (parent.type === "hub") stagings.get(source.name)?.hubKey(parent.table, parent.key);
    else addLink(source, parent.table, parent.key);
  }
  for (const table of [...vault.satellites, ...vault.references]) {
    if (!HASHED_BY_LOADER.includes(kindOf(table))) stagings.get(table.source.name)?.hashdiff(table);
  }
  return stagings;
}

/** The query of a source's staging view, and the tables that it reads. */
export function stagingQuery(settings: Settings, staging: Staging): { query: Sql; reads: ObjectName[] } {
  const { origin } = staging.source;
  if (origin.kind === "table") {
    return { query: staging.query(objectId(origin.table), { cast: !origin.owned }), reads: [origin.table] };
  }
  const rule = sql`
    (
      ${raw(qualified(origin, settings))}
    )`;
  return { query: staging.query(rule, { cast: true }), reads: origin.reads.map((table) => inVault(settings, table)) };
}

/** A view looks for unqualified names in its own schema, but a rule's mean the vault's. */
function qualified({ query, unqualifiedAt }: QueryOrigin, { database, schemas }: Settings): string {
  const starts = [0, ...unqualifiedAt.toSorted((a, b) => a - b)];
  const pieces = starts.map((start, index) => query.slice(start, starts[index + 1]));
  return pieces.join(`${quoteName(database, schemas.vault)}.`).trim();
}

function subquery(columns: readonly Sql[], from: Sql): Sql {
  return sql`
    (
      SELECT ${list(columns)}
      FROM ${from}
    )`;
}

function valueOf({ name, type }: Column): Value {
  return { sql: id(name), type };
}

function businessKey({ columns, collisionCode }: HubKey): BusinessKey {
  return { parts: columns.map(valueOf), collisionCode };
}

function identity({ columns, collisionCode }: HubKey): string[] {
  return [collisionCode, ...columns.map(({ name }) => name)];
}
