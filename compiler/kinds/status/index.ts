import { hashdiffCheck } from "../../audit/hashes";
import { duplicates, versionAndLoad } from "../../audit/structure";
import { sourceKey } from "../../layout";
import { deletionColumns, mapperOf } from "../../lineage/mappings";
import type { Load } from "../../loaders/load";
import { presenceLoader } from "../../loaders/presence";
import { decidedRecordSource } from "../../loaders/record-source";
import { satelliteRows } from "../../loaders/satellite-rows";
import { storedVersions, timelineColumns, versionRow } from "../../loaders/timeline/rows";
import { tablePath } from "../../model/scope";
import { columnOf, sql, text, type Sql } from "../../sql";
import type { Column, Satellite } from "../../vault";
import type { SatelliteKind } from "../kind";
import { satelliteKind } from "../satellite";

export const STATUS: Column = { name: "DV_STATUS", type: { kind: "VARCHAR", length: 1 } };

/** A row each time that a key comes (`I`) or goes (`D`). */
export const STATUS_TRACKING: SatelliteKind = satelliteKind({
  name: "status",
  title: "Satellite, status",
  modelKeys: ["maxDeletes"],
  ownColumns: [STATUS],
  hasAttributes: false,
  hasTimeline: true,
  storesSets: false,
  storesEvents: false,
  recordsPresence: true,
  barsPit: false,
  check: () => {},
  advise(satellite, problems) {
    const { label, source } = satellite;
    if (source.extract === "full" || source.deletedWhen !== undefined || source.updatedInPlace) return;
    const cause = `Satellite "${label}" can never record a delete, since source "${source.label}" shows none.`;
    problems.add("never-deleted", tablePath(satellite), cause, "Give the source `extract: full` or `deletedWhen`.");
  },
  loader: statusLoader,
  lineage(satellite) {
    const { source, hashdiff } = satellite;
    const [map, inputs] = [mapperOf(source), [...sourceKey(satellite), ...deletionColumns(source)]];
    return [map(satellite.layout?.activeFlag ?? STATUS.name, inputs, "expression"), map(hashdiff, inputs, "hash")];
  },
  auditDuplicates: (scope, table) => [duplicates(scope, table, versionAndLoad(table))],
  auditContent: (scope, table) => [hashdiffCheck(scope, table)],
});

function statusLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite);
  const stateOf = (status: string): Sql => load.hashing.hashdiff([{ ...STATUS, sql: text(status) }]);
  const gone = stateOf("D");
  const key = sql`v.${timelineColumns(load, satellite).firstKey}`;
  const origin = decidedRecordSource(load, { stagedKey: rows.parentKey, usable: rows.usable }, key, sql`v.applied`);
  const row = versionRow(load, satellite, [[STATUS.name, sql`IFF(v.hashdiff = ${gone}, 'D', 'I')`]], origin.value);
  return presenceLoader(load, satellite, {
    rows,
    version: { key: [rows.parentKey], state: stateOf("I") },
    gone,
    stored: storedVersions(load, satellite, columnOf("t", satellite.hashdiff)),
    store: ({ decisions }) => sql`
      -- Store each change of status.
      ${load.insert(row, sql`FROM ${decisions} v${origin.joins} WHERE v.decision = 'NEW'`)}`,
  });
}
