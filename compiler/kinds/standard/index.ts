import { rowHashdiffChecks } from "../../audit/hashes";
import { duplicateVersions } from "../../audit/structure";
import { versionsLoader } from "../../loaders/versions";
import type { SatelliteKind } from "../kind";
import { requireAttributes, satelliteKind } from "../satellite";

/** A row for each change of a key's attributes. */
export const STANDARD: SatelliteKind = satelliteKind({
  name: "standard",
  title: "Satellite",
  modelKeys: ["attributes", "renamedFrom", "lateRows"],
  ownColumns: [],
  hasAttributes: true,
  hasTimeline: true,
  storesSets: false,
  storesEvents: false,
  recordsPresence: false,
  barsPit: false,
  check: requireAttributes,
  advise: () => {},
  loader: versionsLoader,
  lineage: () => [],
  auditDuplicates: duplicateVersions,
  auditContent: rowHashdiffChecks,
});
