import { rowHashdiffChecks } from "../../audit/hashes";
import { duplicates } from "../../audit/structure";
import { SEQUENCE, appliedColumn, sequenceType } from "../../layout";
import { eventsLoader } from "../../loaders/events";
import type { SatelliteKind } from "../kind";
import { requireAttributes, satelliteKind } from "../satellite";

/** A row for each event. */
export const NON_HISTORIZED: SatelliteKind = satelliteKind({
  name: "nonHistorized",
  title: "Satellite, non historized",
  modelKeys: ["attributes", "renamedFrom"],
  ownColumns: [],
  hasAttributes: true,
  hasTimeline: false,
  storesSets: false,
  storesEvents: true,
  recordsPresence: false,
  barsPit: "its rows are events, of which none replaces another",
  check: requireAttributes,
  advise: () => {},
  loader: eventsLoader,
  lineage: () => [],
  auditDuplicates(scope, table) {
    const sequence = sequenceType(table) ? [SEQUENCE] : [];
    return [duplicates(scope, table, [table.hashKey, appliedColumn(table), table.hashdiff, ...sequence])];
  },
  auditContent: rowHashdiffChecks,
});
