// A PIT over dependent children has a row for each child. Until a key has a child, it has one row without child keys.
import type { Context } from "../../context";
import { BEGINNING_OF_TIME, END_OF_TIME, appliedColumn, names } from "../../layout";
import { SNAPSHOT_DATE } from "../../snapshots/calendar";
import type { Content, Selection } from "../../snapshots/content";
import { columnOf, id, join, list, sql, unionAll, type Sql } from "../../sql";
import type { Pit, Satellite } from "../../vault";
import { pointer } from "./content";

export const hasChildren = ({ childKeys }: Satellite): boolean => childKeys.length > 0;

/** `byKey` is the PIT with a row for each key. Its pointers into dependent children give way to each child's own. */
export function withChildren(context: Context, pit: Pit, byKey: Content): Content {
  const { subject, childKeys } = pit;
  if (childKeys.length === 0) return byKey;
  const columns = byKey.columns.toSpliced(1, 0, ...childKeys);
  const ofChild = new Map(childKeys.map(({ name }, index) => [name, sql`c.child_${index + 1}`]));
  pit.satellites.filter(hasChildren).forEach((satellite, index) => {
    const { hashKey, applied, loaded } = pointer(satellite);
    ofChild.set(hashKey, sql`IFF(c.applied_${index + 1} IS NULL, ${context.hashing.unknown}, c.hash_key)`);
    ofChild.set(applied, sql`COALESCE(c.applied_${index + 1}, ${BEGINNING_OF_TIME})`);
    ofChild.set(loaded, sql`COALESCE(c.loaded_${index + 1}, ${BEGINNING_OF_TIME})`);
  });
  const day = columnOf("k", SNAPSHOT_DATE);
  const split = (keyRows: Sql, only?: Selection): Sql => sql`
    SELECT ${list(names(columns).map((name) => sql`${ofChild.get(name) ?? columnOf("k", name)} AS ${id(name)}`))}
    FROM (
      ${keyRows}
    ) k
    JOIN (
      ${childSpans(context, pit, only)}
    ) c ON c.hash_key = ${columnOf("k", subject.hashKey)} AND ${day} >= c.valid_from AND ${day} < c.valid_until`;
  return {
    ...byKey,
    columns,
    childKeys: names(childKeys),
    rows: (calendar, only) => split(byKey.rows(calendar, only), only),
    incrementalRows: (calendar) => split(byKey.incrementalRows?.(calendar) ?? byKey.rows(calendar)),
    // A new child is a new row, which no moved pointer gives.
    advance: undefined,
  };
}

/** The spans of days in which a child's pointers stay the same, and each key's span before its first child. */
function childSpans(context: Context, { subject, childKeys, satellites }: Pit, only?: Selection): Sql {
  const parts = satellites.filter(hasChildren);
  const children = childKeys.map((_, index) => sql`child_${index + 1}`);
  const child = list([sql`hash_key`, ...children]);
  const versions = parts.map((satellite, index) => {
    const [key, loaded] = [columnOf("i", satellite.hashKey), columnOf("i", satellite.audit.loaded)];
    const own = childKeys.map(({ name }, place) => sql`${columnOf("i", name)} AS child_${place + 1}`);
    const applied = columnOf("i", appliedColumn(satellite));
    return sql`
      SELECT ${list([sql`${index + 1} AS part`, sql`${key} AS hash_key`, ...own, sql`${applied} AS applied`, sql`${loaded} AS loaded`])}
      FROM ${context.table(satellite)} i
      ${only && sql`JOIN ${only.touched} t ON ${columnOf("t", subject.hashKey)} = ${key} AND ${loaded} <= ${only.loadedBy}`}`;
  });
  const times = parts.flatMap((_, index) => [sql`applied`, sql`loaded`].map((time) => ({ time, part: index + 1 })));
  const inOrder = sql`PARTITION BY ${child} ORDER BY applied, loaded, part`;
  const lastKnown = times.map(
    ({ time, part }) => sql`
      LAST_VALUE(IFF(part = ${part}, ${time}, NULL)) IGNORE NULLS OVER (
        ${inOrder} ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS ${time}_${part}`,
  );
  const key = columnOf("p", subject.hashKey);
  const childless = [
    key,
    ...children.map(() => sql`NULL`),
    sql`${BEGINNING_OF_TIME}::DATE`,
    sql`COALESCE(MIN(v.applied), ${END_OF_TIME})::DATE`,
    ...times.map(() => sql`NULL`),
  ];
  return sql`
    WITH child_versions AS (
      ${unionAll(versions)}
    )
    SELECT ${child}, applied::DATE AS valid_from,
      COALESCE(LEAD(applied) OVER (${inOrder}), ${END_OF_TIME})::DATE AS valid_until,
      ${join(lastKnown, ",\n")}
    FROM child_versions
    QUALIFY valid_from < valid_until
    UNION ALL
    SELECT ${list(childless)}
    FROM ${only?.touched ?? context.table(subject)} p
    LEFT JOIN child_versions v ON v.hash_key = ${key}
    GROUP BY ${key}`;
}
