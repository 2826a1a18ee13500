import { copied } from "../../lineage/mappings";
import { snapshotFacts } from "../../snapshots/plan";
import type { Bridge } from "../../vault";
import type { SnapshotKind } from "../kind";
import { bridgeContent } from "./content";

export const BRIDGE: SnapshotKind = {
  title: "Bridge",
  plural: "Bridges",
  tablePattern: "BDG_{name}",
  workload: "snapshots",
  hasView: false,
  parents: ({ path }: Bridge) => path.flatMap(({ link, effectivity }) => [link, ...effectivity]),
  content: bridgeContent,
  views: () => [],
  lineage: ({ links }: Bridge) =>
    links.flatMap((link) => [link, ...link.roles].map(({ hashKey }) => copied(link, hashKey))),
  facts: (bridge: Bridge) => snapshotFacts(bridge, bridge.hub, bridge.links),
  drawing: ({ hub, links }: Bridge) => ({ under: hub, links }),
};
