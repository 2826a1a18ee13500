// The columns of hubs, links, satellites and reference tables.
import { INTEGER, TIMESTAMP_NTZ, VARCHAR, type DataType } from "../syntax/data-types";
import type { ColumnPlan } from "./plan";
import { sql } from "./sql";
import type { Attribute, Column, LoadedTable, Reference, Satellite } from "./vault";

export const SEQUENCE = "DV_SEQUENCE";
export const START_DATE: Column = { name: "DV_START_DATE", type: TIMESTAMP_NTZ };
export const END_DATE: Column = { name: "DV_END_DATE", type: TIMESTAMP_NTZ };
/** Kept in an effectivity satellite, since its link may be missing or point at `INVALID`. */
export const DRIVING_KEY = "DV_DRIVING_KEY";
export const APPLIED_END = "DV_APPLIED_TIMESTAMP_END";

export const BEGINNING_OF_TIME = sql`'1900-01-01'::TIMESTAMP_NTZ`;
export const END_OF_TIME = sql`'9999-12-31'::TIMESTAMP_NTZ`;

/** A table that holds versions of attributes. */
export type Versioned = Satellite | Reference;

/** A reference table has none: its key is the code itself. */
export function hasHashKey<Table extends LoadedTable>(table: Table): table is Exclude<Table, Reference> {
  return "hashKey" in table;
}

/** Whether its rows bear a driving key, under which one link can take the place of another. */
export function hasPartners(table: Versioned): boolean {
  return isDrivenByRoles(table) && table.partners !== "many";
}

/** Whether its driving key is some of its link's roles, and not the link's own key. */
export function isDrivenByRoles(table: Versioned): boolean {
  if (!hasHashKey(table) || table.drivingKey.length === 0) return false;
  return table.drivingKey.length < table.parent.table.kind.parents(table.parent.table).length;
}

/** Whether it is a tracking satellite that several sources or satellites may share, as in both dbt packages. */
export function isTracker(table: LoadedTable): table is Satellite & Required<Pick<Satellite, "otherTracks">> {
  return "otherTracks" in table && table.otherTracks !== undefined;
}

export function tracksOf(satellite: Satellite): Satellite[] {
  return [satellite, ...(satellite.otherTracks ?? [])];
}

function trackColumns(table: Versioned): string[] {
  return isTracker(table) ? (table.layout?.constants ?? []).map(([name]) => name) : [];
}

export function appliedColumn({ audit }: LoadedTable): string {
  return audit.applied ?? audit.loaded;
}

/** The source's `extractedAt`, where it takes the place of the applied time: a full extract dates presence. */
export function extractTime({ kind, source }: Pick<Versioned, "kind" | "source">): Column | undefined {
  return kind.recordsPresence && source.extract === "full" ? source.extractedAt : undefined;
}

/** The source's `extractedAt`, where it says which of the rows for one key and instant wins. */
export function deliveryOrder(table: Versioned): Column | undefined {
  return table.source.orderBy || extractTime(table) ? undefined : table.source.extractedAt;
}

/** The type of `DV_SEQUENCE`, where the table has it. */
export function sequenceType(table: Versioned): DataType | undefined {
  return isChained(table) ? INTEGER : table.source.orderBy?.type;
}

/** Whether a chain of tasks loads the table, each storing its place as the sequence. */
export function isChained({ source: { origin } }: Versioned): boolean {
  return origin.kind === "query" && origin.waitFor === "any";
}

/** The attributes that go into the hashdiff, which for a dependent child include its child keys. */
export function hashedAttributes(table: Versioned): readonly Attribute[] {
  return [...table.childKeys, ...table.attributes];
}

/** What a version says: the model's attributes, or the columns that the satellite's kind brings. */
export function payloadColumns(table: Versioned): readonly Column[] {
  return [...table.kind.ownColumns, ...hashedAttributes(table)];
}

/** The columns that say whose version a row is. */
export function versionKey(table: Versioned): string[] {
  return [...ownKey(table), ...names(table.childKeys), ...trackColumns(table)];
}

/** The same without child keys. */
export function ownKey(table: Versioned): string[] {
  return hasHashKey(table) ? [table.hashKey] : names(table.keys);
}

/** The source's columns that say whose version a row is, without child keys. */
export function sourceKey(table: Versioned): readonly Column[] {
  return hasHashKey(table) ? table.parent.table.kind.keyColumns(table.parent.key) : table.keys.map(({ from }) => from);
}

export function names(columns: readonly Column[]): string[] {
  return columns.map(({ name }) => name);
}

export function tableColumns(table: LoadedTable, hashType: DataType): ColumnPlan[] {
  return [...table.kind.columns(table, hashType), ...auditColumns(table)];
}

export const requiredColumn = (name: string, type: DataType): ColumnPlan => ({ name, type, required: true });
export const optionalColumn = (name: string, type: DataType): ColumnPlan => ({ name, type, required: false });

/** The hashdiff, and what follows it. */
export function versionColumns(table: Versioned, hashType: DataType): ColumnPlan[] {
  const sequence = sequenceType(table);
  return [
    requiredColumn(table.hashdiff, hashType),
    ...trackColumns(table).map((name) => optionalColumn(name, VARCHAR)),
    ...table.kind.ownColumns.map(({ name, type }) => optionalColumn(name, type)),
    ...hashedAttributes(table).map((attribute) => attributeColumn(table, attribute)),
    ...(table.drivingKey.length > 0 ? [optionalColumn(DRIVING_KEY, hashType)] : []),
    ...(sequence ? [{ ...optionalColumn(SEQUENCE, sequence), cause: `sources.${table.source.label}.orderBy` }] : []),
  ];
}

export function attributeColumn(
  table: Versioned,
  { name, type, description, renamedFrom, from }: Attribute,
): ColumnPlan {
  const cause = `${table.source.label}.${from.name.toLowerCase()} -> ${table.type}s.${table.label}.${name.toLowerCase()}`;
  return { name, type, description: description ?? from.description, required: false, renamedFrom, cause };
}

function auditColumns({ audit }: LoadedTable): ColumnPlan[] {
  const ifKept = (name: string | undefined, make: typeof optionalColumn, type: DataType): ColumnPlan[] =>
    name === undefined ? [] : [make(name, type)];
  return [
    ...ifKept(audit.collisionCode, optionalColumn, VARCHAR),
    ...ifKept(audit.lastSeen, optionalColumn, TIMESTAMP_NTZ),
    ...[audit.tenant, audit.task, audit.ticket, audit.user].flatMap((name) => ifKept(name, optionalColumn, VARCHAR)),
    requiredColumn(audit.recordSource, VARCHAR),
    ...ifKept(audit.applied, requiredColumn, TIMESTAMP_NTZ),
    requiredColumn(audit.loaded, TIMESTAMP_NTZ),
  ];
}
