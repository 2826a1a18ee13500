import { appliedColumn } from "../../layout";
import { copied, type Mapping } from "../../lineage/mappings";
import { snapshotFacts } from "../../snapshots/plan";
import type { Pit, Satellite } from "../../vault";
import type { SnapshotKind } from "../kind";
import { pitContent, pointer } from "./content";
import { planPitView } from "./view";

export const PIT: SnapshotKind = {
  title: "PIT",
  plural: "PITs",
  tablePattern: "PIT_{name}",
  workload: "snapshots",
  hasView: true,
  parents: ({ hub, satellites }: Pit) => [hub, ...satellites],
  content: pitContent,
  views: (context, pit: Pit) => pit.tables.map(({ table }) => planPitView(context, pit, table)),
  lineage: ({ hub, satellites }: Pit) => [copied(hub, hub.hashKey), ...satellites.flatMap(pointerMappings)],
  facts: (pit: Pit) => snapshotFacts(pit, pit.satellites),
  drawing: ({ hub }: Pit) => ({ under: hub }),
};

function pointerMappings(satellite: Satellite): Mapping[] {
  const { hashKey, applied, loaded } = pointer(satellite);
  return [
    copied(satellite, satellite.hashKey, hashKey),
    copied(satellite, appliedColumn(satellite), applied),
    copied(satellite, satellite.audit.loaded, loaded),
  ];
}
