// A landed row bears no mark of the run that read it. But a table's rows and sightings say which load brought each version.

import { hashdiffOf } from "../../adopted/stored-rows";
import type { Context } from "../../context";
import { convert, inUtc } from "../../hashing/value-text";
import {
  appliedColumn,
  deliveryOrder,
  DRIVING_KEY,
  END_DATE,
  END_OF_TIME,
  extractTime,
  hashedAttributes,
  hasHashKey,
  hasPartners,
  SEQUENCE,
  versionKey,
  type Versioned,
} from "../../layout";
import { keepsSightings, rankColumn, SIGHTED, timelineKey } from "../../loaders/sightings";
import { sightingsTable } from "../../names";
import { sourceHoldings } from "../../privacy/erase-landed";
import { everErased } from "../../privacy/erasures";
import { and, columnOf, id, list, objectId, or, raw, sql, text, unionAll, type Sql } from "../../sql";
import type { Staging } from "../../staging";
import type { Column } from "../../vault";
import type { UndoScope } from "./scope";

export const isTimed = (table: Versioned): boolean => (table.source.appliedAt ?? extractTime(table)) !== undefined;

export const keyNames = (table: Versioned): Sql[] => versionKey(table).map((_, index) => raw(`key_${index + 1}`));

export const sameKey = (table: Versioned, a: string, b: string): Sql =>
  and(keyNames(table).map((name) => sql`EQUAL_NULL(${raw(a)}.${name}, ${raw(b)}.${name})`));

function version(table: Versioned, key: readonly Sql[], applied: Sql, state: Sql, rank: Sql | undefined): Sql[] {
  return [
    ...keyNames(table).map((name, index) => sql`${key[index]} AS ${name}`),
    sql`${applied} AS applied`,
    sql`${state} AS state`,
    ...(rankColumn(table) ? [sql`${rank ?? sql`NULL`} AS ranked`] : []),
  ];
}

function goneHashdiff({ hashing }: Context, { kind }: Versioned): Sql {
  return hashing.hashdiff(kind.ownColumns.map((column) => ({ ...column, sql: text("D") })));
}

/**
 * All that was ever read for the table: `key_1`…, `applied`, `state`, `ranked`, `loaded` and `is_stored`. The state is
 * that of one source row: its hashdiff, or whether it says that the key is gone.
 */
export function knownVersions(context: Context, table: Versioned): Sql {
  const { hashing, settings } = context;
  const { kind, drivingKey } = table;
  const key = versionKey(table).map(id);
  const isLinked = drivingKey.length > 0;
  const gone = isLinked
    ? sql`${id(END_DATE.name)} <> ${END_OF_TIME}`
    : sql`${id(table.hashdiff)} = ${goneHashdiff(context, table)}`;
  const hashdiff = table.hashedColumns ? id(table.hashdiff) : hashdiffOf(table, hashing);
  const state = kind.recordsPresence ? gone : kind.hasAttributes ? hashdiff : sql`TRUE`;
  const own = version(table, key, id(appliedColumn(table)), state, table.source.orderBy && id(SEQUENCE));
  const stored = sql`SELECT ${list(own)}, ${id(table.audit.loaded)} AS loaded, TRUE AS is_stored FROM ${context.table(table)}`;
  if (!keepsSightings(table)) return stored;

  const of = (name: string): Sql => columnOf("s", name);
  const rank = rankColumn(table);
  const sighted = (keys: readonly Sql[], said: Sql, join?: Sql): Sql => sql`
    SELECT ${list(version(table, keys, of(SIGHTED.applied), said, rank && of(rank.name)))}, ${of(SIGHTED.loaded)} AS loaded, FALSE
    FROM ${objectId(sightingsTable(settings, table.table))} s
    ${join}
    WHERE ${of(SIGHTED.loaded)} IS NOT NULL`;
  const said = of(SIGHTED.hashdiff);
  if (isLinked) {
    const link = sql`COALESCE(NULLIF(${said}, ${hashing.unknown}), ${of(hasPartners(table) ? SIGHTED.closes : (timelineKey(table, hashing.type)[0]?.name ?? DRIVING_KEY))})`;
    return unionAll([stored, sighted([link], sql`${said} = ${hashing.unknown}`)]);
  }
  const keys = versionKey(table).map(of);
  if (kind.recordsPresence) return unionAll([stored, sighted(keys, sql`${said} = ${goneHashdiff(context, table)}`)]);
  // A sighting bears the hashdiff of its stored rows, which may be that of a set, or of other attributes.
  const payloads = sql`
    LEFT JOIN (SELECT DISTINCT ${list(key)}, ${id(table.hashdiff)} AS dv_stored, ${hashdiff} AS dv_state FROM ${context.table(table)}) p
      ON ${and([...versionKey(table).map((name) => sql`EQUAL_NULL(${columnOf("p", name)}, ${of(name)})`), sql`p.dv_stored = ${said}`])}`;
  return unionAll([stored, sighted(keys, sql`COALESCE(p.dv_state, ${said})`, payloads)]);
}

/** Somebody else's table still has the values of erased people, which have loaded as null. */
function stagedHashdiff({ plan, hashing, settings }: UndoScope, staging: Staging, table: Versioned): Sql {
  const holdings = plan.lineage && !table.hashedColumns ? sourceHoldings(plan, table.source) : [];
  if (holdings.length === 0) return id(staging.hashdiff(table).name);
  const values = hashedAttributes(table).map(({ name, type, from }) => {
    const value = convert({ sql: id(from.name), type: from.type }, type);
    const isErased = holdings
      .filter(({ staged }) => staged.some((column) => column.name === from.name))
      .map(({ person: { hub, key } }) => sql`${id(staging.hubKey(hub, key).name)} IN (${everErased(settings)(hub)})`);
    return { name, type, sql: isErased.length > 0 ? sql`IFF(${or(isErased)}, NULL, ${value})` : value };
  });
  return hashing.hashdiff(values);
}

/** The same columns over a staged row, and which rows are the table's business. */
export function stagedVersion(
  scope: UndoScope,
  staging: Staging,
  table: Versioned,
): { values: Sql[]; isRelevant: Sql } {
  const { kind, source } = table;
  const value = ({ name, type }: Column): { sql: Sql; type: Column["type"] } => ({ sql: id(name), type });
  const own = hasHashKey(table) ? table.childKeys : table.keys;
  const parent = hasHashKey(table)
    ? [id(table.parent.table.kind.stagedKey(staging, table.parent.table, table.parent.key).name)]
    : [];
  const key = [...parent, ...own.map(({ from, type }) => convert(value(from), type))];
  const [extracted, delivered] = [extractTime(table), deliveryOrder(table)];
  const { withheld } = staging;
  const deleted = staging.deleted && id(staging.deleted.name);
  const state = kind.recordsPresence
    ? (deleted ?? sql`FALSE`)
    : kind.hasAttributes
      ? stagedHashdiff(scope, staging, table)
      : sql`TRUE`;
  const rank = delivered ? inUtc(value(delivered)) : source.orderBy && id(source.orderBy.name);
  return {
    values: version(table, key, extracted ? inUtc(value(extracted)) : id(staging.applied.name), state, rank),
    isRelevant: and([
      ...parent.map((each) => sql`${each} <> ${scope.hashing.unknown}`),
      withheld && kind.hasAttributes && kind.hasTimeline && sql`NOT ${id(withheld.name)}`,
    ]),
  };
}
