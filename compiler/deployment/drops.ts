// What a deployment drops itself, since no Pulumi resource would, or not in time.
import { deployedKeys, type Live } from "./live";
import { objectKey, type ObjectKey } from "./manifest";
import type { Objects } from "./objects";
import { doomedStreams } from "../objects/stream/compare";

const bareKey = ({ kind, schema, name }: ObjectKey): ObjectKey => ({ kind, schema, name });

/** What the gate drops before anything else changes. `planned` has the `objectKey` of all that the model calls for. */
export function gateDrops(objects: Objects, live: Live, planned: ReadonlySet<string>): ObjectKey[] {
  return [...doomedStreams(objects, live), ...disposables(live, planned), ...leavingFunctions(live, planned)].map(
    bareKey,
  );
}

/** A PIT or bridge keeps its name when it turns dynamic or back, so the old one has to go first. */
function disposables(live: Live, planned: ReadonlySet<string>): ObjectKey[] {
  const dynamic = [...live.objects].filter(
    ([key, { kind, ours }]) => kind === "dynamic table" && ours && !planned.has(key),
  );
  const turnedDynamic = live.manifest.objects.filter(
    (object) => live.tables.has(objectKey(object)) && planned.has(objectKey({ ...object, kind: "dynamic table" })),
  );
  return [...dynamic.map(([, object]) => object), ...turnedDynamic];
}

/** A table's step makes its function, and reverts nothing. */
function leavingFunctions({ manifest, objects, neighbours }: Live, planned: ReadonlySet<string>): ObjectKey[] {
  const leaves = (key: string): boolean => objects.has(key) && !planned.has(key) && !neighbours.has(key);
  return manifest.objects.filter((object) => object.kind === "function" && leaves(objectKey(object)));
}

/**
 * What the provider's CREATE would stumble over in a stack without state. A view in the vault's schemas may belong to
 * another vault, so a seal alone does not make it a leftover.
 */
export function leftoversOf(live: Live, planned: ReadonlySet<string>): ObjectKey[] {
  const deployed = deployedKeys(live);
  return [...live.objects]
    .filter(([, { kind }]) => kind !== "function")
    .filter(([key, { kind, ours }]) => deployed.has(key) || (ours && (planned.has(key) || kind === "task")))
    .map(([, object]) => bareKey(object));
}
