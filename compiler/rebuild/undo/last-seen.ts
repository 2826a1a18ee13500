// `last_seen_date` is the one value of a hub or link that loads overwrite. It goes back to the latest time that is left.

import { appliedColumn, extractTime } from "../../layout";
import { and, id, or, sql, unionAll, type Sql } from "../../sql";
import { holdsRowsForLater } from "../../streams";
import type { Hub, Link, Satellite, Source } from "../../vault";
import { knownVersions } from "./evidence";
import type { LandedRows } from "./landed";
import type { UndoScope } from "./scope";

export interface Judged {
  readonly landed: LandedRows;
  readonly verdicts: Sql;
}

/** The sources from which the undone runs have moved the table's `last_seen_date`. */
export function updatersOf(scope: UndoScope, table: Hub | Link): Source[] {
  const sources = table.audit.lastSeen === undefined ? [] : table.feeds.map(({ source }) => source);
  return sources.filter((source) => (scope.pastOf(table, source)?.updated ?? 0) > 0);
}

function seenBy(scope: UndoScope, satellite: Satellite): Sql {
  // A key that an extract lacks, or whose link another has closed, was not seen.
  const isPresent =
    satellite.kind.recordsPresence && (satellite.source.extract === "full" || satellite.drivingKey.length > 0);
  return sql`SELECT key_1 AS hash_key, applied, loaded FROM (${knownVersions(scope, satellite)}) WHERE ${isPresent ? sql`NOT state` : sql`TRUE`}`;
}

/**
 * A query for the keys whose date goes back: `hash_key` and `last_seen`.
 * `ofLinks` has that query's result for each link, whose keys were seen with their hubs'.
 */
export function earlierLastSeen(
  scope: UndoScope,
  table: Hub | Link,
  judged: readonly Judged[],
  ofLinks: ReadonlyMap<Hub | Link, Sql>,
): Sql {
  const [key, lastSeen] = [id(table.hashKey), id(table.audit.lastSeen ?? "")];
  const feeds = (source: Source): boolean => table.feeds.some((feed) => feed.source === source);
  const satellites = scope.vault.satellites.filter(
    (each) => each.parent.table === table && feeds(each.source) && !extractTime(each),
  );
  const stays = (loaded: Sql): Sql => sql`NOT ${scope.isUndone(loaded)}`;
  const links = scope.vault.links.filter((link) => link.feeds.some(({ source }) => feeds(source)));
  const times = [
    sql`SELECT ${key} AS hash_key, ${id(appliedColumn(table))} AS applied FROM ${scope.table(table)}`,
    ...satellites.map(
      (each) => sql`SELECT hash_key, applied FROM (${seenBy(scope, each)}) WHERE ${stays(sql`loaded`)}`,
    ),
    ...links.flatMap((link) => {
      const earlier = ofLinks.get(link);
      const own = sql`l.${id(link.audit.lastSeen ?? appliedColumn(link))}`;
      return link.roles
        .filter(({ hub }) => hub === table)
        .map(
          ({ hashKey }) => sql`
            SELECT l.${id(hashKey)}, ${earlier ? sql`COALESCE(e.last_seen, ${own})` : own} FROM ${scope.table(link)} l
            ${earlier && sql`LEFT JOIN ${earlier} e ON e.hash_key = l.${id(link.hashKey)}`}
            WHERE ${stays(sql`l.${id(link.audit.loaded)}`)}`,
        );
    }),
    ...judged.flatMap(({ landed, verdicts }) =>
      feeds(landed.source) && landed.source.appliedAt
        ? sql`SELECT hash_key, applied FROM ${landed.keysOf(table)} WHERE row_id IN (SELECT row_id FROM ${verdicts} WHERE is_earlier)`
        : [],
    ),
  ];

  // A date that no undone run can have set stays, although the vault may hold nothing else of that time.
  const mayHaveSet = updatersOf(scope, table).map((source) => {
    if (!source.appliedAt) return scope.isUndone(sql`t.${lastSeen}`);
    const isTraced =
      source.deletedWhen === undefined &&
      source.badRows === "fail" &&
      source.checks.length === 0 &&
      table.feeds.every(({ keys }) => keys.length === 1);
    const hasKeptUp = (each: Satellite): boolean =>
      (scope.pastOf(each, source)?.last ?? "") >= (scope.pastOf(table, source)?.last ?? "");
    const witness = satellites.find(
      (each) => each.source === source && !holdsRowsForLater(source, each) && hasKeptUp(each),
    );
    return isTraced && witness
      ? sql`(t.${key}, t.${lastSeen}) IN (SELECT hash_key, applied FROM (${seenBy(scope, witness)}))`
      : sql`TRUE`;
  });
  return sql`
    SELECT t.${key} AS hash_key, h.applied AS last_seen
    FROM ${scope.table(table)} t
    JOIN (
      SELECT hash_key, MAX(applied) AS applied FROM (
        ${unionAll(times)}
      ) GROUP BY hash_key
    ) h ON h.hash_key = t.${key}
    WHERE ${and([sql`h.applied < t.${lastSeen}`, stays(sql`t.${id(table.audit.loaded)}`), sql`(${or(mayHaveSet)})`])}`;
}
