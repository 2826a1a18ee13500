import type { Cell, Result } from "../../syntax/connection";
import { type DataType, isSemiStructured } from "../../syntax/data-types";
import { escapeControls } from "./text";

/** JSON text that is written as it is, since a JavaScript number would round it. */
class RawJson {
  constructor(readonly text: string) {}
}

/** Like `JSON.stringify` with an indent of two, but it knows `RawJson`, `bigint` and `Map`. */
export function formatJson(value: unknown): string {
  return escapeControls(write(value, ""));
}

function write(value: unknown, margin: string): string {
  if (value instanceof RawJson) return value.text;
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null || "toJSON" in value) return JSON.stringify(value) ?? "null";
  const inner = `${margin}  `;
  const enclose = (open: string, items: readonly string[], close: string): string =>
    items.length === 0 ? open + close : `${open}\n${inner}${items.join(`,\n${inner}`)}\n${margin}${close}`;
  if (Array.isArray(value)) {
    const items = value.map((item) => write(item, inner));
    return enclose("[", items, "]");
  }
  const entries: [unknown, unknown][] = value instanceof Map ? [...value] : Object.entries(value);
  const members = entries
    .filter(([, member]) => member !== undefined)
    .map(([key, member]) => `${JSON.stringify(String(key))}: ${write(member, inner)}`);
  return enclose("{", members, "}");
}

const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

/** A number that a reader's double would round is written as a string, so that no reader loses a digit unawares. */
export function jsonValue(cell: Cell, type: DataType): unknown {
  if (cell === null) return null;
  if (type.kind === "BOOLEAN") return cell === "true";
  if (type.kind === "FLOAT") return JSON_NUMBER.test(cell) ? new RawJson(cell) : cell;
  if (type.kind === "NUMBER") return JSON_NUMBER.test(cell) && fitsDouble(cell) ? new RawJson(cell) : cell;
  return isSemiStructured(type) && isJson(cell) ? new RawJson(cell) : cell;
}

function fitsDouble(decimal: string): boolean {
  if (!decimal.includes(".")) return Number.isSafeInteger(Number(decimal));
  return decimal.replace(/0+$/, "").replace(/\D/g, "").replace(/^0+/, "").length <= 15;
}

/** Undefined for text that is no JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Snowflake writes `undefined` and `NaN` inside a variant, which JSON does not have. */
export const isJson = (text: string): boolean => parseJson(text) !== undefined;

/** Each row keyed by column name. A name that repeats gets `_2`, `_3` and so on, so that no value is lost. */
export function jsonRows({ columns, rows }: Result): Map<string, unknown>[] {
  const given = new Set(columns.map(({ name }) => name));
  const taken = new Set<string>();
  const keyed = columns.map(({ name, type }) => {
    let key = name;
    for (let suffix = 2; taken.has(key) || (key !== name && given.has(key)); suffix++) key = `${name}_${suffix}`;
    taken.add(key);
    return { key, type };
  });
  return rows.map((row) => new Map(keyed.map(({ key, type }, index) => [key, jsonValue(row[index] ?? null, type)])));
}
