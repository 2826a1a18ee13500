import { hashdiffCheck, possibleHashdiffs } from "../../audit/hashes";
import type { Scope } from "../../audit/scope";
import { duplicateVersions, versionAndLoad } from "../../audit/structure";
import { appliedColumn, names } from "../../layout";
import { columnOf, join, list, sql, type Sql } from "../../sql";
import type { Satellite } from "../../vault";
import type { SatelliteKind } from "../kind";
import { requireAttributes, satelliteKind } from "../satellite";
import { setsLoader } from "./loader";

/** A key's whole set of rows, each time that the set changes. */
export const MULTI_ACTIVE: SatelliteKind = satelliteKind({
  name: "multiActive",
  title: "Satellite, multi active",
  modelKeys: ["attributes", "renamedFrom"],
  ownColumns: [],
  hasAttributes: true,
  hasTimeline: true,
  storesSets: true,
  storesEvents: false,
  recordsPresence: false,
  barsPit: false,
  check: requireAttributes,
  advise: () => {},
  loader: setsLoader,
  lineage: () => [],
  auditDuplicates(scope, table) {
    const members = names([...table.attributes, ...(scope.factsOf(table)?.retired ?? [])]);
    return duplicateVersions(scope, table, [...versionAndLoad(table), ...members]);
  },
  auditContent(scope, table) {
    const check = hashdiffCheck(scope, table, wrongSets(scope, table));
    if (!scope.factsOf(table)?.adopted || scope.hashing.isStable) return [check];
    return [
      { ...check, isAllowed: true, fault: "the hashdiff is not that of its set, as in rows that another tool stored" },
    ];
  },
});

function wrongSets(scope: Scope, table: Satellite): Sql {
  const { hashing } = scope;
  const candidates = possibleHashdiffs(scope, table);
  const ofSet = new Set([table.hashKey, appliedColumn(table), table.audit.loaded, table.hashdiff]);
  const set = list([...ofSet].map((name) => columnOf("t", name)));
  const rowHashes = candidates.map((candidate, index) => sql`${candidate} AS DV_ROW_HASH_${index}`);
  return sql`
    SELECT ${scope.key(table)} AS KEY
    FROM (SELECT ${set}, ${join(rowHashes, ",\n")} FROM ${scope.table(table)} t WHERE ${hashing.isReal(columnOf("t", table.hashKey))}) t
    GROUP BY ${set}
    HAVING ${columnOf("t", table.hashdiff)} NOT IN (${list(candidates.map((_, index) => hashing.setHashdiff(sql`t.DV_ROW_HASH_${index}`)))})`;
}
