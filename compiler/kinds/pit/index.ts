import { appliedColumn } from "../../layout";
import { copied, type Mapping } from "../../lineage/mappings";
import { snapshotFacts } from "../../snapshots/plan";
import type { Pit, Satellite } from "../../vault";
import type { SnapshotKind } from "../kind";
import { withChildren } from "./children";
import { pitContent, pointer } from "./content";
import { planPitView } from "./view";

export const PIT: SnapshotKind = {
  title: "PIT",
  plural: "PITs",
  tablePattern: "PIT_{name}",
  workload: "snapshots",
  hasView: true,
  parents: ({ subject, satellites }: Pit) => [subject, ...satellites],
  content: (context, pit: Pit) => withChildren(context, pit, pitContent(context, pit)),
  views: (context, pit: Pit) => pit.tables.map(({ table }) => planPitView(context, pit, table)),
  lineage: ({ subject, satellites }: Pit) => [copied(subject, subject.hashKey), ...satellites.flatMap(pointerMappings)],
  facts: (pit: Pit) => snapshotFacts(pit, pit.subject, pit.satellites),
  drawing: ({ subject }: Pit) => ({ under: subject }),
};

function pointerMappings(satellite: Satellite): Mapping[] {
  const { hashKey, applied, loaded } = pointer(satellite);
  return [
    ...satellite.childKeys.map(({ name }) => copied(satellite, name)),
    copied(satellite, satellite.hashKey, hashKey),
    copied(satellite, appliedColumn(satellite), applied),
    copied(satellite, satellite.audit.loaded, loaded),
  ];
}
