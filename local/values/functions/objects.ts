import { SqlError } from "../../../syntax/connection";
import {
  BINARY,
  BOOLEAN,
  type DataType,
  DATE,
  FLOAT,
  INTEGER,
  isSemiStructured,
  TIMESTAMP_NTZ,
  VARCHAR,
  VARIANT,
} from "../../../syntax/data-types";
import { cast } from "../casts";
import { compilationError, dataError, invalidArguments } from "../errors";
import { parseJson, readJson } from "../json/parse";
import { atPath, element } from "../json/paths";
import { decode, encode, isObject, jsonText, type Stored, UNDEFINED } from "../json/stored";
import { toElement, toVariant, variantText, variantType } from "../json/variant";
import { routine } from "../routines";
import { once, text } from "../sql";
import { TIME, TIMESTAMP_LTZ, TIMESTAMP_TZ } from "../time/zones";
import type { Typed } from "../typed";
import {
  argument,
  ARRAY,
  type Call,
  define,
  type Definition,
  type Definitions,
  knownEarly,
  OBJECT,
  pairs,
  plain,
  reusing,
} from "./definition";

const duplicateKey = (key: string): SqlError => dataError(`Duplicate field key '${key}'`, "100103");

/** Makes an object from an array of alternating keys and values, leaving out pairs with a SQL NULL. */
export const objectFromPairs = routine("object", (stored) => {
  const items = decode(stored) as Stored[];
  const members = new Map<string, Stored>();
  for (let index = 0; index < items.length; index += 2) {
    const [key, value = null] = items.slice(index, index + 2);
    if (typeof key !== "string" || key === UNDEFINED || value === UNDEFINED) continue;
    if (members.has(key)) throw duplicateKey(key);
    members.set(key, value);
  }
  return encode(Object.fromEntries(members));
});

function construct(call: Call, ...args: Typed[]): Typed {
  if (args.length % 2 === 1) throw compilationError(`Function ${call.name} requires an even number of arguments`);
  const members = pairs(args).map(([key, value]) => {
    if (key.type.kind !== "VARCHAR" && key.type.kind !== "VARIANT") throw invalidArguments(call.name, args);
    const stored = toVariant(value, call);
    return { key, stored: call.name.endsWith("KEEP_NULL") ? `coalesce(${stored}, 'null')` : stored };
  });
  const names = members.flatMap(({ key }) => (typeof key.constant === "string" ? [key.constant] : []));
  if (new Set(names).size < members.length) {
    const items = members.flatMap(({ key, stored }) => [
      toElement(key, call),
      toElement({ sql: stored, type: VARIANT }, call),
    ]);
    return { sql: objectFromPairs(`'[' || concat_ws(',', ${items.join(", ")}) || ']'`), type: OBJECT };
  }
  // With known keys the order is known too, and DuckDB does it all.
  const written = members
    .map(({ stored }, index) => ({ name: names[index] ?? "", stored }))
    .sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)))
    .map(({ name, stored }) => `${text(`${encode(name)}:`)} || ${stored}`);
  return { sql: `('{' || concat_ws(',', ${written.join(", ") || "NULL"}) || '}')`, type: OBJECT };
}

const membersOf = (stored: string): [string, Stored][] => Object.entries(decode(stored) as Record<string, Stored>);

const insert = routine("object_insert", (stored, key, value, mayUpdate) => {
  const members = new Map(membersOf(stored));
  if (members.delete(key) && mayUpdate !== "true") throw duplicateKey(key);
  if (decode(value) !== UNDEFINED) members.set(key, decode(value));
  return encode(Object.fromEntries(members));
});

const filter = routine("object_filter", (stored, keep, listed) => {
  const keys = (decode(listed) as Stored[]).flat();
  return encode(Object.fromEntries(membersOf(stored).filter(([key]) => keys.includes(key) === (keep === "true"))));
});

const filtering = (keep: boolean): Definition =>
  define(2, Infinity, (call, object, ...keys) => {
    const listed = `'[' || concat_ws(',', ${keys.map((key) => toElement(key, call)).join(", ")}) || ']'`;
    return { sql: filter(argument(call, object, "object"), String(keep), listed), type: OBJECT };
  });

const getIgnoringCase = routine("get_ignore_case", (stored, key) => {
  const members = isObject(decode(stored)) ? membersOf(stored) : [];
  const found =
    members.find(([name]) => name === key) ?? members.find(([name]) => name.toLowerCase() === key.toLowerCase());
  return found ? encode(found[1]) : null;
});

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

export const OBJECT_FUNCTIONS: Definitions = {
  ...Object.fromEntries(typeTests),
  IS_DECIMAL: plain(["variant"], BOOLEAN, (stored) => holdsAny(stored, "DECIMAL INTEGER")),
  IS_NULL_VALUE: plain(["variant"], BOOLEAN, (stored) => `(${stored} = 'null')`),
  STRIP_NULL_VALUE: reusing(["variant"], VARIANT, (stored) => `nullif(${stored}, 'null')`),
  TYPEOF: plain(["variant"], VARCHAR, variantType),
  "PARSE_JSON TRY_PARSE_JSON": define(1, 1, parsed),
  CHECK_JSON: plain(["text"], VARCHAR, checkJson),
  TO_JSON: plain(["variant"], VARCHAR, jsonText),
  GET: define(2, 2, (call, value, step) => element(value, step, call)),
  GET_IGNORE_CASE: plain(["variant", "text"], VARIANT, getIgnoringCase),
  GET_PATH: define(2, 2, (call, value, path) => atPath(value, knownEarly(call, path), call)),
  JSON_EXTRACT_PATH_TEXT: define(2, 2, (call, json, path) => ({
    sql: variantText(atPath(parsed(call, json), knownEarly(call, path), call).sql, "shown"),
    type: VARCHAR,
  })),
  "OBJECT_CONSTRUCT OBJECT_CONSTRUCT_KEEP_NULL": define(0, Infinity, construct),
  OBJECT_KEYS: plain(["object"], ARRAY, (stored) => `CAST(to_json(json_keys(${stored})) AS VARCHAR)`),
  OBJECT_INSERT: define(3, 4, (call, object, key, value, mayUpdate?: Typed) => {
    const flag = mayUpdate ? argument(call, mayUpdate, "boolean") : "FALSE";
    return {
      sql: insert(argument(call, object, "object"), argument(call, key, "text"), toElement(value, call), flag),
      type: OBJECT,
    };
  }),
  OBJECT_DELETE: filtering(false),
  OBJECT_PICK: filtering(true),
};
