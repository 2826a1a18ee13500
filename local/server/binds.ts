/** The values that a driver sends beside a statement. */
import { z } from "zod";
import type { Cell } from "../../syntax/connection";
import { SqlError } from "../../syntax/connection";
import { Cursor } from "../../syntax/cursor";
import { type DataType, parseDataType, VARCHAR } from "../../syntax/data-types";
import { fromWireValue } from "../../syntax/wire";
import { compilationError, notSupported } from "../account/errors";
import type { Binds, Value } from "../account/extension";

const BoundCell = z.string().nullable();
export const Bindings = z.record(
  z.string(),
  z.object({ type: z.string(), value: z.union([BoundCell, z.array(BoundCell)]).default(null) }),
);
type Bindings = z.infer<typeof Bindings>;

/** With their commas, so many numbered placeholders still fit into a statement. */
const MOST_VALUES = 100_000;
const LARGEST_PRECISION = 38;
const WHOLE_NUMBER = /^(-?)(\d+)( \d+)?$/;

export interface BoundStatement {
  readonly text: string;
  readonly binds: Binds;
}

export function bind(text: string, bindings: Bindings): BoundStatement {
  const columns = Object.entries(bindings).map(([name, { type, value }]) => ({ name, type, cells: [value].flat() }));
  if (!Object.values(bindings).some(({ value }) => Array.isArray(value))) {
    const values = new Map(columns.map(({ name, type, cells }) => [name, decode(type, cells[0] ?? null)]));
    return { text, binds: (name) => values.get(name) };
  }
  const rows = columns[0]?.cells.length ?? 0;
  if (rows === 0 || columns.some(({ cells }) => cells.length !== rows))
    throw compilationError("Array binds must all have the same number of values, and one at least.");
  if (rows * columns.length > MOST_VALUES) throw notSupported(`more than ${MOST_VALUES} bound values in one request`);
  const values = columns.flatMap(({ type, cells }) => cells.map((cell) => decode(type, cell)));
  const starts = new Map(columns.map(({ name }, index) => [name, index * rows]));
  const place = (name: string, row: number): number => {
    const start = starts.get(name);
    if (start === undefined) throw compilationError(`Bind variable :${name} not set.`, "002049", "42601");
    return start + row;
  };
  return { text: withRows(text, rows, place), binds: (name) => values[Number(name)] };
}

/** Repeats an INSERT's row of VALUES, so that one statement inserts all the rows or none. */
function withRows(text: string, rows: number, place: (name: string, row: number) => number): string {
  const cursor = new Cursor(text);
  const inserts = cursor.accept("INSERT");
  while (!cursor.atEnd && !cursor.accept("VALUES")) cursor.next();
  if (!inserts || !cursor.at("(")) throw notSupported("array binds outside INSERT … VALUES");
  const head = text.slice(0, cursor.offset);
  const pieces: { readonly before: string; readonly name: string }[] = [];
  let from = cursor.offset;
  let depth = 0;
  do {
    const before = text.slice(from, cursor.offset);
    const isNumbered = cursor.at(":") && cursor.peek(1).kind === "number";
    if (isNumbered) cursor.next();
    const keyword = cursor.keyword();
    const token = cursor.next();
    depth += Number(keyword === "(") - Number(keyword === ")");
    if (!isNumbered && keyword !== "?") continue;
    pieces.push({ before, name: isNumbered ? token.value : String(pieces.length + 1) });
    from = token.end;
  } while (depth > 0 && !cursor.atEnd);
  const rest = cursor.sliceFrom(from);
  cursor.expectEnd();
  const row = (index: number): string =>
    pieces.map(({ before, name }) => `${before}:${place(name, index)}`).join("") + rest;
  return head + Array.from({ length: rows }, (_, index) => row(index)).join(",");
}

function decode(bound: string, value: Cell): Value {
  switch (bound) {
    case "FIXED":
      return { type: numberType(value), value };
    case "REAL":
    case "BOOLEAN":
    case "BINARY":
      return { type: parseDataType(bound), value };
    case "DATE":
    case "TIME":
    case "TIMESTAMP_NTZ":
    case "TIMESTAMP_LTZ":
    case "TIMESTAMP_TZ":
      return { type: parseDataType(bound), value: value === null ? null : decodeTime(value, parseDataType(bound)) };
    default:
      return { type: VARCHAR, value };
  }
}

function numberType(value: Cell): DataType {
  const [, fraction = "", exponent = 0] = /^[^.e]*(?:\.(\d*))?(?:e(.+))?$/i.exec(value ?? "") ?? [];
  const scale = Math.min(LARGEST_PRECISION - 1, Math.max(0, fraction.length - Number(exponent)));
  return { kind: "NUMBER", precision: LARGEST_PRECISION, scale };
}

/** A date comes as milliseconds since 1970. A time comes as nanoseconds, and then its offset if it has one. */
function decodeTime(value: string, type: DataType): Cell {
  const [, sign, units, offset = ""] = WHOLE_NUMBER.exec(value) ?? [];
  if (units === undefined) throw new SqlError(`Invalid bind value (${value}) for type (${type.kind}).`, "002086");
  if (type.kind === "DATE") return fromWireValue(String(Math.floor(Number(value) / 86_400_000)), type, "UTC");
  const digits = units.padStart(10, "0");
  return fromWireValue(`${sign}${digits.slice(0, -9)}.${digits.slice(-9)}${offset}`, type, "UTC");
}
