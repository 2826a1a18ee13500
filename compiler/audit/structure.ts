// Duplicates, orphans and ghosts: the faults that show without hashing anything.
import { sourcesOf } from "../graph/dependencies";
import { BEGINNING_OF_TIME, appliedColumn, sequenceType, versionKey, type Versioned } from "../layout";
import type { SeedPlan } from "../plan";
import { columnOf, countWhere, id, list, raw, sql, text } from "../sql";
import type { Hub, Link, LoadedTable, Satellite } from "../vault";
import type { Check, Scope } from "./scope";

/** `identifying` are the columns that tell the table's rows apart. */
export function duplicates(scope: Scope, table: LoadedTable, identifying: readonly string[]): Check {
  const columns = identifying.map((name) => columnOf("t", name));
  const query = sql`
    SELECT MIN(${scope.key(table)}) AS KEY FROM ${scope.table(table)} t GROUP BY ${list(columns)} HAVING COUNT(*) > 1`;
  return { name: "duplicate", fault: "a key or version is stored more than once", query };
}

/** The columns that tell the versions in a table apart. */
export function versionAndLoad(table: Versioned): string[] {
  return [...versionKey(table), appliedColumn(table), table.audit.loaded];
}

/** For a satellite that stores no version twice, in one load or in two. */
export function duplicateVersions(scope: Scope, table: Satellite, identifying = versionAndLoad(table)): Check[] {
  return [duplicates(scope, table, identifying), ...repeatedPayloads(scope, table)];
}

/** Only orderBy, a new attribute or restated dates may bring a payload back to an instant that had it before. */
function repeatedPayloads(scope: Scope, table: Satellite): Check[] {
  const { rehash = false, added = [], adopted } = scope.factsOf(table) ?? {};
  if (sequenceType(table) || rehash || added.length > 0) return [];
  const version = [table.hashKey, appliedColumn(table), table.hashdiff].map((name) => columnOf("t", name));
  const query = sql`
    SELECT MIN(${scope.key(table)}) AS KEY FROM ${scope.table(table)} t
    GROUP BY ${list(version)} HAVING COUNT(DISTINCT ${columnOf("t", table.audit.loaded)}) > 1`;
  return [
    {
      name: "duplicate",
      fault: "two loads have stored the same version",
      query,
      isAllowed: adopted && !scope.hashing.isStable,
    },
  ];
}

export function orphanRows(scope: Scope, table: LoadedTable, column: string, parent: Hub | Link): Check {
  const isAllowed = sourcesOf(table).some((source) => table.kind.orphanPolicy(table, source) === "pass");
  return {
    name: "orphan",
    fault: `${column} is not in ${parent.table}${isAllowed ? ", which orphans: pass allows" : ""}`,
    isAllowed,
    query: sql`
      SELECT ${scope.hashing.hex(columnOf("t", column))} AS KEY FROM ${scope.table(table)} t
      WHERE ${scope.hashing.isReal(columnOf("t", column))}
        AND NOT EXISTS (SELECT 1 FROM ${scope.table(parent)} p WHERE ${columnOf("p", parent.hashKey)} = ${columnOf("t", column)})`,
  };
}

export function seedChecks(scope: Scope, table: LoadedTable): Check[] {
  const seeds = scope.plan.tables.find(({ role, owner }) => role === "vault" && owner === table)?.seeds ?? [];
  return seeds.map((seed) => seeded(scope, table, seed));
}

function seeded(scope: Scope, table: LoadedTable, { name, where }: SeedPlan): Check {
  const isIntact = sql`${id(table.audit.recordSource)} = ${text(name)} AND ${id(appliedColumn(table))} = ${BEGINNING_OF_TIME}`;
  // An adopted table has the ghosts and sentinels of the tool that made it.
  const isAdopted = scope.factsOf(table)?.adopted;
  const counted = isAdopted ? sql`COUNT(*)` : countWhere(isIntact);
  // datavault4dbt's effectivity gives its ghost a version each time that it comes or goes, and its tracking notes null keys.
  const hasVersions = isAdopted && (table.layout?.activeFlag !== undefined || !!table.layout?.constants.length);
  return {
    name: "ghost",
    fault: `the ${name === "GHOST" ? "ghost" : `sentinel ${name}`} is missing, changed or not alone`,
    query: sql`
      SELECT ${text(name)} AS KEY
      FROM (SELECT COUNT(*) AS FOUND, ${counted} AS INTACT FROM ${scope.table(table)} WHERE ${raw(where)})
      WHERE ${hasVersions ? sql`FOUND = 0` : sql`FOUND <> 1 OR INTACT <> 1`}`,
  };
}
