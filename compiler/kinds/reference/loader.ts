import { INTEGER, VARCHAR } from "../../../syntax/data-types";
import { versionKey } from "../../layout";
import { screenRows } from "../../loaders/bad-rows";
import { MERGE_COUNTS } from "../../loaders/keys";
import type { Load } from "../../loaders/load";
import { Payload } from "../../loaders/payload";
import { storedTwice } from "../../loaders/read-back";
import { ownRecordSource, winnerFirst } from "../../loaders/record-source";
import { givesAttributes } from "../../loaders/satellite-rows";
import { countedSightings, withSightings } from "../../loaders/sightings";
import { decide, ifChanged, isDecisionOn } from "../../loaders/timeline/decide";
import { observedVersions, timelineColumns, versionRow } from "../../loaders/timeline/rows";
import { decisionsTable } from "../../loaders/timeline/timeline";
import { loadVersions, stagedKeys } from "../../loaders/versions";
import { columnOf, id, list, or, sql, type Sql } from "../../sql";
import type { Reference } from "../../vault";

export function referenceLoader(load: Load, reference: Reference): string {
  return loadVersions(load, reference, referenceRows(load, reference));
}

function referenceRows(load: Load, reference: Reference): { key: Sql[]; usable: Sql } {
  const key = stagedKeys(load, reference.keys);
  const isBlank = reference.keys.map(({ from }) => sql`${load.hashing.storedPart(load.stagedValue(from))} IS NULL`);
  return { key, usable: screenRows(load, { relevant: givesAttributes(load), keyIsUnknown: or(isBlank) }) };
}

/** Without history, a code has one row. The sightings are then the timeline, so a replay undoes nothing. */
export function lookupLoader(load: Load, reference: Reference): string {
  const { key, usable } = referenceRows(load, reference);
  const payload = new Payload(load, reference);
  const columns = timelineColumns(load, reference);
  const staged = { key, state: payload.staged, usable };
  const timeline = withSightings(load, reference, {
    columns,
    decisions: decisionsTable(load, columns),
    observed: observedVersions(load, reference, staged),
    stored: countedSightings(load, reference, columns),
  });

  const attributes = payload.assignments.map(([name, value], index) => ({
    name,
    value,
    alias: sql`value_${index + 1}`,
  }));
  const origin = ownRecordSource(load);
  const newest = sql`
    (
      SELECT ${list([columns.all("v"), ...attributes.map(({ value, alias }) => sql`${value} AS ${alias}`), origin && sql`${origin} AS value_origin`])}
      FROM ${load.batch} b
      JOIN (
        SELECT * FROM (
          ${timeline.stored(columns.keysIn(timeline.decisions))}
        )
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.key()} ORDER BY applied DESC, loaded DESC) = 1
      ) v ON ${isDecisionOn(load, timeline, staged)}
      QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.key("v")} ORDER BY ${origin ? winnerFirst(load, origin) : sql`v.applied`}) = 1
    ) v`;
  const storedKey = versionKey(reference).map((name) => columnOf("t", name));
  const hashdiff = columnOf("t", reference.hashdiff);
  const row = versionRow(
    load,
    reference,
    attributes.map(({ name, alias }) => [name, sql`v.${alias}`]),
    origin && sql`v.value_origin`,
  );

  const merge = sql`
    -- Each code takes its newest version.
    MERGE INTO ${load.target} t
    USING ${newest} ON ${columns.sameKey("v", storedKey)}
    WHEN MATCHED AND ${hashdiff} <> v.hashdiff THEN UPDATE SET
      ${list(row.slice(storedKey.length).map(([name, value]) => sql`${id(name)} = ${value}`))}
    WHEN NOT MATCHED THEN INSERT (${list(row.map(([name]) => id(name)))})
      VALUES (${list(row.map(([, value]) => value))});
    merge_id := SQLID;
    SELECT ${MERGE_COUNTS.inserted}, ${MERGE_COUNTS.updated} INTO :inserted, :updated FROM ${MERGE_COUNTS.from};`;
  load.declare({ merge_id: VARCHAR, inserted: INTEGER, updated: INTEGER });
  load.check(
    {
      code: "UNACCOUNTED",
      about: "Each code whose newest version was staged has that version.",
      applied: sql`v.applied`,
      rows: sql`
        FROM ${newest}
        LEFT JOIN ${load.target} t ON ${columns.sameKey("v", storedKey)} AND ${hashdiff} = v.hashdiff
        WHERE ${hashdiff} IS NULL`,
    },
    storedTwice(load, storedKey),
  );
  const steps = [decide(load, reference, timeline, { mayConflict: staged }), ifChanged([merge])];
  return load.body(steps, { updated: sql`:updated` });
}
