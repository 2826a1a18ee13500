// The types of object that a vault deploys. Each has a folder that says all about it.
import { objectKey, type DeployedObject, type ObjectKey } from "../deployment/manifest";
import type { Plan } from "../plan";
import { id, objectId, raw, sql, type Sql } from "../sql";
import type { Existing } from "./ddl";
import { dynamicTables } from "./dynamic-table";
import { functions } from "./function";
import { maskingPolicies } from "./masking-policy";
import type { Defined, ObjectType } from "./object-type";
import { procedures } from "./procedure";
import { streams } from "./stream";
import { tables } from "./table";
import { tasks } from "./task";
import { views } from "./view";
import { warehouses } from "./warehouse";

/** In the order of the manifest. Objects are dropped in the reverse. */
const REGISTRY = { tables, warehouses, views, functions, dynamicTables, streams, tasks, procedures, maskingPolicies };

type Registry = typeof REGISTRY;
export type ObjectKind = Registry[keyof Registry]["kind"];
export type Objects = { readonly [List in keyof Registry]: Readonly<ReturnType<Registry[List]["define"]>> };
export type ManagedObject = Objects[keyof Objects][number];
type AnyType = ObjectType<ObjectKind, Defined>;

export const OBJECT_TYPES: readonly AnyType[] = Object.values(REGISTRY);

const BY_KIND = Object.fromEntries(OBJECT_TYPES.map((type) => [type.kind, type])) as Record<ObjectKind, AnyType>;

export const typeOf = ({ kind }: Pick<ObjectKey, "kind">): AnyType => BY_KIND[kind];

export const PREVIEW_FEATURES = OBJECT_TYPES.flatMap(({ provider }) => provider?.previewFeature ?? []);

/** What takes an object's name as another type. `planned` has the `objectKey` of all that the model calls for. */
export function successorOf({ kind, schema, name }: ObjectKey, planned: ReadonlySet<string>): ObjectKey | undefined {
  const others = BY_KIND[kind].turnsInto?.map((other) => ({ kind: other, schema, name }));
  return others?.find((other) => planned.has(objectKey(other)));
}

/** Every type, these first. */
export function typesFrom(...first: ObjectKind[]): AnyType[] {
  return [...new Set([...first.map((kind) => BY_KIND[kind]), ...OBJECT_TYPES])];
}

/** Each after the types that it may read. */
export const CREATION_ORDER = typesFrom("table", "warehouse", "dynamic table");
// These two orders are part of every deployed vault's digest.
export const GRANT_ORDER = typesFrom("warehouse", "table", "view", "dynamic table");
const DIGEST_ORDER = typesFrom("warehouse", "task");

/** `repairs` has, by `objectKey`, the revision in which an object last had to be written again. */
export function objectsOf(plan: Plan, repairs: ReadonlyMap<string, number>, generation: number): Objects {
  const recordOf = (key: ObjectKey): DeployedObject => ({ ...key, repair: repairs.get(objectKey(key)) });
  const earlier = new Map<string, DeployedObject>();
  const lists = Object.entries(REGISTRY).map(([list, type]) => {
    const objects = type.define(plan, { recordOf, earlier, generation });
    for (const { record } of objects) earlier.set(objectKey(record), record);
    return [list, objects];
  });
  return Object.fromEntries(lists) as Objects;
}

export function listObjects(objects: Objects, types = OBJECT_TYPES): ManagedObject[] {
  const all: ManagedObject[] = Object.values(objects).flat();
  return types.flatMap(({ kind }) => all.filter(({ record }) => record.kind === kind));
}

export const recordsOf = (objects: Objects): DeployedObject[] => listObjects(objects).map(({ record }) => record);

export function createObject(object: Defined, existing: Existing = "replace"): Sql {
  return typeOf(object.record).create(object, existing);
}

export function dropObject(database: string, { kind, schema, name }: ObjectKey): Sql {
  const qualified = schema === undefined ? id(name) : objectId({ database, schema, name });
  return sql`DROP ${raw(kind.toUpperCase())} IF EXISTS ${qualified}${BY_KIND[kind].drops.signature?.(name)}`;
}

export function teardownDrops(objects: Objects): ObjectKey[] {
  const all = listObjects(objects, OBJECT_TYPES.toReversed());
  return all.flatMap((object) => (typeOf(object.record).drops.atTeardown?.(object) ? object.record : []));
}

export function fingerprints(objects: Objects): unknown[] {
  const all = listObjects(
    objects,
    DIGEST_ORDER.filter(({ fingerprint }) => fingerprint),
  );
  return all.map((object) => typeOf(object.record).fingerprint?.(object));
}
