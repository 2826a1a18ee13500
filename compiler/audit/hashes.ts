// Every stored hash is computed again from the stored values.
import type { BusinessKey, NamedValue, Value } from "../hashing";
import { appliedColumn, payloadColumns, type Versioned } from "../layout";
import { and, columnOf, join, lines, list, or, sql, type Sql, text } from "../sql";
import type { Attribute, Hub, Link, LoadedTable } from "../vault";
import { TIMESTAMP_NTZ, VARCHAR } from "../../syntax/data-types";
import type { Check } from "../../operations/audit/check";
import type { Codes } from "../../operations/audit/collision-codes";
import type { Scope } from "./scope";

export function hashCheck(scope: Scope, table: LoadedTable, codes: Codes): Check {
  if (table.type === "hub")
    return { name: "hash", fault: "the hash key does not match the business key", query: hubKeys(scope, table, codes) };
  if (table.type === "link")
    return { name: "hash", fault: "the hash key does not match its hubs' keys", query: linkKeys(scope, table, codes) };
  const inDoubt = isInDoubt(scope, table);
  return {
    name: "hash",
    fault: `the hashdiff does not match the attributes${inDoubt ? ", perhaps since the model has changed them" : ""}`,
    isAllowed: inDoubt,
    query: hashdiffs(scope, table),
  };
}

/** Whether older rows were hashed over names or columns that neither the model nor the manifest can tell. */
function isInDoubt(scope: Scope, table: Versioned): boolean {
  const { rehash = false, added = [], retired = [] } = scope.factsOf(table) ?? {};
  if (!scope.hashing.isStable) return rehash || added.length > 0;
  return rehash && retired.length === 0 && !table.attributes.some(({ renamedFrom }) => renamedFrom);
}

function textColumns(alias: string, names: readonly string[]): Value[] {
  return names.map((name) => ({ sql: columnOf(alias, name), type: VARCHAR }));
}

function hubKeys(scope: Scope, hub: Hub, codes: Codes): Sql {
  const stored = columnOf("t", hub.hashKey);
  const codeColumn = hub.audit.collisionCode;
  const matches = codes(hub).map((collisionCode) =>
    and([
      codeColumn !== undefined && sql`UPPER(${columnOf("t", codeColumn)}) = UPPER(${text(collisionCode)})`,
      sql`${stored} = ${scope.hashing.hubKey({ parts: textColumns("t", hub.keys), collisionCode })}`,
    ]),
  );
  return sql`
    SELECT ${scope.key(hub)} AS KEY FROM ${scope.table(hub)} t
    WHERE ${scope.hashing.isReal(stored)} AND NOT COALESCE(${or(matches)}, FALSE)`;
}

/** A row whose hub is missing or `INVALID` has no business key to hash, and is left to the check for orphans. */
function linkKeys(scope: Scope, link: Link, codes: Codes): Sql {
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
        codes(hub).map((collisionCode) => [...keys, { parts: textColumns(alias, hub.keys), collisionCode }]),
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

function hashdiffs(scope: Scope, table: Versioned): Sql {
  const { hashing } = scope;
  const stored = columnOf("t", table.hashdiff);
  const isReal = table.type === "satellite" ? scope.hashing.isReal(columnOf("t", table.hashKey)) : sql`TRUE`;
  const candidates = spellings(scope, table).map((values) => hashing.hashdiff(values));
  if (table.type === "reference" || table.kind !== "multiActive") {
    return sql`SELECT ${scope.key(table)} AS KEY FROM ${scope.table(table)} t WHERE ${isReal} AND ${stored} NOT IN (${list(candidates)})`;
  }
  const ofSet = new Set([table.hashKey, appliedColumn(table), table.audit.loaded, table.hashdiff]);
  const set = list([...ofSet].map((name) => columnOf("t", name)));
  const rowHashes = candidates.map((candidate, index) => sql`${candidate} AS DV_ROW_HASH_${index}`);
  return sql`
    SELECT ${scope.key(table)} AS KEY
    FROM (SELECT ${set}, ${join(rowHashes, ",\n")} FROM ${scope.table(table)} t WHERE ${isReal}) t
    GROUP BY ${set}
    HAVING ${stored} NOT IN (${list(candidates.map((_, index) => hashing.setHashdiff(sql`t.DV_ROW_HASH_${index}`)))})`;
}

/** The values under each set of names that a stored row may have been hashed with. */
function spellings(scope: Scope, table: Versioned): NamedValue[][] {
  if (table.type === "satellite" && table.kind === "recordTracking") {
    return [[{ name: "DV_APPLIED_TIMESTAMP", type: TIMESTAMP_NTZ, sql: columnOf("t", appliedColumn(table)) }]];
  }
  const inForce: readonly Pick<Attribute, "name" | "type" | "renamedFrom">[] = payloadColumns(table);
  const retired = scope.factsOf(table)?.retired ?? [];
  const spell = (columns: typeof inForce, old: boolean): NamedValue[] =>
    columns.map(({ name, type, renamedFrom }) => ({
      name: (old && renamedFrom) || name,
      type,
      sql: columnOf("t", name),
    }));
  const sets = retired.length > 0 ? [inForce, [...inForce, ...retired]] : [inForce];
  const ages = inForce.some(({ renamedFrom }) => renamedFrom) ? [false, true] : [false];
  return sets.flatMap((columns) => ages.map((old) => spell(columns, old)));
}
