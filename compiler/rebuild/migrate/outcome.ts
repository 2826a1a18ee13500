// The account and its manifest as a migration leaves them, for the deployment that follows it.

import { attributePart } from "../../editions/reading";
import { chunks } from "../../deployment/blocks";
import { identityOf, mergedIdentity } from "../../deployment/identity";
import type { Live, LiveTable } from "../../deployment/live";
import {
  keyOf,
  OBJECTS,
  objectKey,
  tableEntry,
  type DeployedObject,
  type Entry,
  type FedTable,
  type Manifest,
  type SourceFacts,
  type TableFacts,
} from "../../deployment/manifest";
import { OBJECTS_PER_ENTRY } from "../../deployment/step-sql";
import type { Versioned } from "../../layout";
import { SIGHTED } from "../../loaders/sightings";
import { stagingView } from "../../names";
import { masksOf } from "../../objects/masking-policy/attached";
import { storedColumns } from "../../objects/table/columns";
import type { Plan, TablePlan } from "../../plan";
import type { ObjectName } from "../../vault";
import type { NewTable } from "../work";
import { retypedFacts, type Retyped } from "./bookkeeping";
import { converts, type Pair, type Pairs } from "./pairs";

export interface Outcome {
  readonly live: Live;
  readonly entries: readonly Entry<unknown>[];
}

const tableKey = (name: ObjectName): string => objectKey(keyOf("table", { name }));

/** `before` is the deployed plan. `landed` are the sources whose landing tables are rebuilt. */
export function outcomeOf(
  pairs: Pairs,
  before: Plan,
  rebuilt: readonly NewTable[],
  landed: readonly Retyped[],
): Outcome {
  const { live, plan } = pairs;
  const { manifest } = live;
  const tables = new Map(live.tables);
  const entries = new Map<string, Entry<TableFacts>>();
  const enter = (entry: string, facts: TableFacts): void =>
    void entries.set(entry, { entry, revision: (manifest.tables.get(entry)?.revision ?? 0) + 1, facts });
  const plannedIn = ({ tables: all }: Plan, name: ObjectName): TablePlan | undefined =>
    all.find((each) => tableKey(each.name) === tableKey(name));

  for (const table of rebuilt) {
    const [planned, was, found] = [plannedIn(plan, table.name), plannedIn(before, table.old), pairs.find(table.old)];
    const facts = was && manifest.tables.get(tableEntry(was))?.facts;
    if (!table.plan || !planned || !facts || !found) continue;
    tables.set(tableKey(table.name), liveTable(table, planned, found));
    enter(tableEntry(planned), tableFacts(pairs, table, planned, facts));
    if (!table.oldStays && tableKey(table.old) !== tableKey(table.name)) {
      tables.delete(tableKey(table.old));
      enter(tableEntry(was), { ...facts, personal: undefined, changes: [] });
    }
  }

  const sources = new Map<string, Entry<SourceFacts>>();
  for (const [name, { entry, revision, facts }] of manifest.sources) {
    const change = landed.find(({ source }) => source.name === name);
    const next = withMovedTables(pairs, change ? retypedFacts(facts, change) : facts);
    const settled = { ...next, changes: { renamedColumns: [], closes: false } };
    if (JSON.stringify(next) !== JSON.stringify(facts))
      sources.set(name, { entry, revision: revision + 1, facts: settled });
  }

  const objects = toRewrite(
    before,
    manifest,
    live.gate?.revision ?? 0,
    landed.map(({ source }) => source.name),
  );
  const next: Manifest = {
    ...manifest,
    objects,
    rebuilds: [],
    tables: new Map([...manifest.tables, ...entries]),
    sources: new Map([...manifest.sources, ...sources]),
  };
  return {
    live: { ...live, tables, manifest: next },
    entries: [...entries.values(), ...sources.values(), ...objectEntries(manifest, objects)],
  };
}

/** The model's mask of a column that is no longer personal stays until the deployment, unless it no longer fits. */
export function withoutOutdatedMasks(pairs: Pairs, before: Plan, table: NewTable): NewTable {
  const was = before.tables.find(({ name }) => tableKey(name) === tableKey(table.old));
  const personal = (was && pairs.live.manifest.tables.get(tableEntry(was))?.facts.personal) ?? [];
  const hashdiffs = [SIGHTED.hashdiff, was && was.owner !== "vault" && "hashdiff" in was.owner && was.owner.hashdiff];
  const outdated = personal.filter(({ column, type }) => {
    const planned = table.plan?.columns.find(({ name }) => name === successor(table)(column));
    return planned && (hashdiffs.includes(column) || converts(type, planned.type));
  });
  return { ...table, unmasked: outdated.map(({ column }) => column) };
}

export function objectEntries({ deployment }: Manifest, objects: readonly DeployedObject[]): Entry<unknown>[] {
  const revision = deployment?.revision ?? 0;
  return chunks(objects, OBJECTS_PER_ENTRY).map((facts, index) => ({
    entry: `${OBJECTS}${index + 1}`,
    revision,
    facts,
  }));
}

/** Marks all that reads a swapped table for the next deployment to write again, although its text may stay the same. */
export function toRewrite(
  { vault }: Plan,
  { objects }: Manifest,
  deployed: number,
  landed: readonly string[],
): DeployedObject[] {
  const unchanged = vault.sources.filter(({ name, origin }) => origin.kind === "table" && !landed.includes(name));
  const untouched = new Set(
    unchanged.map((source) => objectKey(keyOf("view", { name: stagingView(vault.settings, source) }))),
  );
  return objects.map((object) => {
    const isStale =
      object.kind === "stream"
        ? landed.includes(object.source ?? "")
        : (object.kind === "view" || object.kind === "dynamic table") && !untouched.has(objectKey(object));
    return isStale ? { ...object, repair: deployed + 1 } : object;
  });
}

function successor({ renamed }: NewTable): (name: string) => string | null {
  return (name) => {
    const now = renamed?.get(name);
    return now === undefined ? name : now;
  };
}

function liveTable(table: NewTable, planned: TablePlan, found: LiveTable): LiveTable {
  const now = successor(table);
  const own = planned.columns.map(({ name, type, required }) => ({ name, type, nullable: !required }));
  const carried = found.columns.filter(({ name }) => now(name) === name && !own.some((column) => column.name === name));
  const masks = [...(found.masks ?? [])].flatMap(([column, policy]) =>
    now(column) === null || table.unmasked?.includes(column) ? [] : [[now(column) ?? "", policy] as const],
  );
  return {
    ...found,
    columns: [...own, ...carried],
    missingSeeds: [],
    masks: new Map([...masks, ...Object.entries(masksOf(planned))]),
  };
}

/** A column that the model adds or drops in the same step is left for the deployment to notice. */
function tableFacts({ after }: Pairs, table: NewTable, planned: TablePlan, facts: TableFacts): TableFacts {
  const now = successor(table);
  const following = (names: readonly string[]): string[] => names.flatMap((name) => now(name) ?? []);
  const inForce = following(facts.columns.map(({ name }) => name));
  const isPlanned = (name: string): boolean => planned.columns.some((column) => column.name === name);
  const returning = following(facts.retired.map(({ name }) => name)).filter(isPlanned);
  const personal = [
    ...(planned.personal ?? []),
    ...(facts.personal ?? []).flatMap((each) => {
      const column = now(each.column);
      const isOutdated =
        table.unmasked?.includes(each.column) &&
        !facts.columns.some(({ name, attribute }) => name === each.column && attribute);
      return column === null || isOutdated || planned.personal?.some((other) => other.column === column)
        ? []
        : { ...each, column };
    }),
  ];
  return {
    ...facts,
    identity: mergedIdentity(facts.identity, identityOf(planned, after.settings)),
    columns: [
      ...storedColumns(planned).filter(
        ({ name, attribute }) => !attribute || inForce.includes(name) || returning.includes(name),
      ),
      ...facts.columns.filter(({ name }) => now(name) === name && !isPlanned(name)),
    ],
    retired: facts.retired.filter(({ name }) => now(name) === name && !isPlanned(name)),
    foreign: following(facts.foreign),
    added: [...following(facts.added), ...returning],
    seeds: planned.seeds.map(({ name }) => name),
    comments: Object.fromEntries(Object.entries(facts.comments).filter(([name]) => name === "" || now(name) === name)),
    personal: personal.length > 0 ? personal : undefined,
    changes: [],
  };
}

/** A table that is split or renamed reads the rows of earlier editions as the old one did. */
function withMovedTables(pairs: Pairs, facts: SourceFacts): SourceFacts {
  const moved = pairs.all.flatMap((pair) => {
    const { table, old } = pair;
    const fed = Object.hasOwn(facts.tables, old.table) ? facts.tables[old.table] : undefined;
    if (!fed || table.table === old.table) return [];
    return [[table.table, "source" in table ? narrowed(pairs, pair as Pair<Versioned>, fed) : fed] as const];
  });
  return { ...facts, tables: { ...facts.tables, ...Object.fromEntries(moved) } };
}

function narrowed(pairs: Pairs, pair: Pair<Versioned>, fed: FedTable): FedTable {
  const names = new Map(
    [...pair.table.childKeys, ...pair.table.attributes].map((each) => [pairs.originOf(pair, each)?.name, each.name]),
  );
  const old = Object.keys(fed.uptake.attributes);
  const rekeyed = (record: Readonly<Record<string, string>>, key: (name: string) => string): Record<string, string> =>
    Object.fromEntries(
      Object.entries(record).flatMap(([part, value]) => {
        const attribute = old.find((name) => key(name) === part);
        const name = names.get(attribute);
        return attribute === undefined ? [[part, value]] : name === undefined ? [] : [[key(name), value]];
      }),
    );
  return {
    ...fed,
    uptake: { ...fed.uptake, attributes: rekeyed(fed.uptake.attributes, (name) => name) },
    reading: rekeyed(fed.reading, attributePart),
    earlier: fed.earlier.map(({ through, reading }) => ({ through, reading: rekeyed(reading, attributePart) })),
  };
}
