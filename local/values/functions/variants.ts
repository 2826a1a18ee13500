// Functions that parse JSON, look into a VARIANT, or ask what it holds.
import { SqlError } from "../../../syntax/connection";
import {
  ARRAY,
  BINARY,
  BOOLEAN,
  type DataType,
  DATE,
  FLOAT,
  INTEGER,
  isSemiStructured,
  OBJECT,
  TIME,
  TIMESTAMP_LTZ,
  TIMESTAMP_NTZ,
  TIMESTAMP_TZ,
  VARCHAR,
  VARIANT,
} from "../../../syntax/data-types";
import { cast } from "../casts";
import { parseJson, readJson } from "../json/parse";
import { atPath, element } from "../json/paths";
import { jsonText } from "../json/stored";
import { variantText, variantType } from "../json/variant";
import { routine } from "../routines";
import { once, text } from "../../../common/duckdb-sql";
import type { Typed } from "../typed";
import {
  argument,
  type Call,
  define,
  type Definition,
  type Definitions,
  knownEarly,
  plain,
  reusing,
} from "./definition";

const checkJson = routine("check_json", (json) => {
  try {
    readJson(json);
    return null;
  } catch (error) {
    if (error instanceof SqlError) return error.message.replace("Error parsing JSON: ", "");
    throw error;
  }
});

/** For `IS_<name>` and `AS_<name>`: the type given, and the results of TYPEOF that count. */
const CONTENTS: readonly (readonly [names: string, type: DataType, holds?: string])[] = [
  ["VARCHAR CHAR", VARCHAR],
  ["INTEGER", INTEGER],
  ["DOUBLE REAL", FLOAT, "DOUBLE DECIMAL INTEGER"],
  ["BOOLEAN", BOOLEAN],
  ["BINARY", BINARY],
  ["DATE", DATE],
  ["TIME", TIME],
  ["TIMESTAMP_NTZ", TIMESTAMP_NTZ],
  ["TIMESTAMP_LTZ", TIMESTAMP_LTZ],
  ["TIMESTAMP_TZ", TIMESTAMP_TZ],
  ["ARRAY", ARRAY],
  ["OBJECT", OBJECT],
];

function holdsAny(stored: string, names: string): string {
  return `(${variantType(stored)} IN (${names.split(" ").map(text).join(", ")}))`;
}

const typeTests = CONTENTS.flatMap(([names, type, holds = names]): [string, Definition][] => [
  [names.replace(/\w+/g, "IS_$&"), plain(["variant"], BOOLEAN, (stored) => holdsAny(stored, holds))],
  [
    names.replace(/\w+/g, "AS_$&"),
    define(1, 1, (call, value) => {
      const sql = once(
        [argument(call, value, "variant")],
        (stored) => `(CASE WHEN ${holdsAny(stored, holds)} THEN ${stored} END)`,
      );
      return cast({ sql, type: VARIANT }, type, call);
    }),
  ],
]);

function parsed(call: Call, json: Typed): Typed {
  const sql = isSemiStructured(json.type) ? cast(json, VARCHAR, call).sql : argument(call, json, "text");
  return { sql: call.name.startsWith("TRY_") ? parseJson.attempt(sql) : parseJson(sql), type: VARIANT };
}

export const VARIANT_FUNCTIONS: Definitions = {
  ...Object.fromEntries(typeTests),
  IS_DECIMAL: plain(["variant"], BOOLEAN, (stored) => holdsAny(stored, "DECIMAL INTEGER")),
  IS_NULL_VALUE: plain(["variant"], BOOLEAN, (stored) => `(${stored} = 'null')`),
  STRIP_NULL_VALUE: reusing(["variant"], VARIANT, (stored) => `nullif(${stored}, 'null')`),
  TYPEOF: plain(["variant"], VARCHAR, variantType),
  "PARSE_JSON TRY_PARSE_JSON": define(1, 1, parsed),
  CHECK_JSON: plain(["text"], VARCHAR, checkJson),
  TO_JSON: plain(["variant"], VARCHAR, jsonText),
  GET: define(2, 2, (_, value, step) => element(value, step)),
  GET_PATH: define(2, 2, (call, value, path) => atPath(value, knownEarly(call, path))),
  JSON_EXTRACT_PATH_TEXT: define(2, 2, (call, json, path) => ({
    sql: variantText(atPath(parsed(call, json), knownEarly(call, path)).sql, "shown"),
    type: VARCHAR,
  })),
};
