// Compares the vault's tables with those that another tool loads from the same sources.
import { Context } from "../compiler/context";
import { sourcesOf, tablesByName } from "../compiler/graph/dependencies";
import { convert } from "../compiler/hashing/value-text";
import { appliedColumn, extractTime, hasHashKey, SEQUENCE, versionKey } from "../compiler/layout";
import { storedParts, tableLabel } from "../compiler/model/identifiers";
import { type FoundColumn, readableType } from "../compiler/model/layouts";
import { inVault } from "../compiler/names";
import type { Plan } from "../compiler/plan";
import { id, list, objectId, raw, sql, type Sql, where } from "../compiler/sql";
import type { LoadedTable, ObjectName } from "../compiler/vault";
import { type Cell, type Connection, records } from "../syntax/connection";
import { quoteName } from "../syntax/quoting";
import { isTimestamp, TIMESTAMP_NTZ, VARCHAR, type DataType } from "../syntax/data-types";
import { OperationError, UsageError } from "./errors";
import { listNames } from "./format";
import { lookUp } from "./lookup";
import { QUIET, type Reporter } from "./reporter";
import { describeTable } from "./sources/describe";
import { loadedTables } from "./vault-parts";

const MOST_EXAMPLES = 6;

export interface CompareOptions {
  /** The other tables' place, as DATABASE.SCHEMA. */
  readonly with: string;
  /** Compares only the tables of these names. */
  readonly tables?: readonly string[];
  readonly reporter?: Reporter;
}

export interface TableComparison {
  readonly table: string;
  /** How many rows the other side lacks. */
  readonly onlyHere: number;
  readonly onlyThere: number;
  /** In the order of their keys. */
  readonly examples: readonly {
    readonly side: "here" | "there";
    readonly key: string;
    readonly row: Readonly<Record<string, Cell>>;
  }[];
  /** The columns that say when and by whom a row was loaded, which are not compared. */
  readonly ignored: readonly string[];
  /** Tables or columns that one side lacks. */
  readonly problems: readonly string[];
}

export interface Comparison {
  readonly tables: readonly TableComparison[];
  readonly differing: number;
  /** The other schema's tables that the model lacks. */
  readonly unmodelled: readonly string[];
}

/** Load times are left out, but not the order in which a key's versions were loaded. So are ghosts and sentinels. */
export async function compareVault(
  connection: Connection,
  { vault }: Plan,
  options: CompareOptions,
): Promise<Comparison> {
  const { settings } = vault;
  const [database, schema, tooMany] = storedParts(options.with);
  if (database === undefined || schema === undefined || tooMany) {
    throw new UsageError(`--with takes DATABASE.SCHEMA, not "${options.with}".`);
  }
  if (database === settings.database && schema === settings.schemas.vault) {
    throw new UsageError(`${database}.${schema} is the vault's own schema. Name the one that the other tool loads.`);
  }
  const all = loadedTables(vault);
  const chosen = new Set(options.tables?.map((name) => lookUp("table", name, all, ({ table }) => [table])) ?? all);
  const context = new Context(vault);
  const tables: TableComparison[] = [];
  let namesakes = 0;
  for (const table of chosen) {
    (options.reporter ?? QUIET).activity(`Comparing ${table.table}`);
    const here = await sideOf(connection, inVault(settings, table.table));
    const there = await sideOf(connection, { database, schema, name: table.table });
    if (there.columns) namesakes++;
    tables.push(await compareTable(connection, context, table, here, there));
  }
  if (namesakes === 0) {
    const names = listNames(
      [...chosen].map(({ table }) => table),
      3,
    );
    throw new OperationError(`${database}.${schema} has none of the tables (${names}), or this role cannot see them.`);
  }
  const listed = options.tables
    ? []
    : records(await connection.execute(`SHOW TERSE TABLES IN SCHEMA ${quoteName(database, schema)}`));
  const modelled = tablesByName(vault);
  const unmodelled = listed.flatMap(({ name }) => (name && !modelled.has(name) ? name : []));
  return { tables, differing: tables.filter(differs).length, unmodelled };
}

export function differs({ onlyHere, onlyThere, problems }: TableComparison): boolean {
  return onlyHere + onlyThere + problems.length > 0;
}

interface Side {
  readonly name: ObjectName;
  readonly columns?: ReadonlyMap<string, DataType | undefined>;
}

async function sideOf(connection: Connection, name: ObjectName): Promise<Side> {
  const typed = ({ name, type }: FoundColumn) => [name, readableType(type)] as const;
  const found = await describeTable(connection, name);
  return { name, columns: found ? new Map(found.map(typed)) : undefined };
}

async function compareTable(
  connection: Connection,
  context: Context,
  table: LoadedTable,
  here: Side,
  there: Side,
): Promise<TableComparison> {
  const sides = [here, there];
  const ignored = [...new Set(aboutLoads(table))].flatMap((name) =>
    name && sides.some(({ columns }) => columns?.has(name)) ? name : [],
  );
  const nothing = { table: table.table, onlyHere: 0, onlyThere: 0, examples: [], ignored };
  const absent = sides.filter(({ columns }) => !columns);
  if (absent.length > 0)
    return { ...nothing, problems: absent.map(({ name }) => `${tableLabel(name)} does not exist.`) };

  const names = [...new Set(sides.flatMap(({ columns }) => [...(columns?.keys() ?? [])]))].filter(
    (name) => !ignored.includes(name),
  );
  const problems = sides.flatMap(({ name: object, columns }) => {
    const lacking = names.filter((name) => !columns?.has(name));
    return lacking.length > 0 ? `${tableLabel(object)} has no ${listNames(lacking)}.` : [];
  });
  const shared = names.filter((name) => sides.every(({ columns }) => columns?.has(name)));
  const key = "source" in table ? versionKey(table) : [table.hashKey];
  const keyless = key.filter((name) => !names.includes(name));
  if (keyless.length > 0) problems.push(`Neither table has ${listNames(keyless)}.`);
  if (!key.every((name) => shared.includes(name))) return { ...nothing, problems };

  const compared = [...key, ...shared.filter((name) => !key.includes(name))];
  const aliases = [...compared.map((_, index) => raw(`c${index}`)), sql`place`];
  const rowsOf = (side: Side, sign: number): Sql => {
    const values = compared.map((name, index) => sql`${comparable(name, side, sides)} AS ${aliases[index]}`);
    return sql`
      SELECT ${list([...values, sql`${placeIn(table, side, compared)} AS place`, sql`${sign} AS side`])}
      FROM ${objectId(side.name)}
      ${where(isReal(context, table, side))}`;
  };
  const { rows } = await connection.execute(
    String(sql`
      SELECT SUM(GREATEST(surplus, 0)) OVER (), SUM(GREATEST(-surplus, 0)) OVER (), surplus, ${list(aliases)}
      FROM (
        SELECT ${list(aliases)}, SUM(side) AS surplus
        FROM (
          ${rowsOf(here, 1)}
          UNION ALL
          ${rowsOf(there, -1)}
        )
        GROUP BY ${list(aliases)} HAVING SUM(side) <> 0
      )
      ORDER BY ${list(aliases.slice(0, key.length))}, place, surplus DESC
      LIMIT ${MOST_EXAMPLES}`),
  );
  const examples = rows.map(([, , surplus, ...values]) => ({
    side: Number(surplus) > 0 ? ("here" as const) : ("there" as const),
    key: values.slice(0, key.length).join(", "),
    row: Object.fromEntries(compared.map((name, index) => [name, values[index] ?? null])),
  }));
  const [onlyHere = 0, onlyThere = 0] = rows[0]?.slice(0, 2).map(Number) ?? [];
  return { table: table.table, onlyHere, onlyThere, examples, ignored, problems };
}

/** The columns that say when and by whom a row was loaded. Each tool hashes a multi-active set in its own way, too. */
function aboutLoads(table: LoadedTable): (string | undefined)[] {
  const { loaded, applied, task, ticket, user, lastSeen } = table.audit;
  const isDated = ("source" in table && extractTime(table)) || sourcesOf(table).every(({ appliedAt }) => appliedAt);
  const ownHash =
    "source" in table && !table.hashedColumns && (table.kind.storesSets || (!table.kind.hasAttributes && !isDated))
      ? table.hashdiff
      : undefined;
  return [loaded, isDated ? undefined : applied, task, ticket, user, lastSeen, SEQUENCE, ownHash];
}

/** In one type on both sides: times in UTC, and unlike types as text. */
function comparable(name: string, side: Side, sides: readonly Side[]): Sql {
  const [type, types] = [side.columns?.get(name), sides.map(({ columns }) => columns?.get(name))];
  if (!type) return sql`TO_VARCHAR(${id(name)})`;
  if (types.every((each) => each?.kind === type.kind)) return id(name);
  const areTimes = types.every((each) => each && (isTimestamp(each) || each.kind === "DATE"));
  return convert({ sql: id(name), type }, areTimes ? TIMESTAMP_NTZ : VARCHAR);
}

/** A version's place among those of its key and applied time, in the order of their loads. */
function placeIn(table: LoadedTable, { columns }: Side, compared: readonly string[]): Sql {
  const { applied, loaded } = table.audit;
  if (!("source" in table) || table.layout?.isLoadTimeAdded || !columns?.has(loaded)) return sql`0`;
  const instant = [...versionKey(table), ...compared.filter((name) => name === applied)];
  return sql`DENSE_RANK() OVER (PARTITION BY ${list(instant.map(id))} ORDER BY ${id(loaded)})`;
}

function isReal({ hashing }: Context, table: LoadedTable, { columns }: Side): Sql | undefined {
  if (!hasHashKey(table)) return undefined;
  const isStoredAlike = columns?.get(table.hashKey)?.kind === hashing.type.kind;
  if (!isStoredAlike) return undefined;
  const hasRealKey = sql`COALESCE(${hashing.isReal(id(table.hashKey))}, TRUE)`;
  const { loaded, recordSource } = table.audit;
  const time = table.layout?.isLoadTimeAdded ? appliedColumn(table) : loaded;
  if (!("source" in table) || !columns.has(time) || !columns.has(recordSource)) return hasRealKey;
  // datavault4dbt stores a row whose key is null under the ghost's key, and that is no ghost.
  const isDelivered = sql`YEAR(${id(time)}) BETWEEN 1901 AND 8887 AND ${id(recordSource)} NOT IN ('SYSTEM', 'ERROR')`;
  return sql`(${hasRealKey} OR ${isDelivered})`;
}
