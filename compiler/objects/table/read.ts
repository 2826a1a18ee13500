// The vault's tables as they are in the account: their columns, and whether they hold rows and seeds.
import { DataTypeError, isTimestamp, parseDataType, type DataType } from "../../../syntax/data-types";
import { chunks } from "../../deployment/blocks";
import { GATE } from "../../deployment/gate";
import { LOAD_TIME, loadedTableOf } from "../../deployment/identity";
import type { Live, LiveColumn, LiveTable } from "../../deployment/live";
import { keyOf, MANIFEST, objectKey, tableEntry, type Manifest, type Place } from "../../deployment/manifest";
import { allOf, jsonRow, question, type Fields, type Inquiry, type Question } from "../../deployment/probes";
import type { Plan, TablePlan } from "../../plan";
import { id, list, objectId, raw, sql, text, type Sql } from "../../sql";
import { holdsData } from "./ddl";

interface ColumnRow {
  name: string;
  place: number;
  type: string;
  size?: number;
  scale?: number;
  nullable: string;
}

export interface TableRow {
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

export function tablesQuestion({ database, schemas }: Place): Question<TableRow> {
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

/** The model may be about to rename the load time's column, so the manifest's name for it counts too. */
function loadTimeColumn(table: TablePlan, columns: readonly LiveColumn[], manifest: Manifest): string | undefined {
  const names = [
    loadedTableOf(table)?.audit.loaded,
    manifest.tables.get(tableEntry(table))?.facts.identity.table[LOAD_TIME],
  ];
  return columns.find(({ name, type }) => names.includes(name) && type && (isTimestamp(type) || type.kind === "DATE"))
    ?.name;
}

export function* inspectRows(
  plan: Plan,
  found: ReadonlyMap<string, TableRow>,
  manifest: Manifest,
): Inquiry<Live["tables"]> {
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
