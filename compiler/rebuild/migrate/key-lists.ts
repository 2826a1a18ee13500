// The rows of a hub or link under the new model.

import { convert } from "../../hashing/value-text";
import { columnOf, id, join, list, sql, text, type Sql } from "../../sql";
import type { Hub, Link } from "../../vault";
import { runsByTime, tasksOf } from "../run-audit";
import type { NewTable } from "../work";
import type { ColumnMap } from "./columns";
import { part, role, type KeyMaps } from "./key-maps";
import type { Pair, Pairs } from "./pairs";

export async function keyListTable(pairs: Pairs, maps: KeyMaps, columns: ColumnMap): Promise<NewTable> {
  const { table, old } = columns.pair as Pair<Hub | Link>;
  const isLink = "roles" in table;
  const map =
    pairs.isRekeyed(table) || (!isLink && !columns.origins.has(table.audit.collisionCode ?? table.hashKey))
      ? await maps.of(table)
      : undefined;
  const given = new Map<string | undefined, Sql>(
    map && [
      [table.hashKey, pairs.isRekeyed(table) ? sql`m.new_key` : sql`m.old_key`],
      [table.audit.collisionCode, sql`m.code`],
      ...(isLink ? table.roles : []).map(({ hashKey }, index) => [hashKey, sql`m.${role(index)}`] as const),
      ...(isLink ? table.childKeys : table.keys).map(
        (name, index) => [name, sql`IFF(${columnOf("t", name)} IS NULL, NULL, m.${part(index)})`] as const,
      ),
    ],
  );
  const seen = isLink ? undefined : maps.sightingsOf(table);
  const valueOf = (column: (typeof columns.planned)[number]): Sql =>
    given.get(column.name) ?? columns.valueOf(column, convert);
  const shared = seen && !isLink ? ofSharedKeys(pairs, table, seen) : undefined;
  const values = columns.planned.map(
    (column) => sql`${shared?.value(column.name, valueOf(column)) ?? valueOf(column)} AS ${id(column.name)}`,
  );
  const rows = sql`
    SELECT ${list([...values, ...columns.carried.map((name) => columnOf("t", name))])}
    FROM ${columns.oldRows} t
    ${map && sql`JOIN ${map} m ON m.old_key = ${columnOf("t", old.hashKey)}`}
    ${shared?.joins}`;
  return columns.newTable(rows, sql`SELECT COUNT(*) FROM ${seen ? map : columns.oldRows}`);
}

/** A key that two sources have brought becomes two. Each is dated by the first and the last that the vault holds of it. */
function ofSharedKeys(pairs: Pairs, hub: Hub, seen: Sql): { joins: Sql; value(name: string, own: Sql): Sql } {
  const { audit, feeds } = hub;
  const bySource = (value: (feed: Hub["feeds"][number]) => string | undefined): Sql =>
    sql`CASE s.source ${join(
      feeds.map((feed) => sql`WHEN ${text(feed.source.name)} THEN ${text(value(feed))}`),
      " ",
    )} END`;
  const ofSecond = new Map([
    [audit.task, bySource(({ source }) => tasksOf(pairs.after.vault, hub, source)[0])],
    [audit.ticket, sql`run.TICKET`],
    [audit.user, sql`run.USER_ID`],
    [audit.recordSource, sql`COALESCE(run.RECORD_SOURCE, ${bySource(({ source }) => source.recordSource)}, s.source)`],
    [audit.applied, sql`COALESCE(s.applied, s.loaded)`],
    [audit.loaded, sql`s.loaded`],
  ]);
  return {
    joins: sql`
      LEFT JOIN (
        SELECT *, MAX(applied) OVER (PARTITION BY old_key, code) AS last_seen
        FROM ${seen}
        QUALIFY MIN(code) OVER (PARTITION BY old_key) <> MAX(code) OVER (PARTITION BY old_key)
          AND ROW_NUMBER() OVER (PARTITION BY old_key, code ORDER BY is_own DESC, loaded, applied NULLS LAST) = 1
      ) s ON s.old_key = m.old_key AND s.code = m.code
      LEFT JOIN ${runsByTime(pairs.after)} run ON run.LOAD_TIMESTAMP = s.loaded`,
    value(name, own) {
      if (name === audit.lastSeen) return sql`COALESCE(s.last_seen, ${own})`;
      return ofSecond.has(name) ? sql`IFF(NOT s.is_own, ${ofSecond.get(name)}, ${own})` : own;
    },
  };
}
