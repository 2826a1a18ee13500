import { DATE, TIMESTAMP_NTZ } from "../../syntax/data-types";
import type { Context } from "../context";
import { BEGINNING_OF_TIME, appliedColumn } from "../layout";
import { inVault } from "../names";
import { id, join, list, objectId, sql, unionAll, type Sql } from "../sql";
import type { Hub, Pit, Satellite } from "../vault";
import { SNAPSHOT_DATE, date } from "./calendar";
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
 * Makes one row for each key and day that has a version or a snapshot, and then fills each satellite's gaps from the
 * days before. No version is joined to a date, and the history before the first snapshot is a single row.
 */
function pitRows({ settings, hashing }: Context, { hub, satellites, from }: Pit, calendar: Sql, only?: Selection): Sql {
  const [key, day] = [id(hub.hashKey), id(SNAPSHOT_DATE)];
  const versionsIn = (table: Hub | Satellite, part: number): Sql => {
    const [hashKey, loaded] = [sql`v.${id(table.hashKey)}`, sql`v.${id(table.audit.loaded)}`];
    return sql`
      SELECT ${part} AS part, ${hashKey} AS hash_key, v.${id(appliedColumn(table))} AS applied, ${loaded} AS loaded
      FROM ${objectId(inVault(settings, table.table))} v
      ${part === 0 && sql`WHERE ${isNoSentinel(hashKey, hashing)}`}`;
  };
  const eachTime = (value: (time: Sql, part: number) => Sql): Sql =>
    join(
      satellites.flatMap((_, index) =>
        [sql`applied`, sql`loaded`].map((time) => sql`${value(time, index + 1)} AS ${time}_${index + 1}`),
      ),
      ",\n",
    );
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
    -- Each day's last version. Part 0 is the hub, and the satellites follow.
    versions AS (
      SELECT v.part, v.hash_key, v.applied, v.loaded,
        GREATEST(v.applied::DATE, ${date(from)}${only && sql`, t.${id(SINCE)}`}) AS on_day
      FROM (
        ${unionAll([hub, ...satellites].map(versionsIn))}
      ) v
      ${only && sql`JOIN ${only.touched} t ON t.${key} = v.hash_key AND v.loaded <= ${only.loadedBy}`}
      QUALIFY ROW_NUMBER() OVER (PARTITION BY v.hash_key, v.part, on_day ORDER BY v.applied DESC, v.loaded DESC) = 1
    ),
    first_days AS (
      SELECT hash_key, MIN(on_day) AS first_day
      FROM versions
      GROUP BY hash_key
      HAVING MIN(part) = 0
    ),
    key_days AS (
      SELECT hash_key, on_day, MIN(part) = 0 AS is_snapshot,
        ${eachTime((time, part) => sql`MAX(IFF(part = ${part}, ${time}, NULL))`)}
      FROM (
        SELECT hash_key, on_day, part, applied, loaded FROM versions WHERE part > 0
        UNION ALL
        SELECT f.hash_key, c.${day}, 0, NULL, NULL FROM first_days f JOIN calendar c ON c.${day} >= f.first_day
      )
      GROUP BY hash_key, on_day
    ),
    pointers AS (
      SELECT d.hash_key, d.on_day,
        ${eachTime(
          (time, part) => sql`
            LAST_VALUE(d.${time}_${part}) IGNORE NULLS OVER (
              PARTITION BY d.hash_key ORDER BY d.on_day ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)`,
        )}
      FROM key_days d
      QUALIFY d.is_snapshot
    )
    SELECT ${list([sql`hash_key AS ${key}`, sql`on_day AS ${day}`, ...pointers])}
    FROM pointers`;
}
