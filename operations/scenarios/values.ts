// Values as a scenario writes them, and when two of them are the same value of a type.
import { isQuotedIn } from "../../compiler/model/places";
import type { Cell } from "../../syntax/connection";
import { type DataType, isSemiStructured } from "../../syntax/data-types";
import { isJson } from "../format/json";
import { readTime } from "../time";

/** A value before its column's type is known. Numbers are text too, which keeps their digits and zeros. */
export type Written = null | string | readonly Written[] | { readonly [key: string]: Written };

/** The text from which the database reads this value for a column of this type. */
export function textFor(value: Written, type: DataType): Cell {
  if (value === null) return null;
  if (typeof value !== "string") return asJson(value);
  if (isSemiStructured(type)) return isJson(value) ? value : JSON.stringify(value);
  return type.kind === "FLOAT" ? value.replace(/^([+-]?)\.(inf|nan)$/i, "$1$2") : value;
}

function asJson(value: Written, quoted = false): string {
  if (value === null) return "null";
  if (typeof value === "string")
    return !quoted && /^(-?\d|true$|false$)/.test(value) && isJson(value) ? value : JSON.stringify(value);
  const isList = Array.isArray(value);
  const members = Object.entries(value).map(
    ([key, member]) => (isList ? "" : `${JSON.stringify(key)}:`) + asJson(member, isQuotedIn(value, key)),
  );
  return isList ? `[${members.join(",")}]` : `{${members.join(",")}}`;
}

/** One spelling for each value of the type. Nothing is rounded. Undefined if the text is no such value. */
export function canonical(text: string, type: DataType): string | undefined {
  switch (type.kind) {
    case "VARCHAR":
      return text;
    case "NUMBER":
      return decimal(text.trim());
    case "FLOAT":
      return float(text.trim());
    case "BOOLEAN":
      return /^(true|t|yes|y|on|1)$/i.test(text) ? "true" : /^(false|f|no|n|off|0)$/i.test(text) ? "false" : undefined;
    case "BINARY":
      return /^([0-9a-f]{2})*$/i.test(text) ? text.toUpperCase() : undefined;
    case "TIME":
      return readTime(`2000-01-01 ${text.trim()}`, "ignore");
    case "DATE":
    case "TIMESTAMP_NTZ":
      return readTime(text.trim(), "ignore");
    case "TIMESTAMP_LTZ":
    case "TIMESTAMP_TZ":
      return readTime(text.trim(), "apply");
    default:
      return sortedJson(text);
  }
}

/** Significant digits and an exponent. */
function decimal(text: string): string | undefined {
  const [, sign, whole = "", fraction = "", exponent = "0"] =
    /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(text) ?? [];
  if (whole + fraction === "") return undefined;
  const digits = (whole + fraction).replace(/^0+/, "");
  const significant = digits.replace(/0+$/, "");
  const power = Number(exponent) - fraction.length + digits.length - significant.length;
  return significant === "" ? "0" : `${sign === "-" ? "-" : ""}${significant}e${power}`;
}

function float(text: string): string | undefined {
  if (/^([+-]?inf|nan)$/i.test(text)) return text.toLowerCase().replace("+", "");
  return decimal(text) === undefined ? undefined : String(Number(text));
}

function sortedJson(text: string): string | undefined {
  if (!isJson(text)) return text;
  const marked = text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/gi, (token) =>
    token.startsWith('"') ? `"text ${token.slice(1)}` : `"number ${decimal(token)}"`,
  );
  return JSON.stringify(JSON.parse(marked), (_key, value: unknown) =>
    typeof value === "object" && value !== null && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
}
