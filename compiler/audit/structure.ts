// Duplicates, orphans, ghosts and effectivity: the faults that show without hashing anything.
import {
  appliedColumn,
  BEGINNING_OF_TIME,
  DRIVING_KEY,
  END_DATE,
  END_OF_TIME,
  names,
  SEQUENCE,
  sequenceType,
  versionKey,
} from "../layout";
import type { SeedPlan } from "../plan";
import { columnOf, countWhere, id, join, list, raw, sql, text } from "../sql";
import type { Hub, Link, LoadedTable, Satellite } from "../vault";
import type { Check } from "../../operations/audit/check";
import type { Scope } from "./scope";

export function structureChecks(scope: Scope, table: LoadedTable): Check[] {
  const seeds = scope.plan.tables.find(({ role, owner }) => role === "vault" && owner === table)?.seeds ?? [];
  return [
    duplicates(scope, table),
    ...repeatedPayloads(scope, table),
    ...orphans(scope, table),
    ...seeds.map((seed) => seeded(scope, table, seed)),
    ...(table.type === "satellite" && table.parent.type === "link" && table.kind === "effectivity"
      ? [overlaps(scope, table, table.parent.table)]
      : []),
  ];
}

function duplicates(scope: Scope, table: LoadedTable): Check {
  const columns = identifyingColumns(scope, table).map((name) => columnOf("t", name));
  const query = sql`
    SELECT MIN(${scope.key(table)}) AS KEY FROM ${scope.table(table)} t GROUP BY ${list(columns)} HAVING COUNT(*) > 1`;
  return { name: "duplicate", fault: "a key or version is stored more than once", query };
}

/** Only orderBy, a new attribute or restated dates may bring a payload back to an instant that had it before. */
function repeatedPayloads(scope: Scope, table: LoadedTable): Check[] {
  if (table.type !== "satellite" || ["nonHistorized", "status", "effectivity"].includes(table.kind)) return [];
  const { rehash = false, added = [] } = scope.factsOf(table) ?? {};
  if (sequenceType(table) || rehash || added.length > 0) return [];
  const version = [table.hashKey, appliedColumn(table), table.hashdiff].map((name) => columnOf("t", name));
  const query = sql`
    SELECT MIN(${scope.key(table)}) AS KEY FROM ${scope.table(table)} t
    GROUP BY ${list(version)} HAVING COUNT(DISTINCT ${columnOf("t", table.audit.loaded)}) > 1`;
  return [{ name: "duplicate", fault: "two loads have stored the same version", query }];
}

function identifyingColumns(scope: Scope, table: LoadedTable): string[] {
  if (table.type === "hub" || table.type === "link") return [table.hashKey];
  if (table.type === "reference" && !table.history) return versionKey(table);
  const version = [...versionKey(table), appliedColumn(table), table.audit.loaded];
  if (table.type === "reference") return version;
  if (table.kind === "multiActive")
    return [...version, ...names([...table.attributes, ...(scope.factsOf(table)?.retired ?? [])])];
  if (table.kind !== "nonHistorized") return version;
  return [table.hashKey, appliedColumn(table), table.hashdiff, ...(sequenceType(table) ? [SEQUENCE] : [])];
}

function orphans(scope: Scope, table: LoadedTable): Check[] {
  const lacking = (column: string, parent: Hub | Link, isAllowed: boolean): Check => ({
    name: "orphan",
    fault: `${column} is not in ${parent.table}${isAllowed ? ", which orphans: pass allows" : ""}`,
    isAllowed,
    query: sql`
      SELECT ${scope.hashing.hex(columnOf("t", column))} AS KEY FROM ${scope.table(table)} t
      WHERE ${scope.hashing.isReal(columnOf("t", column))}
        AND NOT EXISTS (SELECT 1 FROM ${scope.table(parent)} p WHERE ${columnOf("p", parent.hashKey)} = ${columnOf("t", column)})`,
  });
  if (table.type === "satellite") return [lacking(table.hashKey, table.parent.table, table.orphans === "pass")];
  if (table.type !== "link") return [];
  const passes = table.feeds.some((feed) => feed.orphans === "pass");
  return table.roles.map((role) => lacking(role.hashKey, role.hub, passes));
}

function seeded(scope: Scope, table: LoadedTable, { name, where }: SeedPlan): Check {
  const isIntact = sql`${id(table.audit.recordSource)} = ${text(name)} AND ${id(appliedColumn(table))} = ${BEGINNING_OF_TIME}`;
  // An adopted table has the ghosts and sentinels of the tool that made it.
  const counted = scope.factsOf(table)?.adopted ? sql`COUNT(*)` : countWhere(isIntact);
  return {
    name: "ghost",
    fault: `the ${name === "GHOST" ? "ghost" : `sentinel ${name}`} is missing, changed or not alone`,
    query: sql`
      SELECT ${text(name)} AS KEY
      FROM (SELECT COUNT(*) AS FOUND, ${counted} AS INTACT FROM ${scope.table(table)} WHERE ${raw(where)})
      WHERE FOUND <> 1 OR INTACT <> 1`,
  };
}

/** A link is open from a row without an end date until its next row. No two of one driving key may be open at once. */
function overlaps(scope: Scope, table: Satellite, link: Link): Check {
  const { hashing } = scope;
  const [key, applied, loaded] = [id(table.hashKey), id(appliedColumn(table)), id(table.audit.loaded)];
  const roles = table.drivingKey.map((role) => columnOf("l", role.hashKey));
  const parts = roles.map((role) => hashing.hex(sql`NULLIF(${role}, ${hashing.invalid})`));
  const driving = sql`COALESCE(${join(parts, " || ")}, ${hashing.hex(columnOf("v", DRIVING_KEY))})`;
  const query = sql`
    WITH VERSIONS AS (
      SELECT ${key}, ${id(DRIVING_KEY)}, ${id(END_DATE.name)} AS ENDS, ${applied} AS SINCE,
        COALESCE(LEAD(${applied}) OVER (PARTITION BY ${key} ORDER BY ${applied}), ${END_OF_TIME}) AS TILL
      FROM (
        SELECT * FROM ${scope.table(table)} WHERE ${scope.hashing.isReal(key)}
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key}, ${applied} ORDER BY ${loaded} DESC) = 1)
    ), OPENED AS (
      SELECT DISTINCT ${driving} AS KEY, v.${key} AS LINK, v.SINCE, v.TILL
      FROM VERSIONS v LEFT JOIN ${scope.table(link)} l ON ${columnOf("l", link.hashKey)} = v.${key}
      WHERE COALESCE(v.ENDS, ${END_OF_TIME}) >= ${END_OF_TIME}
    )
    SELECT KEY FROM OPENED WHERE KEY IS NOT NULL
    QUALIFY SINCE < LAG(TILL) OVER (PARTITION BY KEY ORDER BY SINCE, TILL, LINK)`;
  return { name: "overlap", fault: "effectivity overlaps: a driving key has two open partners at once", query };
}
