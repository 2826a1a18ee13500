import { versionKey } from "../../layout";
import { screenRows } from "../../loaders/bad-rows";
import type { Load } from "../../loaders/load";
import { Payload } from "../../loaders/payload";
import { readBack } from "../../loaders/read-back";
import { isLive } from "../../loaders/satellite-rows";
import { countedSightings, recordSightings, withSightings } from "../../loaders/sightings";
import { decide, ifChanged, isDecisionOn } from "../../loaders/timeline/decide";
import { observedVersions, timelineColumns, versionRow } from "../../loaders/timeline/rows";
import { keysIn, decisionsTable } from "../../loaders/timeline/timeline";
import { stagedKeys, versionSteps } from "../../loaders/versions";
import { columnOf, id, list, or, sql, type Part, type Sql } from "../../sql";
import type { Reference } from "../../vault";

export function referenceLoader(load: Load, reference: Reference): string {
  const rows = referenceRows(load, reference);
  return load.body([rows.step, ...versionSteps(load, reference, rows)]);
}

function referenceRows(load: Load, reference: Reference): { key: Sql[]; step: Part; usable: Sql } {
  const key = stagedKeys(load, reference.keys);
  const isBlank = reference.keys.map(({ from }) => sql`${load.hashing.storedPart(load.stagedValue(from))} IS NULL`);
  return { key, ...screenRows(load, { relevant: isLive(load), keyIsUnknown: or(isBlank) }) };
}

/** Without history, a code has one row. The sightings are then the timeline, so a replay undoes nothing. */
export function lookupLoader(load: Load, reference: Reference): string {
  const { key, step, usable } = referenceRows(load, reference);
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
  const newest = sql`
    (
      SELECT ${list([columns.all("v"), ...attributes.map(({ value, alias }) => sql`${value} AS ${alias}`)])}
      FROM ${load.batch} b
      JOIN (
        SELECT * FROM (
          ${timeline.stored(keysIn(timeline.decisions))}
        )
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.key()} ORDER BY applied DESC, loaded DESC) = 1
      ) v ON ${isDecisionOn(load, timeline, staged)}
      QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.key("v")} ORDER BY v.applied) = 1
    ) v`;
  const storedKey = versionKey(reference).map((name) => columnOf("t", name));
  const hashdiff = columnOf("t", reference.hashdiff);
  const row = versionRow(
    load,
    reference,
    attributes.map(({ name, alias }) => [name, sql`v.${alias}`]),
  );

  const merge = sql`
    -- Each code takes its newest version.
    SELECT COUNT(*) INTO :inserted FROM ${load.target};
    MERGE INTO ${load.target} t
    USING ${newest} ON ${columns.sameKey("v", storedKey)}
    WHEN MATCHED AND ${hashdiff} <> v.state THEN UPDATE SET
      ${list(row.slice(storedKey.length).map(([name, value]) => sql`${id(name)} = ${value}`))}
    WHEN NOT MATCHED THEN INSERT (${list(row.map(([name]) => id(name)))})
      VALUES (${list(row.map(([, value]) => value))});
    updated := SQLROWCOUNT;
    SELECT COUNT(*) - :inserted INTO :inserted FROM ${load.target};
    updated := updated - inserted;`;
  const unaccounted = sql`
    SELECT v.applied
    FROM ${newest}
    LEFT JOIN ${load.target} t ON ${columns.sameKey("v", storedKey)} AND ${hashdiff} = v.state
    WHERE ${hashdiff} IS NULL`;
  const reconcile = sql`
    -- Reconcile: each code whose newest version was staged has that version, once.
    ${readBack(load, { unaccounted, identity: storedKey })}`;

  return load.body([
    step,
    decide(load, timeline, staged),
    recordSightings(load, reference, timeline),
    ifChanged([merge, reconcile]),
  ]);
}
