import { rowHashdiffChecks } from "../../audit/hashes";
import { duplicateVersions } from "../../audit/structure";
import { versionsLoader } from "../../loaders/versions";
import type { SatelliteKind } from "../kind";
import { lacks, satelliteKind } from "../satellite";

/** A row for each change of a child, which its child keys tell from the parent's other children. */
export const DEPENDENT_CHILD: SatelliteKind = satelliteKind({
  name: "dependentChild",
  title: "Satellite, dependent child",
  modelKeys: ["attributes", "renamedFrom", "childKeys"],
  ownColumns: [],
  hasAttributes: true,
  hasTimeline: true,
  storesSets: false,
  storesEvents: false,
  recordsPresence: false,
  barsPit: false,
  check(draft, problems) {
    if (!lacks(draft, "childKeys", problems)) return;
    const cause = `The dependent child "${draft.label}" has no child keys.`;
    const fix = "Add `childKeys`: the columns that tell the children of one parent apart.";
    problems.add("missing-key", [...draft.path, "childKeys"], cause, fix);
  },
  advise: () => {},
  loader: versionsLoader,
  lineage: () => [],
  auditDuplicates: duplicateVersions,
  auditContent: rowHashdiffChecks,
});
