// Hubs and links are lists of keys. They are merged, and only `last_seen_date` ever changes.
import { and, columnOf, countWhere, id, list, or, raw, sql, unionAll, type Sql } from "../sql";
import type { Feed, Hub, Link, Source } from "../vault";
import type { Assignment, Load } from "./load";

/** One place where the batch holds a key. */
interface Occurrence {
  readonly hashKey: Sql;
  readonly values: readonly Sql[];
  readonly isHeldBack?: Sql;
}

export function feedOf<Each extends Feed<unknown>>(feeds: readonly Each[], source: Source): Each {
  const feed = feeds.find((each) => each.source === source);
  if (!feed) throw new Error(`The source ${source.name} does not feed this table.`);
  return feed;
}

export function anyKnown(load: Load, occurrences: readonly { readonly hashKey: Sql }[]): Sql {
  const condition = or(occurrences.map(({ hashKey }) => sql`${hashKey} <> ${load.hashing.unknown}`));
  return occurrences.length > 1 ? sql`(${condition})` : condition;
}

export function mergeKeys(
  load: Load,
  table: Hub | Link,
  columns: readonly string[],
  occurrences: readonly Occurrence[],
  usable: Sql,
): Sql[] {
  const parts = columns.map((_, index) => raw(`part_${index + 1}`));
  const staged = (withValues: boolean): Sql =>
    unionAll(
      occurrences.map(({ hashKey, values, isHeldBack }) => {
        const named = withValues ? values.map((value, index) => sql`${value} AS ${parts[index]}`) : [];
        const isKnown = occurrences.length > 1 && sql`${hashKey} <> ${load.hashing.unknown}`;
        return sql`
          SELECT ${list([sql`${hashKey} AS hash_key`, sql`${load.applied} AS applied`, ...named])}
          FROM ${load.batch} b
          WHERE ${and([usable, isKnown, isHeldBack && sql`NOT (${isHeldBack})`])}`;
      }),
    );

  const { lastSeen } = table.audit;
  const key = columnOf("t", table.hashKey);
  const isBehind = (seen: Sql): Sql | undefined =>
    lastSeen === undefined ? undefined : sql`COALESCE(${columnOf("t", lastSeen)} < ${seen}, TRUE)`;
  const row: Assignment[] = [
    [table.hashKey, sql`s.hash_key`],
    ...columns.map((column, index): Assignment => [column, sql`s.${parts[index]}`]),
    ...(lastSeen === undefined ? [] : [[lastSeen, sql`s.last_seen`] as const]),
    ...load.audit(sql`s.applied`),
  ];

  const merge = sql`
    -- A new key takes its values from its earliest row.
    MERGE INTO ${load.target} t
    USING (
      SELECT ${list([sql`hash_key`, sql`applied`, ...parts])}, MAX(applied) OVER (PARTITION BY hash_key) AS last_seen
      FROM (
        ${staged(true)}
      )
      QUALIFY ROW_NUMBER() OVER (PARTITION BY hash_key ORDER BY ${list([sql`applied`, ...parts])}) = 1
    ) s ON ${key} = s.hash_key
    ${lastSeen !== undefined && sql`WHEN MATCHED AND ${isBehind(sql`s.last_seen`)} THEN UPDATE SET ${id(lastSeen)} = s.last_seen`}
    WHEN NOT MATCHED THEN INSERT (${list(row.map(([column]) => id(column)))})
      VALUES (${list(row.map(([, value]) => value))});
    updated := SQLROWCOUNT;`;

  const isUnaccounted = or([sql`${key} IS NULL`, isBehind(sql`s.applied`)]);
  const reconcile = sql`
    -- Reconcile: each staged key is stored once${lastSeen !== undefined && sql`, and was last seen no earlier than its row`}.
    SELECT ${countWhere(isUnaccounted)},
      COUNT(*) - COALESCE(MAX(s.staged_rows), 0),
      COUNT(DISTINCT IFF(${load.isOwnRow("t")}, s.hash_key, NULL)),
      MIN(s.applied)
    INTO :unaccounted, :duplicates, :inserted, :first_applied
    FROM (
      SELECT hash_key, applied, COUNT(*) OVER () AS staged_rows
      FROM (
        ${staged(false)}
      )
    ) s
    LEFT JOIN ${load.target} t ON ${key} = s.hash_key;
    updated := updated - inserted;`;
  return [merge, reconcile];
}
