// A stream whose table is replaced says that it has no data (see `objects/stream/lost.ts`). The loader of a table that is
// updated in place can do without its stream, once it has been told.
import { WAKE_CALLS } from "../bookkeeping";
import { filled } from "../fill";
import { inUtilities, timerTask } from "../names";
import type { GraphPlan, StreamPlan } from "../plan";
import type { Settings } from "../settings";
import { id, immediate, list, objectId, sql, text, unionAll, type Sql } from "../sql";
import { STREAM_PREFIXES } from "../streams";

export const STREAM_WATCH = timerTask("DV_STREAMS");

/** For the rows `s` of SHOW STREAMS. Undefined if no source is updated in place. */
export function lostPlace(streams: readonly StreamPlan[]): { join: Sql; condition: Sql } | undefined {
  const sources = [...new Set(streams.flatMap(({ source }) => (source?.updatedInPlace ? source : [])))];
  const read = sources.flatMap(({ name, origin }) =>
    origin.kind === "table" ? { source: name, ...origin.table } : [],
  );
  if (read.length === 0) return undefined;
  const listed = (names: Sql): Sql => sql`',' || REPLACE(REPLACE(${names}, '"', ''), ', ', ',') || ','`;
  const tables = [...new Set(read.map(({ database }) => database))].map((database) => {
    const here = read.filter((table) => table.database === database);
    const rows = here.map(({ source, schema, name }) =>
      list([`${STREAM_PREFIXES.inPlace}${source}_TO_`, schema, name].map(text)),
    );
    return sql`
      SELECT r.prefix, t.CREATED, t.TABLE_NAME = r.table_name AS is_named,
        ${listed(sql`t.TABLE_CATALOG || '.' || t.TABLE_SCHEMA || '.' || t.TABLE_NAME`)} AS listed
      FROM ${id(database)}.INFORMATION_SCHEMA.TABLES t
      JOIN (VALUES ${list(rows.map((row) => sql`(${row})`))}) r (prefix, schema_name, table_name) ON r.schema_name = t.TABLE_SCHEMA
      WHERE t.TABLE_TYPE = 'BASE TABLE' AND t.TABLE_SCHEMA IN (${list([...new Set(here.map(({ schema }) => schema))].map(text))})`;
  });
  return {
    join: sql`
      LEFT JOIN (
        ${unionAll(tables)}
      ) newer ON newer.CREATED > s."created_on" AND STARTSWITH(s."name", newer.prefix)
        AND (newer.is_named OR CONTAINS(${listed(sql`s."base_tables"`)}, newer.listed))`,
    condition: sql`STARTSWITH(s."name", ${text(STREAM_PREFIXES.inPlace)}) AND (s."stale"::VARCHAR = 'true' OR newer.prefix IS NOT NULL)`,
  };
}

/** Where only streams start a run, a timer starts one for such a stream. `findStates` sets `stream_states`. */
export function planStreamWatch(settings: Settings, findStates: Sql): GraphPlan {
  const block = sql`
    DECLARE
      new_streams ARRAY;
      stream_states OBJECT;
    BEGIN
      ${findStates}
      IF (CONTAINS(TO_JSON(stream_states), ${text(`"${STREAM_PREFIXES.inPlace}`)})) THEN
        INSERT INTO ${objectId(inUtilities(settings, WAKE_CALLS))} SELECT ${text(STREAM_WATCH)}, SYSDATE();
      END IF;
    END;`;
  return {
    root: STREAM_WATCH,
    tasks: [
      {
        name: inUtilities(settings, STREAM_WATCH),
        owner: "vault",
        role: "timer",
        comment: "Starts a run if a table that is updated in place has to be read whole",
        after: [],
        compute: settings.warehouses.keys,
        timeoutMs: settings.timeoutMs,
        schedule: { minutes: 60 },
        paused: settings.paused,
        suspendAfterFailures: 0,
        errorIntegration: settings.errorIntegration,
        body: immediate(filled(block)),
      },
    ],
  };
}
