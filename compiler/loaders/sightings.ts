// A satellite stores changes only. Some also need to know when a key was seen unchanged, and keep that beside them.
import { TIMESTAMP_NTZ, type DataType } from "../../syntax/data-types";
import { DRIVING_KEY, SEQUENCE, kindOf, type Versioned } from "../layout";
import { sightingsTable } from "../names";
import type { ColumnPlan } from "../plan";
import { and, columnOf, id, list, objectId, raw, sql, where, type Sql } from "../sql";
import type { Column } from "../vault";
import type { Load } from "./load";
import { keysIn, type KeyFilter, type Timeline, type TimelineColumns } from "./timeline/timeline";

const HASHDIFF = "DV_HASHDIFF";
const APPLIED = "DV_APPLIED_TIMESTAMP";
const LOADED = "DV_LOAD_TIMESTAMP";

/**
 * `timeline`: a late row can make a sighting a change, or the table keeps no history of its own.
 * `sequence`: a row that changed nothing must still outrank a lesser one that comes later.
 */
export function sightingsUse(table: Versioned): "timeline" | "sequence" | undefined {
  if (table.type === "reference" ? !table.history : table.lateRows === "repair") return "timeline";
  const hasTimeline = !["nonHistorized", "recordTracking"].includes(kindOf(table));
  return hasTimeline && table.source.orderBy ? "sequence" : undefined;
}

/** The columns of a table that a timeline is kept per. */
export function timelineKey(table: Versioned, hashType: DataType): readonly Column[] {
  if (table.type === "reference") return table.keys;
  return [{ name: table.kind === "effectivity" ? DRIVING_KEY : table.hashKey, type: hashType }, ...table.childKeys];
}

export function sightingsColumns(table: Versioned, hashType: DataType): ColumnPlan[] {
  const { orderBy } = table.source;
  return [
    ...timelineKey(table, hashType),
    { name: APPLIED, type: TIMESTAMP_NTZ },
    { name: HASHDIFF, type: hashType },
    ...(orderBy ? [{ name: SEQUENCE, type: orderBy.type }] : []),
    { name: LOADED, type: TIMESTAMP_NTZ },
  ].map(({ name, type }) => ({ name, type, required: false }));
}

/** The sightings as they are, as a query like a timeline's `stored`. */
export function readSightings(load: Load, table: Versioned, columns: TimelineColumns, filter?: KeyFilter): Sql {
  const key = timelineKey(table, load.hashing.type).map(({ name }) => columnOf("t", name));
  const values = columns.named(key, columnOf("t", APPLIED), columnOf("t", HASHDIFF), columnOf("t", SEQUENCE));
  return sql`
    SELECT ${list([...values, sql`${columnOf("t", LOADED)} AS loaded`])}
    FROM ${objectId(sightingsTable(load.settings, table.table))} t
    ${where(key[0] && filter?.(key[0]))}`;
}

/** Adds the table's sightings to its timeline, if it keeps any. */
export function withSightings(load: Load, table: Versioned, timeline: Timeline): Timeline {
  const use = sightingsUse(table);
  if (!use) return timeline;
  const { columns, payload } = timeline;
  const traits = payload?.traits ?? [];
  const sequence = columns.isOrdered && sql`s.sequence_no`;
  const sighted = (filter: KeyFilter): Sql => {
    const rows = readSightings(load, table, columns, filter);
    if (use === "timeline" && !payload?.hasEvolved) return rows;
    const fromStored = ["state", ...traits].map((name) => raw(use === "timeline" ? `p.${name}` : `NULL AS ${name}`));
    return sql`
      SELECT ${list([columns.instant("s"), sequence, ...fromStored, use === "timeline" ? sql`s.loaded` : sql`NULL AS loaded`])}
      FROM (
        ${rows}
      ) s
      ${use === "timeline" && sql`JOIN ${storedPayloads(timeline, filter)} p ON ${columns.sameKey("p", "s")} AND p.hashdiff = s.state`}`;
  };
  return { ...timeline, sighted };
}

/** Once attributes have changed, a sighting stands for the stored row whose hashdiff it has. */
function storedPayloads({ columns, stored, payload }: Timeline, filter: KeyFilter): Sql {
  return sql`
    (
      SELECT DISTINCT ${list([columns.key(), sql`hashdiff`, sql`state`, ...(payload?.traits ?? []).map(raw)])}
      FROM (
        ${stored(filter)}
      )
    )`;
}

export function recordSightings(load: Load, table: Versioned, timeline: Timeline): Sql | undefined {
  const use = sightingsUse(table);
  if (!use) return undefined;
  const { columns, verdicts } = timeline;
  const isStaged = keysIn(sql`observed`);
  const translates = use === "timeline" && timeline.payload?.hasEvolved;
  const hashdiff = translates ? sql`COALESCE(p.hashdiff, o.state)` : sql`o.state`;
  const isRecorded = and([
    columns.sameInstant("s", "o"),
    sql`s.state = ${hashdiff}`,
    columns.isOrdered && sql`COALESCE(s.sequence_no >= o.sequence_no, o.sequence_no IS NULL)`,
  ]);
  const translation = sql`
    LEFT JOIN (
      SELECT ${columns.key()}, state, MAX(hashdiff) AS hashdiff
      FROM ${translates && storedPayloads(timeline, isStaged)}
      GROUP BY ${columns.key()}, state
    ) p ON ${columns.sameKey("p", "o")} AND p.state = o.state`;
  return sql`
    -- Remember each version that counted, changed or not.
    INSERT INTO ${objectId(sightingsTable(load.settings, table.table))} (
      ${list(sightingsColumns(table, load.hashing.type).map(({ name }) => id(name)))})
    WITH observed AS (
      SELECT ${columns.instant()}, state${columns.isOrdered && sql`, MAX(sequence_no) AS sequence_no`}
      FROM (
        ${timeline.observed}
      )
      GROUP BY ${columns.instant()}, state
    )
    SELECT ${list([columns.instant("o"), hashdiff, columns.isOrdered && sql`o.sequence_no`, sql`:load_timestamp`])}
    FROM observed o
    ${translates && translation}
    LEFT JOIN ${verdicts} v ON ${columns.sameVersion("v", "o")} AND v.verdict IN ('IGNORED', 'CONFLICT')
    LEFT JOIN (
      ${readSightings(load, table, columns)}
    ) s ON ${isRecorded}
    WHERE v.verdict IS NULL AND s.state IS NULL;`;
}
