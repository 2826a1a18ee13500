// From the values that DuckDB returns to the cells of a result.
import type { DuckDBDateValue, DuckDBBlobValue, DuckDBStructValue, DuckDBTimestampValue } from "@duckdb/node-api";
import { offsetAtInstant, shift, writeIso, writeOffset } from "../../syntax/clock";
import type { Cell } from "../../syntax/connection";
import { type DataType, isSemiStructured } from "../../syntax/data-types";
import { toStandardJson } from "./json/stored";
import { parameter } from "./parameters";
import type { ValueContext } from "./typed";

const MICROS_PER_DAY = 86_400_000_000n;

const microsOf = (value: unknown): bigint => (value as DuckDBTimestampValue).micros;

function zoned(utc: bigint, minutes: number): string {
  return writeIso(shift(utc, minutes)) + writeOffset(minutes);
}

/** A value that DuckDB returned for a column of this type. */
export function toCell(value: unknown, type: DataType, context: ValueContext): Cell {
  if (value === null || value === undefined) return null;
  if (isSemiStructured(type)) return toStandardJson(String(value));
  switch (type.kind) {
    case "NUMBER":
      return String(value).replace(/^(-?)\./, "$10.");
    case "FLOAT":
      return String(value).replace("Infinity", "inf");
    case "BINARY":
      return Buffer.from((value as DuckDBBlobValue).bytes)
        .toString("hex")
        .toUpperCase();
    case "DATE":
      return writeIso(BigInt((value as DuckDBDateValue).days) * MICROS_PER_DAY).replace(/T.*/, "");
    case "TIME":
      return writeIso(microsOf(value)).replace(/.*T/, "");
    case "TIMESTAMP_NTZ":
      return writeIso(microsOf(value));
    case "TIMESTAMP_LTZ":
      return zoned(microsOf(value), offsetAtInstant(microsOf(value), parameter(context, "TIMEZONE")));
    case "TIMESTAMP_TZ": {
      const { utc, minutes } = (value as DuckDBStructValue).entries;
      return zoned(microsOf(utc), Number(minutes));
    }
    default:
      return String(value);
  }
}
