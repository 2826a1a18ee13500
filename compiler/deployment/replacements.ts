// Which objects a deployment makes anew under their names, and which of an object's settings are the model's.
import type { Deployment } from "./assess";
import { objectKey, type DeployedObject, type ObjectKey, type ObjectKind } from "./manifest";
import { keyOf } from "./objects";

export interface Replacement {
  readonly from: ObjectKey;
  /** A PIT or bridge that turns dynamic, or back, becomes another kind of object. */
  readonly to: ObjectKind;
}

export function replacementsOf({ pending, live, objects, tables, records, entry }: Deployment): Replacement[] {
  if (!pending) return [];
  const liveOne = (record: ObjectKey): ReturnType<typeof live.objects.get> => live.objects.get(objectKey(record));
  const redefined = [...objects.views, ...objects.dynamicTables].filter(({ record }) => {
    const found = liveOne(record);
    return found && found.traits.query !== record.traits?.query;
  });
  const recommented = [...objects.streams, ...objects.tasks].filter(({ record, comment }) => {
    const found = liveOne(record);
    return found && found.comment !== comment;
  });
  const rebuilt = tables.filter(({ needed }) => needed.some(({ kind }) => kind === "rebuild"));
  const planned = new Set(records.map(objectKey));
  const turned = entry.facts.drops.flatMap((from): Replacement[] => {
    const to = from.kind === "table" ? "dynamic table" : from.kind === "dynamic table" ? "table" : undefined;
    return to && planned.has(objectKey({ ...from, kind: to })) ? [{ from, to }] : [];
  });
  const inKind = [
    ...[...redefined, ...recommented].map(({ record: { kind, schema, name } }) => ({ kind, schema, name })),
    ...rebuilt.map(({ plan }) => keyOf("table", plan)),
  ];
  return [...inKind.map((from) => ({ from, to: from.kind })), ...turned];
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
