// The columns of hubs, links, satellites and reference tables.
import { INTEGER, TIMESTAMP_NTZ, VARCHAR, type DataType } from "../syntax/data-types";
import type { ColumnPlan } from "./plan";
import { sql } from "./sql";
import type { Attribute, Column, LoadedTable, Reference, Satellite, SatelliteKind } from "./vault";

export const SEQUENCE = "DV_SEQUENCE";
export const STATUS: Column = { name: "DV_STATUS", type: { kind: "VARCHAR", length: 1 } };
export const START_DATE: Column = { name: "DV_START_DATE", type: TIMESTAMP_NTZ };
export const END_DATE: Column = { name: "DV_END_DATE", type: TIMESTAMP_NTZ };
/** Kept in an effectivity satellite, since its link may be missing or point at `INVALID`. */
export const DRIVING_KEY = "DV_DRIVING_KEY";
export const APPLIED_END = "DV_APPLIED_TIMESTAMP_END";

export const BEGINNING_OF_TIME = sql`'1900-01-01'::TIMESTAMP_NTZ`;
export const END_OF_TIME = sql`'9999-12-31'::TIMESTAMP_NTZ`;

/** A table that holds versions of attributes. */
export type Versioned = Satellite | Reference;

/** A reference table keeps its versions as a standard satellite does. */
export function kindOf(table: Versioned): SatelliteKind {
  return table.type === "satellite" ? table.kind : "standard";
}

export function appliedColumn({ audit }: LoadedTable): string {
  return audit.applied ?? audit.loaded;
}

type TableKind = LoadedTable | Pick<Satellite, "type" | "kind" | "source">;

/** Whether the table says which keys are there, and not what they are like. */
export function recordsPresence(table: TableKind): boolean {
  return table.type === "satellite" && (table.kind === "status" || table.kind === "effectivity");
}

/** Whether it is an effectivity satellite in which one link can take the place of another. */
export function hasPartners(table: Versioned): boolean {
  if (table.type !== "satellite" || table.kind !== "effectivity" || table.parent.type !== "link") return false;
  return table.drivingKey.length < table.parent.table.roles.length;
}

/** The source's `extractedAt`, where it takes the place of the applied time: a full extract dates presence. */
export function extractTime(table: TableKind): Column | undefined {
  if (table.type !== "satellite" || !recordsPresence(table)) return undefined;
  return table.source.extract === "full" ? table.source.extractedAt : undefined;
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
  return table.type === "satellite" ? [...table.childKeys, ...table.attributes] : table.attributes;
}

/** What a version says: the model's attributes, or the columns that the satellite's kind brings. */
export function payloadColumns(table: Versioned): readonly Column[] {
  if (kindOf(table) === "status") return [STATUS];
  if (kindOf(table) === "effectivity") return [START_DATE, END_DATE];
  return hashedAttributes(table);
}

/** The columns that say whose version a row is. */
export function versionKey(table: Versioned): string[] {
  return table.type === "reference" ? names(table.keys) : [table.hashKey, ...names(table.childKeys)];
}

export function names(columns: readonly Column[]): string[] {
  return columns.map(({ name }) => name);
}

export function tableColumns(table: LoadedTable, hashType: DataType): ColumnPlan[] {
  return [...ownColumns(table, hashType), ...auditColumns(table)];
}

const required = (name: string, type: DataType): ColumnPlan => ({ name, type, required: true });
const optional = (name: string, type: DataType): ColumnPlan => ({ name, type, required: false });

function ownColumns(table: LoadedTable, hashType: DataType): ColumnPlan[] {
  const hash = (name: string): ColumnPlan => required(name, hashType);
  const keyPart = (name: string): ColumnPlan => optional(name, VARCHAR);
  switch (table.type) {
    case "hub":
      return [hash(table.hashKey), ...table.keys.map(keyPart)];
    case "link":
      return [hash(table.hashKey), ...table.roles.map((role) => hash(role.hashKey)), ...table.childKeys.map(keyPart)];
    case "satellite":
      return [hash(table.hashKey), hash(table.hashdiff), ...versionColumns(table, hashType)];
    case "reference":
      return [...table.keys.map((key) => mapped(table, key)), hash(table.hashdiff), ...versionColumns(table, hashType)];
  }
}

function versionColumns(table: Versioned, hashType: DataType): ColumnPlan[] {
  const sequence = sequenceType(table);
  const isEffectivity = kindOf(table) === "effectivity";
  return [
    ...payloadColumns(table).map((column) =>
      isAttribute(column) ? mapped(table, column) : optional(column.name, column.type),
    ),
    ...(isEffectivity ? [optional(DRIVING_KEY, hashType)] : []),
    ...(sequence ? [{ ...optional(SEQUENCE, sequence), cause: `sources.${table.source.label}.orderBy` }] : []),
  ];
}

function isAttribute(column: Column): column is Attribute {
  return "from" in column;
}

function mapped(table: Versioned, { name, type, description, renamedFrom, from }: Attribute): ColumnPlan {
  const cause = `${table.source.label}.${from.name.toLowerCase()} -> ${table.type}s.${table.label}.${name.toLowerCase()}`;
  return { name, type, description: description ?? from.description, required: false, renamedFrom, cause };
}

function auditColumns({ audit }: LoadedTable): ColumnPlan[] {
  const ifKept = (name: string | undefined, make: typeof optional, type: DataType): ColumnPlan[] =>
    name === undefined ? [] : [make(name, type)];
  return [
    ...ifKept(audit.collisionCode, optional, VARCHAR),
    ...ifKept(audit.lastSeen, optional, TIMESTAMP_NTZ),
    ...[audit.tenant, audit.task, audit.ticket, audit.user].flatMap((name) => ifKept(name, optional, VARCHAR)),
    required(audit.recordSource, VARCHAR),
    ...ifKept(audit.applied, required, TIMESTAMP_NTZ),
    required(audit.loaded, TIMESTAMP_NTZ),
  ];
}
