// What the names of tables and columns give away.
import { isInstant } from "../../compiler/model/types";
import { type FoundColumn, type FoundTable, label } from "./tables";

const KEY_NAME =
  /^(.*?)(?:(?:^|_)(?:id|no|nr|num|number|nummer|key|code|sk)|(?<=..)(?:key|number|nummer|code)|(?<=...)(?<!pa|val|l?iqu)id)$/;
const CHANGE_TIME = /(^|_)(updated?|changed?|modified|applied|snapshot|as_of|valid_from|effective_from)(_|$)/;
const DELIVERY_TIME =
  /(^|_)(extracted|loaded|ingested|ldts)(_|$)|^((dv|dw|dwh|etl|src)_)?(load|extract|extraction|ingestion|export)_?(date|dt|dts|ts|time|datetime|timestamp)$|^(fivetran_synced|exported_at|airbyte_emitted_at)$/;
const DELIVERY_LABEL =
  /^((dv|dw|dwh|etl|src)_)?(record_?source|rec_src|rsrc|source_file(_?name)?|hash_?diff|load_id)$|^(etl|airbyte|sdc)_/;

export function singular(name: string): string {
  return name
    .replace(/ies$/, "y")
    .replace(/(ss|x|ch|sh)es$/, "$1")
    .replace(/([^sui])s$/, "$1");
}

const squeezed = (name: string): string => name.replaceAll("_", "");

const prefixes = new WeakMap<FoundTable, string>();

function sharedPrefix({ columns }: FoundTable): string {
  const names = columns.filter((column) => !describesDelivery(column)).map(({ name }) => label(name));
  const prefix = /^\p{L}{1,3}_/u.exec(names[0] ?? "")?.[0] ?? "";
  return names.length > 1 && names.every((name) => name.startsWith(prefix)) ? prefix : "";
}

/** A column's name without the abbreviation that all of its table's start with, as `o_` in `O_CUSTKEY`. */
export function stemOf(table: FoundTable, column: string): string {
  const prefix = prefixes.get(table) ?? sharedPrefix(table);
  prefixes.set(table, prefix);
  return label(column).slice(prefix.length);
}

/** What a column's name says that it identifies: `customer` for `CustomerID`, and the empty text for `id`. */
export function subjectOf(table: FoundTable, column: string): string | undefined {
  return KEY_NAME.exec(stemOf(table, column))?.[1];
}

export function isCalled({ name }: FoundTable, subject: string | undefined): boolean {
  return subject !== undefined && [name, singular(name)].map(squeezed).includes(squeezed(subject));
}

/** The table that a subject most likely means: `customers` for `cust`, or `raw_orders` for `order`. */
export function tableMeant(subject: string | undefined, tables: readonly FoundTable[]): FoundTable | undefined {
  if (!subject) return undefined;
  const mentions = ({ name }: FoundTable): boolean =>
    (subject.length > 2 && name.startsWith(subject)) ||
    `_${name.split("_").map(singular).join("_")}_`.includes(`_${subject}_`);
  const shortestFirst = tables.filter(mentions).sort((a, b) => a.name.length - b.name.length);
  return tables.find((table) => isCalled(table, subject)) ?? shortestFirst[0];
}

export function isSameName(table: FoundTable, column: string, other: FoundTable, target: string): boolean {
  return subjectOf(other, target) !== "" && squeezed(stemOf(table, column)) === squeezed(stemOf(other, target));
}

/** Such a column differs in each delivery of the same row. */
export function describesDelivery({ name }: FoundColumn): boolean {
  return DELIVERY_TIME.test(label(name)) || DELIVERY_LABEL.test(label(name));
}

/** The columns that could be part of a key. */
export function keyColumns({ columns }: FoundTable): FoundColumn[] {
  const isWhole = ({ type }: FoundColumn): boolean => type.kind === "NUMBER" && type.scale === 0;
  return columns.filter((column) => (column.type.kind === "VARCHAR" || isWhole(column)) && !describesDelivery(column));
}

/** When a row changed, or else when it was delivered. */
export function appliedAt({ columns }: FoundTable): string | undefined {
  const times = columns.filter(({ type, hasNulls }) => isInstant(type) && !hasNulls).map(({ name }) => name);
  return times.find((name) => CHANGE_TIME.test(label(name))) ?? times.find((name) => DELIVERY_TIME.test(label(name)));
}
