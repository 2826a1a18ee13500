// What an erasure changes about a table's checks.
import type { Check, Scope } from "../audit/scope";
import { hasHashKey } from "../layout";
import { sql } from "../sql";
import type { LoadedTable } from "../vault";
import { holdsHerValue, isHerRow, storedHoldings } from "./erase-stored";
import { everErased } from "./erasures";
import { isShared, type Reach } from "./reach";

export function withErasures(scope: Scope, table: LoadedTable, checks: readonly Check[]): Check[] {
  if (!scope.plan.lineage) return [...checks];
  const all = storedHoldings(scope.plan);
  const holdingsOf = (some: LoadedTable): (typeof all)[number]["holdings"] =>
    all.find((each) => each.table === some)?.holdings ?? [];
  const reachesIn = (some: LoadedTable): Reach[] => holdingsOf(some).flatMap(({ reaches }) => reaches);
  // A link's key is checked against the business keys of its hubs.
  const ofRoles =
    "roles" in table
      ? table.roles.flatMap(({ hub, hashKey }) => reachesIn(hub).map((reach) => ({ ...reach, column: hashKey })))
      : [];
  const reaches = [...reachesIn(table), ...ofRoles];
  if (reaches.length === 0 || !hasHashKey(table)) return [...checks];

  const erased = everErased(scope.settings);
  const hers = sql`SELECT ${scope.key(table)} FROM ${scope.table(table)} t WHERE ${isHerRow(scope, reaches, erased)}`;
  // Versions that differed only in her values are now alike, and an erased key cannot be hashed again.
  const excused = "feeds" in table ? "hash" : "duplicate";
  const cameBack = holdingsOf(table).map((holding): Check => {
    const mayBeShared = holding.reaches.some(isShared);
    return {
      name: "erasure",
      fault: `an erased person's row has a value in ${holding.columns.join(", ")}${mayBeShared ? ", which may be that of somebody who shares the key" : ""}. Run dv erase again`,
      isAllowed: mayBeShared,
      query: sql`SELECT ${scope.key(table)} AS KEY FROM ${scope.table(table)} t WHERE ${holdsHerValue(scope, holding, erased)}`,
    };
  });
  const rest = checks.map((check) =>
    check.name === excused
      ? { ...check, query: sql`SELECT KEY FROM (${check.query}) WHERE KEY NOT IN (${hers})` }
      : check,
  );
  return [...rest, ...cameBack];
}
