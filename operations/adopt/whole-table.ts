// What a sample cannot show: whether the sources' keys are the stored ones, and whether periods can be loaded on.
import type { Scope } from "../../compiler/audit/scope";
import {
  DRIVING_KEY,
  END_DATE,
  END_OF_TIME,
  appliedColumn,
  hasHashKey,
  hasPartners,
  tracksOf,
} from "../../compiler/layout";
import { columnOf, id, sql, type Sql } from "../../compiler/sql";
import { stagingQuery } from "../../compiler/staging";
import type { Column, Feed, HubKey, LinkKey, LoadedTable, Satellite, Source } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { ifReadable } from "../audit/check";
import { count } from "../format";

/** Stored rows may hash as the model says while a source's do not, if its columns or their types are mapped wrongly. */
export async function unmetSources(
  connection: Connection,
  scope: Scope,
  table: LoadedTable,
  size: number,
): Promise<string[]> {
  if (!hasHashKey(table) || table.readOnly) return [];
  const limits = new Set<string>();
  const stored = columnOf("t", table.hashKey);
  for (const [source, key] of stagedKeys(scope, table)) {
    const query = sql`
      SELECT COUNT(*), COUNT(${stored}) FROM (
        SELECT DISTINCT ${id(key.name)} AS hash_key FROM (
          ${stagingQuery(scope.settings, scope.staging(source)).query}
        ) WHERE ${scope.hashing.isReal(id(key.name))} ORDER BY 1 LIMIT ${size}
      ) s LEFT JOIN ${scope.table(table)} t ON ${stored} = s.hash_key`;
    const [staged = 0, met = 0] = (await ifReadable(connection.execute(String(query))))?.rows[0]?.map(Number) ?? [];
    if (staged === 0 || met > 0) continue;
    limits.add(
      `It has none of the ${count(staged, "key")} sampled from "${source.label}". Unless those are all new, check that source's key columns and their types, or they load once more under other hashes.`,
    );
  }
  return [...limits];
}

function stagedKeys(scope: Scope, table: Extract<LoadedTable, { hashKey: string }>): [Source, Column][] {
  if ("parent" in table) {
    return tracksOf(table).map(({ source, parent }) => [
      source,
      parent.table.kind.stagedKey(scope.staging(source), parent.table, parent.key),
    ]);
  }
  const feeds: readonly Feed<HubKey | LinkKey>[] = table.feeds;
  return feeds.flatMap(({ source, keys }) =>
    keys.map((key): [Source, Column] => [source, table.kind.stagedKey(scope.staging(source), table, key)]),
  );
}

/** Rows that AutomateDV stores, and that a timeline would misread and then restate. */
export async function periodProblems(connection: Connection, scope: Scope, table: Satellite): Promise<string[]> {
  if (!table.layout?.period || table.readOnly) return [];
  const counted = async (query: Sql): Promise<number> => Number((await connection.execute(String(query))).rows[0]?.[0]);
  const [key, applied, end] = [id(table.hashKey), id(appliedColumn(table)), id(END_DATE.name)];
  const problems: string[] = [];
  const distant = await counted(
    sql`SELECT COUNT(*) FROM ${scope.table(table)} t WHERE YEAR(${end}) BETWEEN 2900 AND 9998`,
  );
  if (distant > 0) {
    problems.push(
      `${count(distant, "row ends", "rows end")} centuries from now, but only the year 9999 means open here. Bring them into a new table with dv adopt --from, through a view that says 9999-12-31.`,
    );
  }
  if (!hasPartners(table)) return problems;
  const crowded = await counted(sql`
    WITH spans AS (
      SELECT ${id(DRIVING_KEY)} AS driving, ${key} AS link, ${applied} AS since, ${end} = ${END_OF_TIME} AS is_open,
        COALESCE(LEAD(${applied}) OVER (PARTITION BY ${key} ORDER BY ${applied}, ${id(table.audit.loaded)}, ${end} DESC), ${END_OF_TIME}) AS till
      FROM ${scope.table(table)} t
    )
    SELECT COUNT(DISTINCT a.driving) FROM spans a JOIN spans b ON b.driving = a.driving AND b.link <> a.link
    WHERE a.is_open AND b.since >= a.since AND b.since < a.till AND (b.is_open OR b.since > a.since)`);
  if (crowded > 0) {
    problems.push(
      `For ${count(crowded, "driving key")}, a link is open while another one opens or closes, and a driving key has one partner at a time. Remove drivingKey: links then close only by deletedWhen or a full extract.`,
    );
  }
  return problems;
}
