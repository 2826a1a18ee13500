import { join, sql, text, type Sql } from "../sql";

/**
 * The SHA-1 of an object with these keys, as compact JSON with the keys in byte order. `TO_JSON` promises no order,
 * so it writes only the values. A key that the object lacks counts as null.
 */
export function rowHash(object: Sql, keys: readonly string[]): Sql {
  const members = keys
    .toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)))
    .map((key, index) => {
      const label = text(`${index === 0 ? "{" : ","}${JSON.stringify(key)}:`);
      return sql`${label}, COALESCE(TO_JSON(GET(${object}, ${text(key)})), 'null')`;
    });
  return sql`
    SHA1(CONCAT(
      ${join(members, ",\n")}, '}'))`;
}
