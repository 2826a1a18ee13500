// Reads a vault's live state. Each step asks only about what the step before has shown to exist.
import { DataTypeError, isTimestamp, parseDataType, type DataType } from "../../syntax/data-types";
import { LOAD_LOG } from "../bookkeeping";
import { inUtilities } from "../names";
import type { Plan, TablePlan } from "../plan";
import type { Settings } from "../settings";
import { id, list, objectId, raw, sql, text, type Sql } from "../sql";
import { storedAdditions } from "./additions";
import { chunks } from "./blocks";
import { GATE, gateTable, type Gate } from "./gate";
import { LOAD_TIME, loadedTableOf } from "./identity";
import { inspectObjects, liveWarehouse, warehousesQuestion } from "./inspect-objects";
import { asDeployed, NOTHING_DEPLOYED, type Live, type LiveColumn, type LiveObject, type LiveTable } from "./live";
import { lastLoadsQuestion } from "./loads";
import { latestEntries, MANIFEST, objectKey, parseManifest, tableEntry } from "./manifest";
import type { Manifest, ManifestRow, Place } from "./manifest";
import { keyOf } from "./objects";
import { allOf, jsonRow, question, together, type Fields, type Inquiry, type Question } from "./probes";
import { holdsData } from "../objects/table/ddl";
import { inspectDefinitions } from "./unrecorded-sources";

interface ColumnRow {
  name: string;
  place: number;
  type: string;
  size?: number;
  scale?: number;
  nullable: string;
}

interface TableRow {
  schema: string;
  name: string;
  rows?: number;
  columns: ColumnRow[];
}

interface CountRow {
  table: string;
  what: string;
  found: number;
}

const COUNTS_PER_QUERY = 400;
const LOADED = "loaded";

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
  const manifest = parseManifest(settings, stored.manifest);
  const objects = byKey(yield* inspectObjects(plan, schemas, asDeployed(settings, manifest)));
  // INFORMATION_SCHEMA lists a dynamic table as a base table.
  const plain = catalog.tables.filter((table) => !objects.has(objectKey({ ...table, kind: "dynamic table" })));
  const tables = new Map(plain.map((table) => [objectKey({ ...table, kind: "table" }), table]));
  const feeders = new Map<string, Set<string>>();
  for (const { table, source = "" } of stored.feeders)
    feeders.set(table, (feeders.get(table) ?? new Set()).add(source));

  return {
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
    objects,
    tables: yield* inspectRows(plan, tables, manifest),
  };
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

function tablesQuestion({ database, schemas }: Place): Question<TableRow> {
  const column = jsonRow<ColumnRow>({
    name: sql`c.COLUMN_NAME`,
    place: sql`c.ORDINAL_POSITION`,
    type: sql`c.DATA_TYPE`,
    size: sql`COALESCE(c.CHARACTER_MAXIMUM_LENGTH, c.NUMERIC_PRECISION, c.DATETIME_PRECISION)`,
    scale: sql`c.NUMERIC_SCALE`,
    nullable: sql`c.IS_NULLABLE`,
  });
  const fields = {
    schema: sql`t.TABLE_SCHEMA`,
    name: sql`t.TABLE_NAME`,
    rows: sql`t.ROW_COUNT`,
    columns: sql`ARRAY_AGG(${column})`,
  };
  const ours = list(Object.values(schemas).map(text));
  // Snowflake refuses to read these views whole in a large database, so each has a plain filter of its own.
  const from = sql`
    ${id(database)}.INFORMATION_SCHEMA.TABLES t
    JOIN ${id(database)}.INFORMATION_SCHEMA.COLUMNS c ON c.TABLE_SCHEMA = t.TABLE_SCHEMA AND c.TABLE_NAME = t.TABLE_NAME
    WHERE t.TABLE_TYPE = 'BASE TABLE' AND t.TABLE_SCHEMA IN (${ours}) AND c.TABLE_SCHEMA IN (${ours})
    GROUP BY t.TABLE_SCHEMA, t.TABLE_NAME, t.ROW_COUNT`;
  const otherVaults = sql`
    ${id(database)}.INFORMATION_SCHEMA.TABLES t
    WHERE t.TABLE_TYPE = 'BASE TABLE' AND t.TABLE_NAME IN (${text(MANIFEST)}, ${text(GATE)})
      AND t.TABLE_SCHEMA NOT IN (${ours})`;
  return question<TableRow>("tables", [
    [fields, from],
    [{ ...fields, columns: sql`ARRAY_CONSTRUCT()` }, otherVaults],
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

/** The model may be about to rename the load time's column, so the manifest's name for it counts too. */
function loadTimeColumn(table: TablePlan, columns: readonly LiveColumn[], manifest: Manifest): string | undefined {
  const names = [
    loadedTableOf(table)?.audit.loaded,
    manifest.tables.get(tableEntry(table))?.facts.identity.table[LOAD_TIME],
  ];
  return columns.find(({ name, type }) => names.includes(name) && type && isTimestamp(type))?.name;
}

function* inspectRows(plan: Plan, found: ReadonlyMap<string, TableRow>, manifest: Manifest): Inquiry<Live["tables"]> {
  const columns = new Map([...found].map(([key, table]) => [key, liveColumns(table)]));
  const dated = new Map<string, string | undefined>();
  const counts = plan.tables.flatMap((table) => {
    const key = objectKey(keyOf("table", table));
    const live = columns.get(key);
    if (!live || table.role !== "vault" || table.readOnly) return [];
    const count = (what: string, where: Sql): [Fields<CountRow>, Sql] => [
      { table: text(key), what: text(what), found: sql`COUNT(*)` },
      sql`${objectId(table.name)} WHERE ${where}`,
    ];
    const kinds = new Map(live.map(({ name, type }) => [name, type?.kind]));
    const readable = (where: string): boolean =>
      table.columns.every(({ name, type }) => !where.includes(id(name).toString()) || kinds.get(name) === type.kind);
    dated.set(key, loadTimeColumn(table, live, manifest));
    const rows = found.get(key)?.rows ?? 0;
    return [
      ...table.seeds.filter(({ where }) => readable(where)).map(({ name, where }) => count(name, raw(where))),
      // A table has two sentinels at most, so only a tiny one needs a closer look.
      ...(rows > 0 && rows <= 2 ? [count(LOADED, holdsData(dated.get(key)))] : []),
    ];
  });
  const questions = chunks(counts, COUNTS_PER_QUERY).map((part, index) => question(`rows-${index + 1}`, part));
  const absent = new Map<string, string[]>();
  for (const { table, what, found: count } of yield* allOf(questions)) {
    if (count === 0) absent.set(table, [...(absent.get(table) ?? []), what]);
  }

  const tables = [...found].map(([key, { rows = 0 }]): [string, LiveTable] => {
    const lacks = absent.get(key) ?? [];
    const missingSeeds = lacks.filter((what) => what !== LOADED).sort();
    const loaded = rows > 0 && !lacks.includes(LOADED);
    return [key, { columns: columns.get(key) ?? [], loaded, dated: dated.get(key), missingSeeds }];
  });
  return new Map(tables);
}

function liveColumns({ columns }: TableRow): LiveColumn[] {
  return columns
    .toSorted((a, b) => a.place - b.place)
    .map((column) => ({ name: column.name, type: liveType(column), nullable: column.nullable === "YES" }));
}

function liveType({ type, size, scale }: ColumnRow): DataType | undefined {
  const sized = /^(TEXT|BINARY|NUMBER|TIME)/.test(type) && size !== undefined;
  try {
    return parseDataType(sized ? `${type}(${type === "NUMBER" ? `${size},${scale ?? 0}` : size})` : type);
  } catch (error) {
    if (error instanceof DataTypeError) return undefined;
    throw error;
  }
}
