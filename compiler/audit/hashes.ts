// Every stored hash is computed again from the stored values.
import { VARCHAR } from "../../syntax/data-types";
import { chosenHashdiffChecks } from "../adopted/audit";
import type { NamedValue, Value } from "../hashing";
import { hasHashKey, payloadColumns, type Versioned } from "../layout";
import { columnOf, list, sql, type Sql } from "../sql";
import type { Attribute } from "../vault";
import type { Check, Scope } from "./scope";

/** For a table whose hashdiff covers one row's attributes, or else its `hashedColumns`. */
export function rowHashdiffChecks(scope: Scope, table: Versioned): Check[] {
  return table.hashedColumns ? chosenHashdiffChecks(scope, table, table.hashedColumns) : [hashdiffCheck(scope, table)];
}

/** `query` finds the rows at fault. */
export function hashdiffCheck(scope: Scope, table: Versioned, query = wrongHashdiffs(scope, table)): Check {
  const inDoubt = isInDoubt(scope, table);
  return {
    name: "hash",
    fault: `the hashdiff does not match the attributes${inDoubt ? ", perhaps since the model has changed them" : ""}`,
    isAllowed: inDoubt,
    query,
  };
}

/** Whether older rows were hashed over names or columns that neither the model nor the manifest can tell. */
function isInDoubt(scope: Scope, table: Versioned): boolean {
  const { rehash = false, added = [], retired = [] } = scope.factsOf(table) ?? {};
  if (!scope.hashing.isStable) return rehash || added.length > 0;
  return rehash && retired.length === 0 && !table.attributes.some(({ renamedFrom }) => renamedFrom);
}

export function textColumns(alias: string, names: readonly string[]): Value[] {
  return names.map((name) => ({ sql: columnOf(alias, name), type: VARCHAR }));
}

export function wrongHashdiffs(scope: Scope, table: Versioned, candidates = possibleHashdiffs(scope, table)): Sql {
  const stored = columnOf("t", table.hashdiff);
  const isReal = scope.hashing.isReal(hasHashKey(table) ? columnOf("t", table.hashKey) : stored);
  return sql`SELECT ${scope.key(table)} AS KEY FROM ${scope.table(table)} t WHERE ${isReal} AND ${stored} NOT IN (${list(candidates)})`;
}

/** The hashdiff of a row `t`, under each set of names that it may have been hashed with. */
export function possibleHashdiffs(scope: Scope, table: Versioned): Sql[] {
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
  return sets.flatMap((columns) => ages.map((old) => scope.hashing.hashdiff(spell(columns, old))));
}
