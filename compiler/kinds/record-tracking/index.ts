import { TIMESTAMP_NTZ } from "../../../syntax/data-types";
import { hashdiffCheck, wrongHashdiffs } from "../../audit/hashes";
import { duplicateVersions } from "../../audit/structure";
import { appliedColumn } from "../../layout";
import { mapperOf } from "../../lineage/mappings";
import { eventsLoader } from "../../loaders/events";
import { columnOf } from "../../sql";
import type { SatelliteKind } from "../kind";
import { satelliteKind } from "../satellite";

/** A row for each instant at which a key was seen. */
export const RECORD_TRACKING: SatelliteKind = satelliteKind({
  name: "recordTracking",
  title: "Satellite, record tracking",
  modelKeys: [],
  ownColumns: [],
  hasAttributes: false,
  hasTimeline: false,
  storesSets: false,
  storesEvents: false,
  recordsPresence: false,
  barsPit: false,
  check: () => {},
  advise: () => {},
  loader: eventsLoader,
  lineage: ({ source, hashdiff }) => [mapperOf(source)(hashdiff, [source.appliedAt], "hash")],
  auditDuplicates: duplicateVersions,
  auditContent(scope, table) {
    const seenAt = { name: "DV_APPLIED_TIMESTAMP", type: TIMESTAMP_NTZ, sql: columnOf("t", appliedColumn(table)) };
    return [hashdiffCheck(scope, table, wrongHashdiffs(scope, table, [scope.hashing.hashdiff([seenAt])]))];
  },
});
