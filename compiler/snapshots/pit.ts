import { DATE, TIMESTAMP_NTZ } from "../../syntax/data-types";
import type { Context } from "../context";
import { BEGINNING_OF_TIME, appliedColumn } from "../layout";
import { inVault } from "../names";
import { and, id, join, list, objectId, sql, unionAll, type Sql } from "../sql";
import type { Hub, Pit, Satellite } from "../vault";
import { SNAPSHOT_DATE, dayAfter } from "./calendar";
import { SINCE, isNoSentinel, type Content, type Selection } from "./content";

/** The three columns of a PIT that point at one version in a satellite. */
export function pointer({ name }: Satellite): Record<"hashKey" | "applied" | "loaded", string> {
  return {
    hashKey: `${name}_DV_HASHKEY`,
    applied: `${name}_DV_APPLIED_TIMESTAMP`,
    loaded: `${name}_DV_LOAD_TIMESTAMP`,
  };
}

export function pitContent(context: Context, pit: Pit): Content {
  const { hub, satellites } = pit;
  const hash = context.hashing.type;
  const inputs = [hub, ...satellites];
  return {
    columns: [
      { name: hub.hashKey, type: hash },
      { name: SNAPSHOT_DATE, type: DATE },
      ...satellites.map(pointer).flatMap(({ hashKey, applied, loaded }) => [
        { name: hashKey, type: hash },
        { name: applied, type: TIMESTAMP_NTZ },
        { name: loaded, type: TIMESTAMP_NTZ },
      ]),
    ],
    subject: [hub.hashKey],
    inputs,
    touched: (changes) => sql`
      SELECT hash_key, MIN(since)
      FROM (
        ${unionAll(inputs.map(changes))}
      )
      GROUP BY hash_key`,
    rows: (calendar, only) => pitRows(context, pit, calendar, only),
  };
}

/**
 * Puts a key's versions and the ends of its snapshot days into one timeline, where each day's end takes the last
 * version before it. That is one sort, and no version is joined to a date.
 */
function pitRows({ settings, hashing }: Context, { hub, satellites }: Pit, calendar: Sql, only?: Selection): Sql {
  const [key, day] = [id(hub.hashKey), id(SNAPSHOT_DATE)];
  const versionsIn = (table: Hub | Satellite, part: number): Sql => {
    const [hashKey, loaded] = [sql`v.${id(table.hashKey)}`, sql`v.${id(table.audit.loaded)}`];
    const conditions = [
      part === 0 && isNoSentinel(hashKey, hashing),
      only && sql`${loaded} <= ${only.loadedBy}`,
      only && sql`${hashKey} IN (SELECT t.${key} FROM ${only.touched} t)`,
    ];
    return sql`
      SELECT ${part} AS part, ${hashKey} AS hash_key, v.${id(appliedColumn(table))} AS applied, ${loaded} AS loaded
      FROM ${objectId(inVault(settings, table.table))} v
      ${conditions.some(Boolean) && sql`WHERE ${and(conditions)}`}`;
  };
  const latest = (column: Sql, part: number): Sql => sql`
    LAST_VALUE(IFF(part = ${part}, ${column}, NULL)) IGNORE NULLS OVER (
      PARTITION BY hash_key ORDER BY applied, part, loaded ROWS UNBOUNDED PRECEDING) AS ${column}_${part}`;
  const pointers = satellites
    .map(pointer)
    .flatMap(({ hashKey, applied, loaded }, index) => [
      sql`IFF(applied_${index + 1} IS NULL, ${hashing.unknown}, hash_key) AS ${id(hashKey)}`,
      sql`COALESCE(applied_${index + 1}, ${BEGINNING_OF_TIME}) AS ${id(applied)}`,
      sql`COALESCE(loaded_${index + 1}, ${BEGINNING_OF_TIME}) AS ${id(loaded)}`,
    ]);

  return sql`
    WITH calendar AS (
      ${calendar}
    ),
    -- Part 0 is the hub, and the satellites follow.
    versions AS (
      ${unionAll([hub, ...satellites].map(versionsIn))}
    ),
    first_days AS (
      SELECT hash_key, MIN(applied)::DATE AS first_day
      FROM versions
      GROUP BY hash_key
      HAVING MIN(part) = 0
    ),
    -- As part 0, the end of a day comes before the versions of that same instant.
    timeline AS (
      SELECT hash_key, part, applied, loaded, NULL::DATE AS ${day}
      FROM versions
      WHERE part > 0
      UNION ALL
      SELECT f.hash_key, 0, ${dayAfter(sql`c.${day}`)}::TIMESTAMP_NTZ, NULL, c.${day}
      FROM first_days f
      ${only && sql`JOIN ${only.touched} t ON t.${key} = f.hash_key`}
      JOIN calendar c ON c.${day} >= ${only ? sql`GREATEST(f.first_day, t.${id(SINCE)})` : sql`f.first_day`}
    ),
    pointers AS (
      SELECT hash_key, ${day},
        ${join(
          satellites.flatMap((_, index) => [latest(sql`applied`, index + 1), latest(sql`loaded`, index + 1)]),
          ",\n",
        )}
      FROM timeline
      QUALIFY part = 0
    )
    SELECT ${list([sql`hash_key AS ${key}`, day, ...pointers])}
    FROM pointers`;
}
