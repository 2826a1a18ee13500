// Between a table as another tool laid it out and the vault's own layout, which is all that other SQL knows.
import { BOOLEAN, TIMESTAMP_NTZ, VARCHAR, isZoned, type DataType } from "../../syntax/data-types";
import type { Hashing, NamedValue } from "../hashing";
import { inUtc, valueText } from "../hashing/value-text";
import {
  DRIVING_KEY,
  END_DATE,
  END_OF_TIME,
  START_DATE,
  appliedColumn,
  hasPartners,
  optionalColumn,
  payloadColumns,
  tableColumns,
  type Versioned,
} from "../layout";
import { modelName } from "../model/derive";
import type { ColumnPlan } from "../plan";
import { id, join, list, sql, text, typeName, type Sql } from "../sql";
import type { Column, LoadedTable, Satellite } from "../vault";
import { isAppliedAtLoad } from "./model";

type Assignment = readonly [column: string, value: Sql];

/** The columns that the table really has. */
export function storedColumns(table: LoadedTable, hashType: DataType): ColumnPlan[] {
  const own = tableColumns(table, hashType);
  const { layout, audit } = table;
  if (!layout) return own;
  const stored = own.flatMap((column): ColumnPlan | [] => {
    if (isOmitted(table, column.name)) return [];
    const date = periodDate(table, column.name);
    if (date) return optionalColumn(date.name, date.type);
    if (column.name === statusColumn(table)) return optionalColumn(layout.activeFlag ?? "", BOOLEAN);
    if (column.name === audit.loaded && layout.isLoadTimeAdded)
      return table.readOnly ? [] : { ...column, required: false };
    return { ...column, type: timeType(table, column.name) ?? column.type };
  });
  const constants = layout.constants.filter(([name]) => !own.some((column) => column.name === name));
  return [
    ...stored,
    ...(layout.period?.roles ?? []).map(({ column }) => optionalColumn(column, hashType)),
    ...constants.map(([name]) => optionalColumn(name, VARCHAR)),
  ];
}

/** A row in the vault's own layout, as the table stores it. */
export function storedRow(table: LoadedTable, row: readonly Assignment[]): Assignment[] {
  const { layout } = table;
  if (!layout) return [...row];
  const stored = row.flatMap(([name, value]): Assignment[] => {
    if (isOmitted(table, name)) return [];
    if (name === statusColumn(table)) return [[layout.activeFlag ?? "", sql`${value} = 'I'`]];
    const date = periodDate(table, name);
    if (date) return [[date.name, fromUtc(value, date.type)]];
    const type = timeType(table, name);
    return [[name, type ? fromUtc(value, type) : value]];
  });
  const constants = layout.constants.filter(([name]) => !row.some(([column]) => column === name));
  return [...stored, ...constants.map(([name, value]): Assignment => [name, text(value)])];
}

export interface ReadOptions {
  /** Columns that the model has dropped. */
  readonly retired?: readonly Column[];
  /** Columns that the next deployment adds. */
  readonly lacking?: readonly string[];
  /** In a loader. */
  readonly today?: Today;
}

/** A loader knows the rows that it has written by their load time, so those that bear only today's date get one. */
export interface Today {
  readonly now: Sql;
  readonly shownAs: Sql;
}

/** What to select from, to see the table `stored` in the vault's own layout. */
export function inOwnLayout(table: LoadedTable, stored: Sql, hashing: Hashing, options: ReadOptions = {}): Sql {
  if (!table.layout) return stored;
  const columns = [...tableColumns(table, hashing.type), ...(options.retired ?? [])];
  const values = columns.flatMap((column) => {
    if ("hashdiff" in table && column.name === table.hashdiff && table.layout?.lacksHashdiff) return [];
    const value = ("parent" in table && periodValue(table, column.name, hashing)) || readValue(table, column, options);
    return value ? sql`${value} AS ${id(column.name)}` : id(column.name);
  });
  const rows = sql`
    (SELECT ${list(values)}
    FROM ${stored})`;
  if (!("source" in table) || !table.layout.lacksHashdiff) return rows;
  const shown = columns.map(({ name }) =>
    name === table.hashdiff ? sql`${hashdiffOf(table, hashing)} AS ${id(name)}` : id(name),
  );
  return sql`
    (SELECT ${join(shown, ", ")}
    FROM ${rows})`;
}

/** The hashdiff that a row in the vault's own layout gets from its values. */
export function hashdiffOf(table: Versioned, hashing: Hashing): Sql {
  const { hasAttributes, ownColumns } = table.kind;
  return hashing.hashdiff(
    hasAttributes || ownColumns.length > 0
      ? payloadColumns(table).map(({ name, type }) => ({ name, type, sql: id(name) }))
      : [{ name: "DV_APPLIED_TIMESTAMP", type: TIMESTAMP_NTZ, sql: id(appliedColumn(table)) }],
  );
}

export function chosenHashdiff({ layout }: Versioned, hashing: Hashing, values: readonly NamedValue[]): Sql {
  if (layout?.hashesAsKey) return hashing.keyOver(values);
  return hashing.hashdiff(values.map((value) => ({ ...value, name: modelName(value) })));
}

function periodValue(table: Satellite, name: string, hashing: Hashing): Sql | undefined {
  const period = table.layout?.period;
  if (!period) return undefined;
  const isReal = hashing.isReal(id(table.hashKey));
  if (name === DRIVING_KEY) {
    const driving = table.drivingKey.flatMap((role) => period.roles.find((each) => each.role === role.name) ?? []);
    const [first, ...more] = hasPartners(table) ? driving.map(({ column }) => id(column)) : [id(table.hashKey)];
    return first && sql`IFF(${isReal}, ${more.length === 0 ? first : hashing.combined([first, ...more])}, NULL)`;
  }
  const date = periodDate(table, name);
  const time = date && inUtc({ sql: id(date.name), type: date.type });
  if (name !== END_DATE.name) return time;
  return sql`IFF(${isReal} AND COALESCE(YEAR(${id(period.end.name)}), 9999) = 9999, ${END_OF_TIME}, ${time})`;
}

function periodDate({ layout }: LoadedTable, name: string): Column | undefined {
  return name === START_DATE.name ? layout?.period?.start : name === END_DATE.name ? layout?.period?.end : undefined;
}

/** Undefined where the column is read as it is. */
function readValue(table: LoadedTable, { name, type }: Column, options: ReadOptions): Sql | undefined {
  const { layout, audit } = table;
  const isLacking = options.lacking?.includes(name);
  if (name === audit.loaded && layout?.isLoadTimeAdded) {
    const applied = inUtc({ sql: id(appliedColumn(table)), type: layout.appliedType ?? TIMESTAMP_NTZ });
    return isLacking || table.readOnly ? applied : sql`COALESCE(${id(name)}, ${applied})`;
  }
  if (isLacking) return sql`NULL::${typeName(type)}`;
  if (name === statusColumn(table)) return sql`IFF(${id(layout?.activeFlag ?? "")}, 'I', 'D')`;
  const stored = timeType(table, name);
  if (!stored) return undefined;
  const time = inUtc({ sql: id(name), type: stored });
  const { today } = options;
  const isLoadDay = stored.kind === "DATE" && (name === audit.loaded || isAppliedAtLoad(table));
  if (!today || !isLoadDay) return time;
  // A day's rows are its last word on an instant: what was only seen that day came before them, or repeats them.
  const earlier = name === appliedColumn(table) ? time : sql`DATEADD(MILLISECOND, 86399999, ${time})`;
  return sql`IFF(${id(name)} = ${today.now}::DATE, ${today.shownAs}, ${earlier})`;
}

/** The session's zone must not come into it. */
function fromUtc(time: Sql, type: DataType): Sql {
  if (!isZoned(type)) return sql`CAST(${time} AS ${typeName(type)})`;
  const written = valueText({ sql: time, type: TIMESTAMP_NTZ });
  return sql`TO_TIMESTAMP_TZ(${written} || ' +00:00', 'YYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM')::${typeName(type)}`;
}

function timeType({ layout, audit }: LoadedTable, name: string): DataType | undefined {
  return name === audit.loaded ? layout?.loadedType : name === audit.applied ? layout?.appliedType : undefined;
}

function isOmitted(table: LoadedTable, name: string): boolean {
  if (name === DRIVING_KEY) return table.layout?.period !== undefined;
  return "hashdiff" in table && name === table.hashdiff && table.layout?.lacksHashdiff === true;
}

function statusColumn(table: LoadedTable): string | undefined {
  return "source" in table && table.layout?.activeFlag !== undefined ? table.kind.ownColumns[0]?.name : undefined;
}
