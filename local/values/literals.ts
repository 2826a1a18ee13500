import type { Cell } from "../../syntax/connection";
import { BOOLEAN, type DataType, FLOAT, isSemiStructured, VARCHAR } from "../../syntax/data-types";
import { readJson } from "./json/parse";
import { text } from "../../common/duckdb-sql";
import { readTemporal } from "./time/parse";
import { storageType, type Typed } from "./typed";

export const NULL: Typed = { sql: "CAST(NULL AS VARCHAR)", type: VARCHAR, constant: null, untyped: true };

export function textLiteral(value: string): Typed {
  return { sql: text(value), type: { kind: "VARCHAR", length: Math.max(1, [...value].length) }, constant: value };
}

export function booleanLiteral(value: boolean): Typed {
  return { sql: value ? "TRUE" : "FALSE", type: BOOLEAN, constant: String(value) };
}

export function binaryLiteral(hex: string): Typed {
  return fromCell(hex.toUpperCase(), { kind: "BINARY", length: Math.max(1, hex.length / 2) });
}

/** A NUMBER just wide enough for its digits, trailing zeros aside, or a FLOAT if none is. */
export function numberLiteral(literal: string): Typed {
  const [, sign = "", whole = "", fraction = "", exponent = 0] =
    /^(?:\+|(-))?(\d*)\.?(\d*)(?:e([+-]?\d+))?$/i.exec(literal) ?? [];
  const point = whole.length + Number(exponent);
  if (Math.abs(Number(exponent)) > 76) return fromCell(String(Number(literal)), FLOAT);
  const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
  const before = digits.slice(0, Math.max(0, point)).replace(/^0+/, "");
  const after = digits.slice(Math.max(0, point)).replace(/0+$/, "");
  const precision = Math.max(1, before.length) + after.length;
  if (precision > 38) return fromCell(String(Number(literal)), FLOAT);
  const cell = `${before || after ? sign : ""}${before || "0"}${after && `.${after}`}`;
  return fromCell(cell, { kind: "NUMBER", precision, scale: after.length });
}

/** A value that a result or a variable holds, as a constant. */
export function fromCell(cell: Cell, type: DataType): Typed {
  return { sql: cell === null ? `CAST(NULL AS ${storageType(type)})` : cellSql(cell, type), type, constant: cell };
}

function cellSql(cell: string, type: DataType): string {
  if (isSemiStructured(type)) return text(readJson(cell) ?? "null");
  switch (type.kind) {
    case "VARCHAR":
      return text(cell);
    case "BINARY":
      return `unhex(${text(cell)})`;
    case "TIMESTAMP_LTZ":
    case "TIMESTAMP_TZ":
      return `CAST(${text(readTemporal(cell, "AUTO", type.kind, "UTC"))} AS ${storageType(type)})`;
    default: {
      const isSmallInteger = type.kind === "NUMBER" && type.scale === 0 && cell.length < 10;
      return `CAST(${text(cell)} AS ${isSmallInteger ? "INTEGER" : storageType(type)})`;
    }
  }
}
