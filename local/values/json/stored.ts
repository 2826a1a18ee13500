/**
 * A VARIANT, OBJECT or ARRAY is stored as compact JSON with sorted keys.
 *
 * DuckDB's JSON functions round numbers to doubles, and JSON has no dates. So any scalar but text, a boolean, null or
 * a short integer is a marked string: a Unicode noncharacter, a letter for its type, its text as Snowflake shows it
 * and, where that loses digits, `|` and its exact text.
 */
export type Stored = null | boolean | number | string | Stored[] | { [key: string]: Stored };

export const MARK = "\uFDD0";

export const TAGS = {
  NUMBER: "N",
  FLOAT: "F",
  DATE: "D",
  TIME: "T",
  TIMESTAMP_NTZ: "S",
  TIMESTAMP_LTZ: "L",
  TIMESTAMP_TZ: "Z",
  BINARY: "B",
} as const;

/** SQL's NULL as an element of an array. */
export const UNDEFINED = `${MARK}Uundefined`;

/** A double holds any integer of this many digits. */
export const SHORT_INTEGER = 15;

export function isObject(value: Stored | undefined): value is Record<string, Stored> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function decode(stored: string): Stored {
  return JSON.parse(stored) as Stored;
}

export function compareKeys(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

export function encode(value: Stored): string {
  if (Array.isArray(value)) return `[${value.map(encode).join(",")}]`;
  if (isObject(value)) {
    const entries = Object.entries(value).sort(([a], [b]) => compareKeys(a, b));
    return `{${entries.map(([key, member]) => `${encode(key)}:${encode(member)}`).join(",")}}`;
  }
  // DuckDB writes these escapes in upper case, and equal values must have equal text.
  return JSON.stringify(value).replace(/\\(?:u(\w{4})|.)/g, (escape, hex?: string) =>
    hex ? `\\u${hex.toUpperCase()}` : escape,
  );
}

const MARKED = new RegExp(`"${MARK}(.)([^"|]*)(?:\\|([^"]*))?"`, "g");

/** Stored text as JSON that any parser reads. */
export function toStandardJson(stored: string): string {
  return stored.replace(MARKED, (_, tag: string, shown: string, exact = "") => {
    if (tag === TAGS.FLOAT) return Number.isFinite(Number(exact)) ? exact : `"${shown}"`;
    if (tag === TAGS.NUMBER) return shown;
    return shown === "undefined" ? "null" : `"${shown}"`;
  });
}

/** SQL for the JSON text that Snowflake shows. */
export function jsonText(stored: string): string {
  const bare = `regexp_replace(${stored}, '"${MARK}[NFU]([^"|]*)[^"]*"', '\\1', 'g')`;
  return `regexp_replace(${bare}, '"${MARK}.([^"|]*)[^"]*"', '"\\1"', 'g')`;
}
