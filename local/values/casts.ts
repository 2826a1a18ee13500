/** Explicit conversions: https://docs.snowflake.com/en/sql-reference/data-type-conversion */
import {
  type DataType,
  formatDataType,
  isNumeric,
  isSemiStructured,
  isTemporal,
  isTimestamp,
  isZoned,
  VARCHAR,
} from "../../syntax/data-types";
import { binaryText, parseBinary } from "./binary";
import { compilationError, raiseAbout } from "./errors";
import { jsonText } from "./json/stored";
import { toVariant, variantText } from "./json/variant";
import { fromCell } from "./literals";
import { formatNumber, parseFormatted } from "./numbers/format-models";
import { floatText, minimalNumberText, numberText, parseNumber, scientificText } from "./numbers/text";
import { parameter } from "./parameters";
import { once, text } from "../../common/duckdb-sql";
import { formatTemporal } from "./time/format";
import { parseIso, parseTemporal } from "./time/parse";
import { adjust, fromInstant, fromWallClock, instant, sessionZone, wallClock } from "./time/zones";
import { storageType, type Typed, type ValueContext } from "./typed";

export interface CastOptions {
  /** Gives null for text that does not convert. */
  readonly lenient?: boolean;
  readonly format?: string;
}

export function cast(value: Typed, type: DataType, context: ValueContext, options: CastOptions = {}): Typed {
  if (value.untyped) return fromCell(null, type);
  const sql = convert(value, type, context, options);
  if (sql === undefined) {
    const types = `'${formatDataType(value.type)}' to '${formatDataType(type)}'`;
    throw compilationError(`invalid type for a cast from ${types}`, "001007");
  }
  const converted = fitted({ sql, type }, value, context, options);
  return converted.sql === value.sql && value.type.kind === type.kind ? { ...value, type } : converted;
}

export function tryCast(value: Typed, type: DataType, context: ValueContext, format?: string): Typed {
  if ((value.type.kind !== "VARCHAR" && value.type.kind !== type.kind) || isSemiStructured(type)) {
    const types = `${formatDataType(value.type)} and ${formatDataType(type)}`;
    throw compilationError(`Function TRY_CAST cannot be used with arguments of types ${types}`, "001065");
  }
  return cast(value, type, context, { lenient: true, format });
}

function convert(value: Typed, type: DataType, context: ValueContext, options: CastOptions): string | undefined {
  const { sql, type: from } = value;
  if (type.kind === "VARCHAR") return toText(value, context, options.format);
  if (isSemiStructured(type)) return toSemiStructured(value, type, context);
  if (from.kind === "VARCHAR") return fromText(value, type, context, options);
  if (from.kind === "VARIANT") return fromVariant(sql, type, context, options);
  if (isTemporal(type)) return toTemporal(value, type, context);
  if (type.kind === "BINARY" || !(isNumeric(from) || from.kind === "BOOLEAN")) {
    return from.kind === type.kind ? sql : undefined;
  }
  if (type.kind === "BOOLEAN") return from.kind === "BOOLEAN" ? sql : `(${sql} <> 0)`;
  if (from.kind === "FLOAT" && type.kind === "FLOAT") return sql;
  return `${options.lenient ? "TRY_CAST" : "CAST"}(${sql} AS ${storageType(type)})`;
}

/** Holds a converted value to its type's length or fraction of a second. */
function fitted(converted: Typed, source: Typed, context: ValueContext, { lenient }: CastOptions): Typed {
  const { sql, type } = converted;
  const from = source.type;
  if ("length" in type) {
    const longest = from.kind === type.kind && "length" in from ? from.length : VARCHAR.length / 2;
    if (type.length >= longest) return converted;
    const checked = once([sql], (value) => {
      const [size, shown, name] =
        type.kind === "BINARY" ? ["octet_length", `hex(${value})`, "Binary value"] : ["length", value, "String"];
      const refusal = raiseAbout(shown, `${name} '%s' is too long and would be truncated`, "100078");
      return `(CASE WHEN ${size}(${value}) > ${type.length} THEN ${lenient ? "NULL" : refusal} ELSE ${value} END)`;
    });
    return { sql: checked, type };
  }
  if (type.kind === "NUMBER" || !("precision" in type) || type.precision >= 6) return converted;
  const step = 10 ** (6 - type.precision);
  return adjust(converted, context, (local) =>
    once([local], (time) => `(${time} - to_microseconds(microsecond(${time}) % ${step}))`),
  );
}

function toText(value: Typed, context: ValueContext, format?: string): string {
  const { sql, type } = value;
  if (isTemporal(type)) return formatTemporal(value, context, format);
  if (type.kind === "BINARY") return binaryText(sql, format ?? parameter(context, "BINARY_OUTPUT_FORMAT"));
  if (format !== undefined) {
    if (isNumeric(type)) return formattedNumber(value, format);
    throw compilationError(`A value of type ${formatDataType(type)} takes no format. Cast it first.`, "000939");
  }
  if (type.kind === "NUMBER") return numberText(value);
  if (type.kind === "FLOAT") return floatText(sql);
  if (type.kind === "VARIANT") return variantText(sql, "shown");
  if (isSemiStructured(type)) return jsonText(sql);
  return type.kind === "BOOLEAN" ? `CAST(${sql} AS VARCHAR)` : sql;
}

function formattedNumber(value: Typed, format: string): string {
  const isMinimal = /^TM9?$/i.test(format);
  if (value.type.kind === "NUMBER") return isMinimal ? minimalNumberText(value) : formatNumber(value.sql, text(format));
  const decimals = /^S9\.(0+)EEEEE$/.exec(format)?.[1]?.length;
  if (decimals !== undefined) return scientificText(value.sql, decimals);
  return formatNumber(/TM/i.test(format) ? floatText(value.sql) : `printf('%.25e', ${value.sql})`, text(format));
}

function fromText(value: Typed, type: DataType, context: ValueContext, options: CastOptions): string {
  const { sql } = value;
  const { lenient = false, format } = options;
  if (type.kind === "BINARY") return parseBinary(sql, format ?? parameter(context, "BINARY_INPUT_FORMAT"), lenient);
  if (type.kind === "BOOLEAN") return parseBoolean(sql, lenient);
  if (isNumeric(type)) {
    const read = lenient ? parseFormatted.attempt : parseFormatted;
    return parseNumber(format === undefined ? sql : read(sql, text(format)), type, lenient);
  }
  const model = format ?? parameter(context, `${isTimestamp(type) ? "TIMESTAMP" : type.kind}_INPUT_FORMAT`);
  const parse = lenient ? parseTemporal.attempt : parseTemporal;
  const anyForm = (written: string): string =>
    `CAST(${parse(written, text(model), text(type.kind), sessionZone(context))} AS ${storageType(type)})`;
  if (model.toUpperCase() !== "AUTO") return anyForm(sql);
  // The general form takes DuckDB long to plan, and generated SQL is full of such dates.
  if (isPlainDate(value.constant) && (type.kind === "DATE" || type.kind === "TIMESTAMP_NTZ")) {
    return `CAST(${sql} AS ${storageType(type)})`;
  }
  return once(
    [sql],
    (written) => `coalesce(${parseIso(written, type)}, CASE WHEN ${written} IS NOT NULL THEN ${anyForm(written)} END)`,
  );
}

function isPlainDate(constant: Typed["constant"]): boolean {
  return /^[1-9]\d{3}-\d\d-\d\d$/.test(constant ?? "") && new Date(`${constant}`).toJSON()?.slice(0, 10) === constant;
}

function parseBoolean(sql: string, lenient: boolean): string {
  return once([sql], (value) => {
    const refusal = lenient ? "NULL" : raiseAbout(value, "Boolean value '%s' is not recognized", "100037");
    return `(CASE WHEN lower(trim(${value})) IN ('true', 't', 'yes', 'y', 'on', '1') THEN TRUE
      WHEN lower(trim(${value})) IN ('false', 'f', 'no', 'n', 'off', '0') THEN FALSE
      WHEN ${value} IS NOT NULL THEN ${refusal} END)`;
  });
}

function fromVariant(sql: string, type: DataType, context: ValueContext, options: CastOptions): string {
  return once([sql], (stored) => {
    const content = { sql: variantText(stored, "exact"), type: VARCHAR };
    const format = options.format ?? (isTemporal(type) ? "AUTO" : type.kind === "BINARY" ? "HEX" : undefined);
    const converted = fromText(content, type, context, { lenient: true, format });
    const truth = isNumeric(type) ? `CASE ${stored} WHEN 'true' THEN 1 WHEN 'false' THEN 0 END, ` : "";
    const name = type.kind === "NUMBER" ? "FIXED" : type.kind;
    const refusal = raiseAbout(jsonText(stored), `Failed to cast variant value %s to ${name}`, "100071");
    return `CAST(coalesce(${converted}, ${truth}CASE WHEN ${stored} <> 'null' THEN ${refusal} END) AS ${storageType(type)})`;
  });
}

function toSemiStructured(value: Typed, type: DataType, context: ValueContext): string | undefined {
  if (type.kind === "VARIANT" || type.kind === value.type.kind) return toVariant(value, context);
  if (type.kind === "OBJECT" && value.type.kind !== "VARIANT") return undefined;
  return once([toVariant(value, context)], (stored) => {
    const [opening, otherwise] =
      type.kind === "ARRAY"
        ? ["[", `'[' || ${stored} || ']'`]
        : ["{", raiseAbout(jsonText(stored), "Failed to cast variant value %s to OBJECT", "100071")];
    return `(CASE WHEN ${stored}[1] = '${opening}' THEN ${stored} WHEN ${stored} <> 'null' THEN ${otherwise} END)`;
  });
}

function toTemporal(value: Typed, type: DataType, context: ValueContext): string | undefined {
  const from = value.type;
  if (from.kind === type.kind) return value.sql;
  if (from.kind === "NUMBER" && isTimestamp(type)) return fromEpoch(value.sql, 0, type, context);
  if (!isTimestamp(from) && !(from.kind === "DATE" && isTimestamp(type))) return undefined;
  if (isZoned(from) && isZoned(type)) return fromInstant(instant(value, context), type, context);
  return fromWallClock(wallClock(value, context), type, context);
}

/** A timestamp from a count of seconds since 1970, or of a unit that is `scale` decimals finer. */
export function fromEpoch(count: string, scale: number, type: DataType, context: ValueContext): string {
  const micros = `CAST(trunc(CAST(${count} AS DECIMAL(29,9)) * ${(10 ** (6 - scale)).toFixed(scale > 6 ? 3 : 0)}) AS BIGINT)`;
  return fromInstant(`make_timestamp(${micros})`, type, context);
}
