import { TIMESTAMP_NTZ } from "../../../syntax/data-types";
import { repeatedSightings, tracksLoader } from "../../adopted/tracking";
import { hashdiffCheck, wrongHashdiffs } from "../../audit/hashes";
import { duplicateVersions } from "../../audit/structure";
import { appliedColumn, isTracker } from "../../layout";
import { mapperOf } from "../../lineage/mappings";
import { eventsLoader } from "../../loaders/events";
import { columnOf } from "../../sql";
import type { SatelliteKind } from "../kind";
import { satelliteKind } from "../satellite";

/** A row for each instant at which a key was seen. */
export const RECORD_TRACKING: SatelliteKind = satelliteKind({
  name: "recordTracking",
  title: "Satellite, record tracking",
  modelKeys: ["alsoTracks"],
  ownColumns: [],
  hasAttributes: false,
  hasTimeline: false,
  storesSets: false,
  storesEvents: false,
  recordsPresence: false,
  barsPit: false,
  check: () => {},
  advise: () => {},
  loader: (load, table) => (isTracker(table) ? tracksLoader : eventsLoader)(load, table),
  lineage: ({ source, hashdiff }) => [mapperOf(source)(hashdiff, [source.appliedAt], "hash")],
  auditDuplicates: (scope, table) => (isTracker(table) ? repeatedSightings : duplicateVersions)(scope, table),
  auditContent(scope, table) {
    // The values under a chosen hashdiff are not stored here.
    if (table.hashedColumns) return [];
    const seenAt = { name: "DV_APPLIED_TIMESTAMP", type: TIMESTAMP_NTZ, sql: columnOf("t", appliedColumn(table)) };
    return [hashdiffCheck(scope, table, wrongHashdiffs(scope, table, [scope.hashing.hashdiff([seenAt])]))];
  },
});
