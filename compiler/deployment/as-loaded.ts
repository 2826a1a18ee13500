// The account as a deployment and a load of every table would leave it, so that `assess` can judge an edit without one.
import { allTables, sourcesOf } from "../graph/dependencies";
import { listObjects, type ManagedObject } from "../objects";
import { masksOf } from "../objects/masking-policy/attached";
import type { Plan, TablePlan } from "../plan";
import { assess } from "./assess";
import { NOTHING_DEPLOYED, type Live, type LiveObject, type LiveTable } from "./live";
import { bareKey, keyOf, objectKey } from "./manifest";
import { withDdlApplied } from "./script";

const LOADED_AT = "2000-01-01 00:00:00.000";

/** Every row that has landed has been read, and is still in its table. Nobody has changed anything by hand. */
export function asLoaded(plan: Plan): Live {
  const { foundation, entry, records, tables, sources, objects } = assess(withDdlApplied(plan), NOTHING_DEPLOYED);
  const { paused, schemas } = plan.vault.settings;
  const fed = allTables(plan.vault).map((table) => [table.table, sourcesOf(table).map(({ name }) => name)] as const);
  const others = listObjects(objects).filter(({ record }) => record.kind !== "table");
  return {
    ...NOTHING_DEPLOYED,
    databaseExists: true,
    schemas: new Set(Object.values(schemas)),
    tables: liveTables(tables.map((table) => table.plan)),
    objects: new Map(others.map((object) => [objectKey(object.record), liveObject(object, paused)])),
    manifest: {
      ...NOTHING_DEPLOYED.manifest,
      foundation,
      deployment: entry,
      objects: records,
      tables: new Map(tables.map((table) => [table.entry.entry, table.entry])),
      sources: new Map(sources.map((state) => [state.source.name, state.entry])),
    },
    gate: { revision: entry.revision, state: "open" },
    feeders: new Map(fed.map(([table, names]) => [table, new Set(names)])),
    loads: fed.flatMap(([table, names]) => names.map((source) => ({ table, source, succeededAt: LOADED_AT }))),
  };
}

/** Adds the tables that a plan only reads, as it expects them to be. */
export function withForeignTables(live: Live, { tables }: Plan): Live {
  return { ...live, tables: new Map([...live.tables, ...liveTables(tables.filter(({ readOnly }) => readOnly))]) };
}

function liveTables(tables: readonly TablePlan[]): Map<string, LiveTable> {
  return new Map(
    tables.map((table) => {
      const columns = table.columns.map(({ name, type, required }) => ({ name, type, nullable: !required }));
      const masks = new Map(Object.entries(masksOf(table)));
      return [objectKey(keyOf("table", table)), { columns, loaded: true, missingSeeds: [], masks }];
    }),
  );
}

function liveObject(object: ManagedObject, paused: boolean): LiveObject {
  const { plan, record } = object;
  return {
    ...bareKey(record),
    ours: true,
    traits: record.traits ?? {},
    settings: record.settings,
    masks: new Map(Object.entries(record.masks ?? {})),
    comment: "comment" in object ? object.comment : undefined,
    ...("after" in plan && { after: plan.after, started: !paused || record.name !== record.root }),
  };
}
