// Types and values as Snowflake's HTTP protocol sends them, for the driver's side and the local server's alike.
import { offsetAtInstant, readOffset, writeOffset } from "./clock";
import type { Cell } from "./connection";
import { type DataType, BINARY, VARCHAR, VARIANT } from "./data-types";

/** A column as Snowflake's HTTP protocol describes it. */
export interface WireColumn {
  readonly type: string;
  readonly length?: number | null;
  readonly precision?: number | null;
  readonly scale?: number | null;
}

const WIRE_NAMES: Readonly<Record<string, string>> = { NUMBER: "fixed", FLOAT: "real", VARCHAR: "text" };
const NANOSECONDS = 1_000_000_000n;
const SECONDS_PER_DAY = 86_400;
/** The protocol keeps offsets positive by adding a day's minutes. */
const OFFSET_BIAS = 1440;

export function toWireColumn(type: DataType): WireColumn {
  const name = WIRE_NAMES[type.kind] ?? type.kind.toLowerCase();
  if ("length" in type) return { type: name, length: type.length, precision: null, scale: null };
  if ("scale" in type) return { type: name, length: null, precision: type.precision, scale: type.scale };
  if ("precision" in type) return { type: name, length: null, precision: 0, scale: type.precision };
  return { type: name, length: null, precision: null, scale: null };
}

/** Types that a vault cannot store, such as GEOGRAPHY, arrive as the text that Snowflake sends. */
export function fromWireColumn({ type, length, precision, scale }: WireColumn): DataType {
  const kind = type.toUpperCase();
  switch (kind) {
    case "FIXED":
      return { kind: "NUMBER", precision: precision ?? 38, scale: scale ?? 0 };
    case "REAL":
      return { kind: "FLOAT" };
    case "BINARY":
      return { kind, length: length ?? BINARY.length };
    case "TIME":
    case "TIMESTAMP_NTZ":
    case "TIMESTAMP_LTZ":
    case "TIMESTAMP_TZ":
      return { kind, precision: scale ?? 9 };
    case "BOOLEAN":
    case "DATE":
    case "VARIANT":
    case "OBJECT":
    case "ARRAY":
      return { kind };
    case "MAP":
      return VARIANT;
    default:
      return { kind: "VARCHAR", length: length ?? VARCHAR.length };
  }
}

/** The protocol sends dates as days, and times as seconds, since 1970. */
export function toWireValue(cell: Cell, { kind }: DataType): string | null {
  if (cell === null) return null;
  switch (kind) {
    case "BOOLEAN":
      return cell === "true" ? "1" : "0";
    case "DATE":
      return String(Date.parse(`${cell}T00:00:00Z`) / 1000 / SECONDS_PER_DAY);
    case "TIME":
      return readTimestamp(`1970-01-01T${cell}`).seconds;
    case "TIMESTAMP_NTZ":
    case "TIMESTAMP_LTZ":
      return readTimestamp(cell).seconds;
    case "TIMESTAMP_TZ": {
      const { seconds, offset } = readTimestamp(cell);
      return `${seconds} ${offset + OFFSET_BIAS}`;
    }
    default:
      return cell;
  }
}

/** `timeZone` is the session's, in which a TIMESTAMP_LTZ is shown. */
export function fromWireValue(value: string | null, { kind }: DataType, timeZone: string): Cell {
  if (value === null) return null;
  switch (kind) {
    case "BOOLEAN":
      return String(value === "1" || value.toLowerCase() === "true");
    case "FLOAT":
      return Number.isFinite(Number(value)) ? String(Number(value)) : value;
    case "DATE":
      return writeTimestamp(String(Number(value) * SECONDS_PER_DAY), 0).replace(/T.*/, "");
    case "TIME":
      return writeTimestamp(value, 0).replace(/.*T/, "");
    case "TIMESTAMP_NTZ":
      return writeTimestamp(value, 0);
    case "TIMESTAMP_LTZ":
      return withOffset(value, offsetAtInstant(BigInt(Math.floor(Number(value))) * 1_000_000n, timeZone));
    case "TIMESTAMP_TZ": {
      const [seconds = "", offset] = value.split(" ");
      return withOffset(seconds, Number(offset) - OFFSET_BIAS);
    }
    case "VARIANT":
    case "OBJECT":
    case "ARRAY":
      // Snowflake indents its JSON. Parsing it would round long numbers.
      return value.replace(/("(?:[^"\\]|\\.)*")|\s+/g, "$1");
    default:
      return value;
  }
}

function readTimestamp(cell: string): { seconds: string; offset: number } {
  const [, whole, fraction = "", zone = ""] = /^(.*?T[\d:]{8})(?:\.(\d+))?(.*)/.exec(cell) ?? [];
  const offset = readOffset(zone);
  const total = BigInt(Date.parse(`${whole}Z`) / 1000 - offset * 60) * NANOSECONDS + BigInt(fraction.padEnd(9, "0"));
  const digits = String(total < 0n ? -total : total).padStart(10, "0");
  return { seconds: `${total < 0n ? "-" : ""}${digits.slice(0, -9)}.${digits.slice(-9)}`, offset };
}

function writeTimestamp(seconds: string, offset: number): string {
  const [whole, fraction = ""] = seconds.split(".");
  const total = BigInt(`${whole}${fraction.padEnd(9, "0")}`);
  const nanoseconds = ((total % NANOSECONDS) + NANOSECONDS) % NANOSECONDS;
  const date = new Date((Number((total - nanoseconds) / NANOSECONDS) + offset * 60) * 1000);
  return date.toISOString().slice(0, -5) + `.${String(nanoseconds).padStart(9, "0")}`.replace(/\.?0*$/, "");
}

function withOffset(seconds: string, offset: number): string {
  return writeTimestamp(seconds, offset) + writeOffset(offset);
}
