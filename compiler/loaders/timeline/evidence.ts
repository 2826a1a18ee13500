// What the load rules start from: a key's staged versions, and those that are stored or were seen.
import { countWhere, list, or, raw, sql, unionAll, type Part, type Sql } from "../../sql";
import { type KeyFilter, type Timeline } from "./timeline";

export function openKeys({ columns, decisions }: Timeline): KeyFilter {
  return columns.keysIn(decisions, sql`decision = 'UNDECIDED'`);
}

export function traits({ payload }: Timeline, alias?: string): Sql[] {
  return (payload?.traits ?? []).map((name) => raw(alias ? `${alias}.${name}` : name));
}

export function observed(timeline: Timeline): Sql {
  const { columns, decisions, sightings } = timeline;
  const version = [columns.version("o"), ...traits(timeline, "o")];
  const contested = sightings?.contested?.(openKeys(timeline));
  const held = sightings?.held;
  const facts = [
    held && sql`MIN(h.held) AS held`,
    columns.isOrdered && sql`MAX(o.sequence_no) AS sequence_no`,
    contested && sql`COUNT(c.applied) > 0 AS is_contested`,
  ];
  return sql`
    observed AS (
      SELECT ${list([...version, ...facts])}
      FROM (
        ${timeline.observed}
      ) o
      JOIN ${decisions} v ON ${columns.sameKey("v", "o")} AND v.decision = 'UNDECIDED'
      ${
        contested &&
        sql`
          LEFT JOIN (
            ${contested}
          ) c ON ${columns.sameVersion("c", "o")}`
      }
      ${
        held &&
        sql`
          LEFT JOIN (
            SELECT * FROM (
              ${sightings.all(openKeys(timeline))}
            )
            QUALIFY held IS NOT NULL AND COUNT(loaded) OVER (PARTITION BY ${columns.version()}) = 0
          ) h ON ${columns.sameInstant("h", "o")} AND (${or([sql`h.${columns.state} = o.${columns.state}`, held.mayBeMerged])})`
      }
      GROUP BY ${list(version)}
    )`;
}

/** A query for the stored and the sighted versions, with `loaded` and `is_stored`. */
export function storedAndSighted(timeline: Timeline): Sql {
  const { columns, stored, sightings } = timeline;
  const from = (query: Sql, isStored: Sql): Sql => sql`
    SELECT ${list([columns.all(), ...traits(timeline), sql`loaded`, sql`${isStored} AS is_stored`])}
    FROM (
      ${query}
    )`;
  const isOpen = openKeys(timeline);
  return unionAll([from(stored(isOpen), sql`TRUE`), sightings?.counted && from(sightings.counted(isOpen), sql`FALSE`)]);
}

/** Over those rows: when the key's sightings begin. What was read before then is known only if it was stored. */
export function trackedSince({ columns }: Timeline): Sql {
  return sql`COALESCE(MIN(IFF(is_stored, NULL, loaded)) OVER (PARTITION BY ${columns.key()}), :load_timestamp)`;
}

/** Holds for a version that was in a conflict, and is read again beside the rival that has loaded since. */
export function hasLostConflict({ columns, sightings }: Timeline): Part {
  const winners = sql`${countWhere(sql`is_contested AND is_known`)} OVER (PARTITION BY ${columns.instant()})`;
  return sightings?.contested && sql`(is_contested AND ${winners} > 0)`;
}

/** Among the rows `o` of an instant, holds for one that stands alone, and that no greater sequence has settled. */
export function isOnlyVersion({ columns }: Timeline): Sql {
  const isUnsettled = columns.isOrdered && sql` AND EQUAL_NULL(o.sequence_no, o.known_sequence)`;
  return sql`o.versions = 1${isUnsettled}`;
}
