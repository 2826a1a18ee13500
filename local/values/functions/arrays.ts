import { ARRAY, BOOLEAN, type DataType, VARCHAR, VARIANT } from "../../../syntax/data-types";
import { dataError } from "../errors";
import { decode, encode, type Stored, UNDEFINED } from "../json/stored";
import { arrayFrom, arrayOf, elementsOf, toElement, toVariant, variantText } from "../json/variant";
import { routine } from "../routines";
import { bound, lambda, once, unlessNull } from "../../../common/duckdb-sql";
import { sortable, type Typed } from "../typed";
import { argument, constant, COUNT, define, type Definition, type Definitions, plain, reusing } from "./definition";

const GAP = encode(UNDEFINED);

const itemsOf = (stored: string): string[] => (decode(stored) as Stored[]).map(encode);

/** A routine from an array's stored elements, and further arguments, to another array's. */
function rearranging(
  name: string,
  change: (items: string[], ...args: string[]) => string[],
): (...sql: string[]) => string {
  return routine(name, (stored, ...args) => `[${change(itemsOf(stored), ...args).join(",")}]`);
}

/** Splits items by whether the other array has a copy of them left, since arrays are compared as multisets. */
const matched =
  (isWanted: boolean) =>
  (items: string[], other: string): string[] => {
    const left = itemsOf(other);
    return items.filter((item) => (left.includes(item) && left.splice(left.indexOf(item), 1).length > 0) === isWanted);
  };

const append = rearranging("array_append", (items, item) => [...items, item]);
const prepend = rearranging("array_prepend", (items, item) => [item, ...items]);
const remove = rearranging("array_remove", (items, item) => items.filter((other) => other !== item));
const insert = rearranging("array_insert", (items, index, item) => {
  const gaps = Array<string>(Math.max(0, Number(index) - items.length)).fill(GAP);
  return [...items, ...gaps].toSpliced(Number(index), 0, item);
});
const flatten = rearranging("array_flatten", (items) => {
  if (items.every((item) => item.startsWith("["))) return items.flatMap(itemsOf);
  throw dataError("Not an array: 'Input argument to ARRAY_FLATTEN is not an array of arrays'", "100107");
});

const withItem = (write: (array: string, item: string) => string): Definition =>
  define(2, 2, (call, array, item) => ({
    sql: write(argument(call, array, "array"), toElement(item, call)),
    type: ARRAY,
  }));

const looking = (type: DataType, write: (items: string, item: string) => string): Definition =>
  define(2, 2, (call, item, array) => {
    // Snowflake does not take text for a VARIANT unless it is cast.
    const wanted = `coalesce(${argument(call, item, "variant")}, '${GAP}')`;
    return { sql: write(elementsOf(argument(call, array, "array")), wanted), type };
  });

/** An array's elements in order, without its SQL NULLs. */
function sorted(array: string, direction: string): string {
  const present = `list_filter(${elementsOf(array)}, ${lambda((item) => `${item} <> '${GAP}'`)})`;
  const keyed = `list_transform(${present}, ${lambda((item) => `{key: ${sortable({ sql: item, type: VARIANT })}, item: ${item}}`)})`;
  return `list_transform(list_sort(${keyed}, '${direction}'), ${lambda((entry) => `${entry}.item`)})`;
}

const constructed = (items: readonly string[]): Typed => ({ sql: arrayFrom(items), type: ARRAY });

export const ARRAY_FUNCTIONS: Definitions = {
  ARRAY_CONSTRUCT: define(0, Infinity, (call, ...items) => constructed(items.map((item) => toElement(item, call)))),
  ARRAY_CONSTRUCT_COMPACT: define(0, Infinity, (call, ...items) =>
    constructed(items.map((item) => toVariant(item, call))),
  ),
  ARRAY_SIZE: reusing(
    ["variant"],
    COUNT,
    (stored) => `(CASE WHEN ${stored}[1] = '[' THEN CAST(json_array_length(${stored}) AS BIGINT) END)`,
  ),
  ARRAY_CONTAINS: looking(BOOLEAN, (items, item) =>
    once(
      [items, item],
      (list, wanted) =>
        `(CASE WHEN list_contains(${list}, ${wanted}) THEN TRUE WHEN ${wanted} <> '${GAP}' AND ${list} IS NOT NULL THEN FALSE END)`,
    ),
  ),
  ARRAY_POSITION: looking(COUNT, (items, item) => `(list_position(${items}, ${item}) - 1)`),
  ARRAY_APPEND: withItem(append),
  ARRAY_PREPEND: withItem(prepend),
  ARRAY_REMOVE: withItem(remove),
  ARRAY_INSERT: define(3, 3, (call, array, index, item) => ({
    sql: insert(argument(call, array, "array"), argument(call, index, "integer"), toElement(item, call)),
    type: ARRAY,
  })),
  ARRAY_REMOVE_AT: plain(
    ["array", "integer"],
    ARRAY,
    rearranging("array_remove_at", (items, index) =>
      items.at(Number(index)) === undefined ? items : items.toSpliced(Number(index), 1),
    ),
  ),
  ARRAY_CAT: plain(
    ["array", "array"],
    ARRAY,
    rearranging("array_cat", (items, other) => [...items, ...itemsOf(other)]),
  ),
  ARRAY_SLICE: plain(
    ["array", "integer", "integer"],
    ARRAY,
    rearranging("array_slice", (items, from, to) => items.slice(Number(from), Number(to))),
  ),
  ARRAY_COMPACT: plain(
    ["array"],
    ARRAY,
    rearranging("array_compact", (items) => items.filter((item) => item !== GAP && item !== "null")),
  ),
  ARRAY_DISTINCT: plain(
    ["array"],
    ARRAY,
    rearranging("array_distinct", (items) => [...new Set(items)]),
  ),
  ARRAY_REVERSE: plain(
    ["array"],
    ARRAY,
    rearranging("array_reverse", (items) => items.toReversed()),
  ),
  ARRAY_FLATTEN: plain(["array"], ARRAY, flatten),
  ARRAY_INTERSECTION: plain(["array", "array"], ARRAY, rearranging("array_intersection", matched(true))),
  ARRAY_EXCEPT: plain(["array", "array"], ARRAY, rearranging("array_except", matched(false))),
  ARRAYS_OVERLAP: plain(["array", "array"], BOOLEAN, (a, b) => `list_has_any(${elementsOf(a)}, ${elementsOf(b)})`),
  ARRAY_MIN: plain(["array"], VARIANT, (array) => `${sorted(array, "ASC")}[1]`),
  ARRAY_MAX: plain(["array"], VARIANT, (array) => `${sorted(array, "DESC")}[1]`),
  ARRAY_SORT: define(1, 3, (call, array, ascending?: Typed, gapsFirst?: Typed) => {
    const isAscending = !ascending || constant(call, ascending) === "true";
    const sql = once([argument(call, array, "array")], (stored) => {
      const gaps = `list_filter(${elementsOf(stored)}, ${lambda((item) => `${item} = '${GAP}'`)})`;
      const lists = [sorted(stored, isAscending ? "ASC" : "DESC"), gaps];
      const isReversed = gapsFirst ? constant(call, gapsFirst) === "true" : !isAscending;
      return unlessNull([stored], arrayOf(`list_concat(${(isReversed ? lists.toReversed() : lists).join(", ")})`));
    });
    return { sql, type: ARRAY };
  }),
  ARRAY_GENERATE_RANGE: plain(
    ["integer", "integer", "integer?"],
    ARRAY,
    (...bounds) => `CAST(to_json(range(${bounds.join(", ")})) AS VARCHAR)`,
  ),
  ARRAY_TO_STRING: plain(["array", "text"], VARCHAR, (...args) =>
    bound(args, (array, separator) => {
      const shown = lambda(
        (item) => `CASE WHEN ${item} = '${GAP}' THEN '' ELSE coalesce(${variantText(item, "shown")}, '') END`,
      );
      const texts = `list_transform(${elementsOf(array)}, ${shown})`;
      const joined = `list_reduce(${texts}, lambda _joined, _next: _joined || ${separator} || _next)`;
      return unlessNull([array, separator], `CASE WHEN ${array} = '[]' THEN '' ELSE ${joined} END`);
    }),
  ),
};
