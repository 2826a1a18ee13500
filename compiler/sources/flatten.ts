// With `flatten`, a source has a row for each element of an array.
import { withInputs } from "../lineage/user-sql";
import { id, raw, sql, list, type Sql } from "../sql";
import type { Column, Source } from "../vault";

/** Rules read the element and its place under these names, so that a new `as` is no change of meaning. */
export const ELEMENT = "DV$ELEMENT";
export const INDEX = "DV$INDEX";

/** `array` is SQL over the columns of `rows`. Without `columns`, all of them are kept. */
export function flattened(rows: Sql, array: string, columns?: readonly Sql[]): Sql {
  const kept = columns?.map((column) => sql`r.${column}`) ?? [sql`r.*`];
  return sql`
    (
      SELECT ${list([...kept, sql`f.VALUE AS ${id(ELEMENT)}`, sql`f.INDEX AS ${id(INDEX)}`])}
      FROM ${rows} r,
        LATERAL FLATTEN(INPUT => ${raw(array)}, OUTER => TRUE, MODE => 'ARRAY') f
    )`;
}

/** Holds where something else stands in the array's place. FLATTEN would take it for an empty one. */
export function isNoArray(array: string, index: Sql): Sql {
  return sql`${index} IS NULL AND TYPEOF(${raw(array)}::VARIANT) NOT IN ('ARRAY', 'NULL_VALUE')`;
}

export function differByElement(source: Source, columns: readonly Pick<Column, "name">[]): boolean {
  if (!source.flatten) return false;
  const inputs = withInputs(
    source,
    columns.map(({ name }) => name),
  );
  return inputs.has(ELEMENT) || inputs.has(INDEX);
}
