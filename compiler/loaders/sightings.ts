// A satellite stores changes only. To know a row that it has read before, it keeps each version that it saw beside it.
import { TIMESTAMP_NTZ, type DataType } from "../../syntax/data-types";
import { DRIVING_KEY, SEQUENCE, deliveryOrder, extractTime, hasHashKey, hasPartners, type Versioned } from "../layout";
import { sightingsTable } from "../names";
import type { ColumnPlan } from "../plan";
import { and, columnOf, id, list, objectId, raw, sql, where, type Part, type Sql } from "../sql";
import { holdsRowsForLater } from "../streams";
import type { Attribute, Column } from "../vault";
import type { Load } from "./load";
import { type KeyFilter, type Timeline, type TimelineColumns } from "./timeline/timeline";

const HASHDIFF = "DV_HASHDIFF";
const CLOSES = "DV_CLOSED_LINK";
const EXTRACTED = "DV_EXTRACTED_TIMESTAMP";
const APPLIED = "DV_APPLIED_TIMESTAMP";
/** Null for a version that was read, but did not count. */
const LOADED = "DV_LOAD_TIMESTAMP";
const HELD = "DV_HELD_TIMESTAMP";

export const SIGHTED = { hashdiff: HASHDIFF, closes: CLOSES, applied: APPLIED, loaded: LOADED, held: HELD };

/** A row that is dated by its load is new each time that it is read, and so is the result of a rule. */
export function keepsSightings(table: Versioned): boolean {
  if (!table.kind.hasTimeline) return false;
  const { orderBy, appliedAt, origin } = table.source;
  const canComeAgain = origin.kind === "table" && (appliedAt ?? extractTime(table)) !== undefined;
  return canComeAgain || orderBy !== undefined || !table.kind.keepsHistory || table.lateRows === "repair";
}

/** The columns of a table that a timeline is kept per. */
export function timelineKey(
  table: Versioned,
  hashType: DataType,
): readonly (Column & Pick<Attribute, "renamedFrom">)[] {
  if (!hasHashKey(table)) return table.keys;
  const isPerDrivingKey = table.drivingKey.length > 0 && table.partners !== "many";
  return [{ name: isPerDrivingKey ? DRIVING_KEY : table.hashKey, type: hashType }, ...table.childKeys];
}

/** The column of the sightings that ranks the versions of one instant. */
export function rankColumn(table: Versioned): Column | undefined {
  const { orderBy } = table.source;
  if (orderBy) return { name: SEQUENCE, type: orderBy.type };
  return deliveryOrder(table) && { name: EXTRACTED, type: TIMESTAMP_NTZ };
}

/** A row that waits in the quarantine may be corrected meanwhile. Where nothing ranks the two, their loads must. */
function isRankedByLoad(table: Versioned): boolean {
  return keepsSightings(table) && table.kind.keepsHistory && !rankColumn(table);
}

function notesHeldRows({ staging }: Load, table: Versioned): boolean {
  // A check may change or go while its rows wait.
  const wasChecked = table.source.checks.length > 0 || staging.waitsFor !== undefined;
  return isRankedByLoad(table) && (wasChecked || holdsRowsForLater(table.source, table));
}

export function sightingsColumns(table: Versioned, hashType: DataType): ColumnPlan[] {
  const rank = rankColumn(table);
  return [
    ...timelineKey(table, hashType).map(({ name, type, renamedFrom }) => ({ name, type, renamedFrom })),
    { name: APPLIED, type: TIMESTAMP_NTZ },
    { name: HASHDIFF, type: hashType },
    ...(hasPartners(table) ? [{ name: CLOSES, type: hashType }] : []),
    ...(rank ? [rank] : []),
    { name: LOADED, type: TIMESTAMP_NTZ },
    ...(isRankedByLoad(table) ? [{ name: HELD, type: TIMESTAMP_NTZ }] : []),
  ].map((column) => ({ ...column, required: false }));
}

/** The sightings as they are, as a query like a timeline's `stored`. */
function readSightings(load: Load, table: Versioned, columns: TimelineColumns, filter?: KeyFilter, among?: Sql): Sql {
  const key = timelineKey(table, load.hashing.type).map(({ name }) => columnOf("t", name));
  const rank = rankColumn(table);
  const values = columns.named(
    key,
    columnOf("t", APPLIED),
    columnOf("t", HASHDIFF),
    rank && columnOf("t", rank.name),
    columnOf("t", CLOSES),
  );
  const held = notesHeldRows(load, table) && sql`${columnOf("t", HELD)} AS held`;
  return sql`
    SELECT ${list([...values, sql`${columnOf("t", LOADED)} AS loaded`, held])}
    FROM ${objectId(sightingsTable(load.settings, table.table))} t
    ${where(and([among, key[0] && filter?.(key[0])]))}`;
}

export function countedSightings(load: Load, table: Versioned, columns: TimelineColumns): Timeline["stored"] {
  return (filter) => readSightings(load, table, columns, filter, sql`${columnOf("t", LOADED)} IS NOT NULL`);
}

/** Adds the table's sightings to its timeline, if it keeps any. */
export function withSightings(load: Load, table: Versioned, timeline: Timeline): Timeline {
  if (!keepsSightings(table)) return timeline;
  const { columns, payload } = timeline;
  const asRecorded = countedSightings(load, table, columns);
  const traits = (payload?.traits ?? []).map((name) => sql`p.${raw(name)}`);
  const translated = (filter: KeyFilter): Sql => sql`
    SELECT ${list([columns.instant("s"), sql`COALESCE(p.hashdiff, s.hashdiff) AS hashdiff`, columns.isOrdered && sql`s.sequence_no`, ...traits, sql`s.loaded`])}
    FROM (
      ${asRecorded(filter)}
    ) s
    LEFT JOIN ${storedPayloads(timeline, filter)} p ON ${columns.sameKey("p", "s")} AND p.stored_hashdiff = s.hashdiff`;
  const contested = (filter: KeyFilter): Sql =>
    readSightings(load, table, columns, filter, sql`${columnOf("t", LOADED)} IS NULL`);
  const names = sightingsColumns(table, load.hashing.type).flatMap(({ name }) => (name === HELD ? [] : id(name)));
  const sightings = {
    into: sql`${objectId(sightingsTable(load.settings, table.table))} (${list(names)})`,
    held: notesHeldRows(load, table)
      ? { mayBeMerged: table.kind.storesSets ? load.isRereading : undefined }
      : undefined,
    all: (filter?: KeyFilter) => readSightings(load, table, columns, filter),
    counted: !table.kind.keepsHistory ? undefined : payload?.hasEvolved ? translated : asRecorded,
    contested: load.source.badRows === "quarantine" && canConflict(table) ? contested : undefined,
    repairs: table.lateRows === "repair",
  };
  return { ...timeline, sightings };
}

function canConflict(table: Versioned): boolean {
  return table.kind.recordsPresence ? hasPartners(table) : !table.kind.storesSets;
}

/** Once attributes have changed, a sighting stands for the stored row whose hashdiff it has. */
function storedPayloads({ columns, stored, payload }: Timeline, filter: KeyFilter): Sql {
  return sql`
    (
      SELECT DISTINCT ${list([columns.key(), sql`stored_hashdiff`, sql`hashdiff`, ...(payload?.traits ?? []).map(raw)])}
      FROM (
        ${stored(filter)}
      )
    )`;
}

/** `versionsOf` gives the versions that the rows of the batch make which meet a condition. */
export function recordHeldRows(
  load: Load,
  table: Versioned,
  { columns, sightings }: Timeline,
  usable: Sql,
  versionsOf: (rows: Sql) => Sql,
): Part {
  if (!sightings?.held) return false;
  const names = [...timelineKey(table, load.hashing.type).map(({ name }) => name), APPLIED, HASHDIFF];
  if (columns.namesLinks) names.push(CLOSES);
  return sql`
    -- Remember when a version was first held back, so that it does not undo a correction that overtakes it.
    INSERT INTO ${objectId(sightingsTable(load.settings, table.table))} (${list([...names, HELD].map(id))})
    SELECT DISTINCT ${columns.version("o")}, :load_timestamp
    FROM (
      ${versionsOf(sql`NOT COALESCE(${usable}, FALSE)`)}
    ) o
    LEFT JOIN (
      ${readSightings(load, table, columns, undefined, sql`${columnOf("t", HELD)} IS NOT NULL`)}
    ) h ON ${columns.sameVersion("h", "o")}
    WHERE h.held IS NULL AND o.${columns.firstKey} IS NOT NULL AND o.applied IS NOT NULL;`;
}

interface Noted {
  /** What the batch says, where that is more than the timeline takes. */
  readonly observed?: Sql;
  readonly only?: KeyFilter;
}

export function recordSightings(load: Load, table: Versioned, timeline: Timeline, noted: Noted = {}): Part {
  const { columns, decisions, sightings, payload } = timeline;
  if (!sightings) return false;
  const { observed = timeline.observed, only } = noted;
  const { state } = columns;
  const recorded = payload?.hasEvolved ? sql`COALESCE(p.stored_hashdiff, o.hashdiff)` : sql`o.${state}`;
  const translation =
    payload?.hasEvolved &&
    sql`
      LEFT JOIN (
        SELECT ${columns.key()}, hashdiff, MAX(stored_hashdiff) AS stored_hashdiff
        FROM ${storedPayloads(timeline, columns.keysIn(sql`observed`))}
        GROUP BY ${columns.key()}, hashdiff
      ) p ON ${columns.sameKey("p", "o")} AND p.hashdiff = o.hashdiff`;
  const isRecorded = and([
    columns.sameInstant("s", "o"),
    sql`s.${state} = ${recorded}`,
    columns.namesLinks && sql`EQUAL_NULL(s.closes, o.closes)`,
    columns.isOrdered && sql`COALESCE(s.sequence_no >= o.sequence_no, o.sequence_no IS NULL)`,
    sql`(s.loaded IS NOT NULL OR v.decision IS NOT NULL)`,
  ]);
  // A key that an extract brings must never be taken for one that it lacked, so presence is noted in any case.
  const { recordsPresence } = table.kind;
  const isWorthNoting = !recordsPresence && sql`COALESCE(v.decision = 'CONFLICT', TRUE)`;
  const held =
    recordsPresence &&
    sightings.held &&
    sql`
      -- A row that has waited in the quarantine counts from when it came.
      LEFT JOIN (SELECT * FROM recent WHERE held IS NOT NULL) h ON ${columns.sameVersion("h", "o")}`;
  const row = [
    columns.instant("o"),
    recorded,
    columns.namesLinks && sql`o.closes`,
    columns.isOrdered && sql`o.sequence_no`,
    sql`IFF(v.decision IS NULL, ${held ? sql`COALESCE(h.held, :load_timestamp)` : sql`:load_timestamp`}, NULL)`,
  ];
  return sql`
    -- Note each version, changed or not. One that did not count gets no load time.
    INSERT INTO ${sightings.into}
    WITH observed AS (
      SELECT ${columns.version()}${columns.isOrdered && sql`, MAX(sequence_no) AS sequence_no`} FROM (
        ${observed}
      )
      ${where(only?.(columns.firstKey))}
      GROUP BY ${columns.version()}
    ), recent AS (
      SELECT * FROM (
        ${sightings.all()}
      )
      WHERE applied >= (SELECT MIN(applied) FROM observed)
    )
    SELECT ${list(row)}
    FROM observed o
    ${translation}
    LEFT JOIN ${decisions} v ON ${columns.sameVersion("v", "o")} AND v.decision IN ('IGNORED', 'SUPERSEDED', 'CONFLICT')
    LEFT JOIN recent s ON ${isRecorded}
    ${held}
    WHERE ${and([sql`s.applied IS NULL`, isWorthNoting])};`;
}
