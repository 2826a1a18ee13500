// What a deployment drops itself, since no Pulumi resource would, or not in time.
import { OBJECT_TYPES, typeOf, type Objects } from "../objects";
import { deployedKeys, type Live } from "./live";
import { bareKey, type ObjectKey } from "./manifest";

/** What the gate drops before anything else changes. `planned` has the `objectKey` of all that the model calls for. */
export function gateDrops(objects: Objects, live: Live, planned: ReadonlySet<string>): ObjectKey[] {
  return OBJECT_TYPES.toReversed().flatMap(({ drops }) => drops.atGate?.(live, planned, objects).map(bareKey) ?? []);
}

/**
 * What the provider's CREATE would stumble over in a stack without state. A view in the vault's schemas may belong to
 * another vault, so a seal alone does not make it a leftover.
 */
export function leftoversOf(live: Live, planned: ReadonlySet<string>): ObjectKey[] {
  const deployed = deployedKeys(live);
  return [...live.objects]
    .filter(([, object]) => typeOf(object).provider)
    .filter(
      ([key, { kind, ours }]) => deployed.has(key) || (ours && (planned.has(key) || typeOf({ kind }).drops.strays)),
    )
    .map(([, object]) => bareKey(object));
}
