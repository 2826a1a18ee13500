// Which objects a deployment makes anew, and which of an object's settings are the model's.
import { stagingView } from "../names";
import { listObjects, successorOf, typeOf } from "../objects";
import type { Deployment } from "./assess";
import { asDeployed } from "./live";
import { bareKey, keyOf, objectKey, type DeployedObject, type ObjectKey } from "./manifest";

export interface Replacement {
  readonly from: ObjectKey;
  /** Another kind where a PIT, bridge or mart turns dynamic or back, and another name where a source or its schema has one. */
  readonly to: ObjectKey;
}

export function replacementsOf(deployment: Deployment): Replacement[] {
  const { pending, live, objects, tables, records, entry } = deployment;
  if (!pending) return [];
  const remade = listObjects(objects).filter((object) => {
    const found = live.objects.get(objectKey(object.record));
    return found && typeOf(found).isReplaced?.(object, found);
  });
  const rebuilt = tables.filter(({ needed }) => needed.some(({ kind }) => kind === "rebuild"));
  const planned = new Set(records.map(objectKey));
  const turned = entry.facts.drops.flatMap((from): Replacement[] => {
    const to = successorOf(from, planned);
    return to ? [{ from, to }] : [];
  });
  const inKind = [...remade.map(({ record }) => bareKey(record)), ...rebuilt.map(({ plan }) => keyOf("table", plan))];
  return [...inKind.map((from) => ({ from, to: from })), ...turned, ...movesOf(deployment)];
}

/** A source's view, streams and tasks are named after it, and the first two stand in the staging schema. Marts may move too. */
function movesOf({ plan: { vault }, live, sources, records }: Deployment): Replacement[] {
  const before = asDeployed(vault.settings, live.manifest);
  const formerNames = new Map(sources.map(({ source, formerName }) => [source.name, formerName]));
  const former = (source: string): string => formerNames.get(source) ?? source;
  const views = vault.sources.map(({ name }) => ({
    from: keyOf("view", { name: stagingView(before, { name: former(name) }) }),
    to: keyOf("view", { name: stagingView(vault.settings, { name }) }),
  }));
  const planned = new Set(records.map(objectKey));
  const leaving = live.manifest.objects.filter((object) => !planned.has(objectKey(object)));
  const loaders = records.flatMap((to) => {
    const source = to.source && former(to.source);
    const from =
      source && leaving.find((old) => old.kind === to.kind && old.table === to.table && old.source === source);
    return from ? { from: bareKey(from), to: bareKey(to) } : [];
  });
  const marts = records.flatMap((to) => {
    const from = to.mart && leaving.find((old) => old.mart && old.name === to.name && old.schema !== to.schema);
    return from ? { from: bareKey(from), to: bareKey(to) } : [];
  });
  const left = new Set(leaving.map(objectKey).filter((key) => live.objects.has(key)));
  return [...views, ...loaders, ...marts].filter(
    ({ from, to }) => left.has(objectKey(from)) && planned.has(objectKey(to)),
  );
}

/**
 * For any object, the names of the settings that the model gives it. Those that it gave at the last deployment count
 * too, since they are now to be unset. Any other is somebody else's.
 */
export function modelledSettings({ live, records }: Deployment): (object: ObjectKey) => ReadonlySet<string> {
  const names = new Map<string, Set<string>>();
  const note = (object: DeployedObject): void => {
    const key = objectKey(object);
    names.set(key, new Set([...(names.get(key) ?? []), ...Object.keys(object.settings ?? {})]));
  };
  [...live.manifest.objects, ...records].forEach(note);
  return (object) => names.get(objectKey(object)) ?? new Set();
}
