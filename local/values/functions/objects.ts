import type { SqlError } from "../../../syntax/connection";
import { ARRAY, OBJECT, VARIANT } from "../../../syntax/data-types";
import { compilationError, dataError, invalidArguments } from "../errors";
import { compareKeys, decode, encode, isObject, type Stored, UNDEFINED } from "../json/stored";
import { arrayFrom, toElement, toVariant } from "../json/variant";
import { routine } from "../routines";
import { text } from "../../../common/duckdb-sql";
import type { Typed } from "../typed";
import { argument, type Call, define, type Definition, type Definitions, pairs, plain } from "./definition";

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
    return { sql: objectFromPairs(arrayFrom(items)), type: OBJECT };
  }
  // With known keys the order is known too, and DuckDB does it all.
  const written = members
    .map(({ stored }, index) => ({ name: names[index] ?? "", stored }))
    .sort((a, b) => compareKeys(a.name, b.name))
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
    const listed = arrayFrom(keys.map((key) => toElement(key, call)));
    return { sql: filter(argument(call, object, "object"), String(keep), listed), type: OBJECT };
  });

const getIgnoringCase = routine("get_ignore_case", (stored, key) => {
  const members = isObject(decode(stored)) ? membersOf(stored) : [];
  const found =
    members.find(([name]) => name === key) ?? members.find(([name]) => name.toLowerCase() === key.toLowerCase());
  return found ? encode(found[1]) : null;
});

export const OBJECT_FUNCTIONS: Definitions = {
  GET_IGNORE_CASE: plain(["variant", "text"], VARIANT, getIgnoringCase),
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
