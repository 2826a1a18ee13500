// Reads a vault's live state. Each step asks only about what the step before has shown to exist.
import { LOAD_LOG } from "../bookkeeping";
import { inUtilities } from "../names";
import { OBJECT_TYPES } from "../objects";
import { inspectRows, tablesQuestion, type TableRow } from "../objects/table/read";
import { liveWarehouse, warehousesQuestion } from "../objects/warehouse";
import type { Plan } from "../plan";
import type { Settings } from "../settings";
import { id, objectId, sql, text } from "../sql";
import { storedAdditions } from "./additions";
import { originOf, relocated } from "./copies";
import { GATE, gateTable, type Gate } from "./gate";
import { asDeployed, NOTHING_DEPLOYED, type Live, type LiveObject } from "./live";
import { lastLoadsQuestion } from "./loads";
import { keyOf, latestEntries, MANIFEST, objectKey, parseManifest } from "./manifest";
import type { Manifest, ManifestRow, Place } from "./manifest";
import { inspectMasks } from "./masking";
import { abreast, allOf, question, together, type Inquiry, type Question } from "./probes";
import { inspectDefinitions } from "./unrecorded-sources";

export function* inspect(plan: Plan): Inquiry<Live> {
  const { settings } = plan.vault;
  const warehouses = warehousesQuestion(plan);
  const showDatabase = sql`SHOW DATABASES LIKE ${text(settings.database.replaceAll("\\", "_"))}`;
  const [databases = [], warehouseAnswer = []] = yield [{ name: "database", query: String(showDatabase) }, warehouses];
  const isListed = ({ name }: { name?: string | null }): boolean => name === settings.database;
  // A bare SHOW needs no warehouse, but its failure looks like a missing database. Where a query can run, one makes sure.
  const again = question<{ name: string }>("databases", [[{ name: sql`"name"` }, sql`$1`]], showDatabase);
  const databaseExists =
    databases.some(isListed) || (warehouseAnswer.length > 0 && (yield* allOf([again])).some(isListed));
  const rows = databaseExists || warehouseAnswer.length > 0 ? warehouses.read(warehouseAnswer) : [];
  const byKey = (objects: readonly LiveObject[]): Live["objects"] =>
    new Map([...objects, ...rows.map((row) => liveWarehouse(plan, row))].map((object) => [objectKey(object), object]));
  if (!databaseExists) return { ...NOTHING_DEPLOYED, objects: byKey([]) };

  const catalog = yield* together({ schemas: schemasQuestion(settings), tables: tablesQuestion(settings) });
  const schemas = new Set(catalog.schemas.map(({ name }) => name));
  const has = (name: string): boolean =>
    catalog.tables.some((table) => table.schema === settings.schemas.utilities && table.name === name);
  const stored = yield* together({
    manifest: has(MANIFEST) ? manifestQuestion(settings) : undefined,
    gate: has(GATE) ? gateQuestion(settings) : undefined,
    feeders: has(LOAD_LOG) ? feedersQuestion(settings) : undefined,
    loads: has(LOAD_LOG) ? lastLoadsQuestion(settings) : undefined,
  });
  const written = parseManifest(settings, stored.manifest);
  const origin = originOf(settings, written, stored.manifest);
  const manifest = origin.copiedFrom === undefined ? written : relocated(written, origin.copiedFrom, settings);
  const objects = byKey(yield* readObjects(settings, schemas, manifest));
  // INFORMATION_SCHEMA also lists as a base table what a table can turn into.
  const others = OBJECT_TYPES.filter(({ turnsInto }) => turnsInto?.includes("table"));
  const plain = catalog.tables.filter((row) => !others.some(({ kind }) => objects.has(objectKey({ ...row, kind }))));
  const tables = new Map(plain.map((table) => [objectKey({ ...table, kind: "table" }), table]));
  const feeders = new Map<string, Set<string>>();
  for (const { table, source = "" } of stored.feeders)
    feeders.set(table, (feeders.get(table) ?? new Set()).add(source));

  const masks = yield* inspectMasks(plan, manifest, [
    ...plain.map((row) => keyOf("table", { name: row })),
    ...objects.values(),
  ]);
  const withMasks = <Found>(all: ReadonlyMap<string, Found>): Map<string, Found> =>
    new Map([...all].map(([key, found]) => [key, masks.has(key) ? { ...found, masks: masks.get(key) } : found]));

  return {
    ...origin,
    databaseExists,
    schemas,
    manifest,
    strayManifest: has(MANIFEST) ? undefined : yield* findStrayManifest(settings, plain),
    neighbours: settings.readOnly ? yield* inspectNeighbours(settings, plain) : new Map(),
    gate: stored.gate[0],
    additions: storedAdditions(stored.manifest),
    feeders,
    loads: stored.loads,
    definitions: yield* inspectDefinitions(settings, manifest, schemas),
    objects: withMasks(objects),
    tables: withMasks(yield* inspectRows(plan, tables, manifest)),
  };
}

/** In the order in which they can be dropped. */
function* readObjects(settings: Settings, existing: ReadonlySet<string>, manifest: Manifest): Inquiry<LiveObject[]> {
  const deployed = asDeployed(settings, manifest);
  const formerMarts = new Set(manifest.objects.flatMap(({ mart, schema }) => (mart && schema) ?? []));
  const schemas = [...Object.values(settings.schemas), ...formerMarts].filter((schema) => existing.has(schema));
  const withFormerStaging = [...schemas, deployed.schemas.staging].filter((schema) => existing.has(schema));
  const where = { settings, deployed, schemas, withFormerStaging, manifest };
  const reads = OBJECT_TYPES.toReversed().flatMap(({ kind, read }) => (read ? [[kind, read(where)] as const] : []));
  return Object.values(yield* abreast(Object.fromEntries(reads))).flat();
}

export function manifestQuestion(place: Place, name = "manifest"): Question<ManifestRow> {
  const fields = { entry: sql`"ENTRY"`, revision: sql`"REVISION"`, format: sql`"FORMAT"`, facts: sql`"FACTS"` };
  return question<ManifestRow>(name, [[fields, sql`(${latestEntries(place)})`]]);
}

export function gateQuestion(place: Place, name = "gate"): Question<Gate> {
  return question<Gate>(name, [[{ revision: sql`"REVISION"`, state: sql`"STATE"` }, gateTable(place)]]);
}

function schemasQuestion({ database }: Place): Question<{ name: string }> {
  return question<{ name: string }>("schemas", [
    [{ name: sql`SCHEMA_NAME` }, sql`${id(database)}.INFORMATION_SCHEMA.SCHEMATA`],
  ]);
}

function feedersQuestion(place: Place): Question<{ table: string; source?: string }> {
  const from = sql`
    ${objectId(inUtilities(place, LOAD_LOG))}
    WHERE "STATUS" = 'succeeded' AND "TARGET" IS NOT NULL AND ("STAGED" > 0 OR "INSERTED" > 0)
    GROUP BY "TARGET", "SOURCE"`;
  return question<{ table: string; source?: string }>("load-log", [
    [{ table: sql`"TARGET"`, source: sql`"SOURCE"` }, from],
  ]);
}

/** A new name for the utilities schema must not hide the manifest of the vault's tables. */
function* findStrayManifest(settings: Settings, tables: readonly TableRow[]): Inquiry<Manifest | undefined> {
  for (const { schema } of tables.filter(({ name }) => name === MANIFEST)) {
    const place = withUtilitiesIn(schema, settings);
    const { rows } = yield* together({ rows: manifestQuestion(place, `manifest-${schema}`) });
    const manifest = parseManifest(place, rows);
    const facts = manifest.foundation?.facts;
    if (facts?.vault === settings.name && facts.schemas.vault === settings.schemas.vault) return manifest;
  }
  return undefined;
}

function* inspectNeighbours(settings: Settings, tables: readonly TableRow[]): Inquiry<Live["neighbours"]> {
  const schemasWith = (table: string): string[] => tables.flatMap(({ schema, name }) => (name === table ? schema : []));
  const others = schemasWith(MANIFEST).filter(
    (schema) => schema !== settings.schemas.utilities && schemasWith(GATE).includes(schema),
  );
  const owners = new Map<string, string>();
  for (const schema of others) {
    const place = withUtilitiesIn(schema, settings);
    const { rows, gate } = yield* together({
      rows: manifestQuestion(place, `neighbour-${schema}`),
      gate: gateQuestion(place, `gate-${schema}`),
    });
    if (gate[0]?.state === "destroyed") continue;
    const { foundation, objects } = parseManifest(place, rows);
    for (const object of objects) owners.set(objectKey(object), foundation?.facts.vault ?? schema);
  }
  return owners;
}

function withUtilitiesIn(utilities: string, { database, schemas }: Place): Place {
  return { database, schemas: { ...schemas, utilities } };
}
