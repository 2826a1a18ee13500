import {
  ARRAY,
  BINARY,
  BOOLEAN,
  type DataType,
  DataTypeError,
  DATE,
  FLOAT,
  isTimestamp,
  OBJECT,
  parseDataType,
  TIME,
  TIMESTAMP_LTZ,
  TIMESTAMP_NTZ,
  TIMESTAMP_TZ,
  VARCHAR,
  VARIANT,
} from "../../../syntax/data-types";
import { cast, fromEpoch, tryCast } from "../casts";
import { compilationError } from "../errors";
import type { Typed } from "../typed";
import { type Call, constant, define, type Definition, type Definitions, knownEarly } from "./definition";

function convert(call: Call, value: Typed, type: DataType, format?: Typed): Typed {
  if (format?.constant === null) return cast(format, type, call);
  const model = format && knownEarly(call, format);
  return call.name.startsWith("TRY_") ? tryCast(value, type, call, model) : cast(value, type, call, { format: model });
}

const to = (type: DataType, most = 2): Definition =>
  define(1, most, (call, value, option?: Typed) => {
    if (value.type.kind !== "NUMBER" || !isTimestamp(type) || !option) return convert(call, value, type, option);
    return { sql: fromEpoch(value.sql, Number(constant(call, option)), type, call), type };
  });

const toNumber = define(1, 4, (call, value, ...options) => {
  const format = options[0]?.type.kind === "VARCHAR" ? options.shift() : undefined;
  const sizes = options.map((size) => constant(call, size));
  try {
    return convert(call, value, parseDataType(`NUMBER(${sizes.join(",") || 38})`), format);
  } catch (error) {
    throw error instanceof DataTypeError ? compilationError(error.message) : error;
  }
});

export const CONVERSION_FUNCTIONS: Definitions = {
  "TO_VARCHAR TO_CHAR": to(VARCHAR),
  "TO_NUMBER TO_DECIMAL TO_NUMERIC TRY_TO_NUMBER TRY_TO_DECIMAL TRY_TO_NUMERIC": toNumber,
  "TO_DOUBLE TRY_TO_DOUBLE": to(FLOAT),
  "TO_BOOLEAN TRY_TO_BOOLEAN": to(BOOLEAN, 1),
  "TO_BINARY TRY_TO_BINARY": to(BINARY),
  "TO_DATE TRY_TO_DATE": to(DATE),
  DATE: define(1, 2, (call, value, format?: Typed) =>
    convert(call, value.type.kind === "NUMBER" ? cast(value, VARCHAR, call) : value, DATE, format),
  ),
  "TO_TIME TIME TRY_TO_TIME": to(TIME),
  "TO_TIMESTAMP TO_TIMESTAMP_NTZ TRY_TO_TIMESTAMP TRY_TO_TIMESTAMP_NTZ": to(TIMESTAMP_NTZ),
  "TO_TIMESTAMP_LTZ TRY_TO_TIMESTAMP_LTZ": to(TIMESTAMP_LTZ),
  "TO_TIMESTAMP_TZ TRY_TO_TIMESTAMP_TZ": to(TIMESTAMP_TZ),
  TO_VARIANT: to(VARIANT, 1),
  TO_OBJECT: to(OBJECT, 1),
  TO_ARRAY: to(ARRAY, 1),
};
