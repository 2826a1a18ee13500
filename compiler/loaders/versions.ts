// Standard and dependent-child satellites, and reference tables: one row is one version, and its hashdiff the state.
import { convert } from "../hashing/value-text";
import { hashedAttributes, versionKey, type Versioned } from "../layout";
import { columnOf, or, sql, unionAll, type Part, type Sql } from "../sql";
import type { Attribute, Reference, Satellite } from "../vault";
import { screenRows } from "./bad-rows";
import type { Load } from "./load";
import { Payload } from "./payload";
import { rehash } from "./rehash";
import { isLive, satelliteRows } from "./satellite-rows";
import { recordSightings, sightingsUse, withSightings } from "./sightings";
import { decide, ifChanged, isVerdictOn, reconcile } from "./timeline";
import { observedVersions, storedVersions, timelineColumns, versionIdentity, versionRow } from "./timeline/rows";
import { verdictsTable } from "./timeline/timeline";

export function versionsLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite, { relevant: isLive(load) });
  const key = [rows.parentKey, ...stagedKeys(load, satellite.childKeys)];
  return load.body([rows.screen, ...versionSteps(load, satellite, key, rows.usable), rows.countOrphans]);
}

export function referenceLoader(load: Load, reference: Reference): string {
  const { key, step, usable } = referenceRows(load, reference);
  return load.body([step, ...versionSteps(load, reference, key, usable)]);
}

export function referenceRows(load: Load, reference: Reference): { key: Sql[]; step: Part; usable: Sql } {
  const key = stagedKeys(load, reference.keys);
  const isBlank = reference.keys.map(({ from }) => sql`${load.hashing.storedPart(load.stagedValue(from))} IS NULL`);
  return { key, ...screenRows(load, { relevant: isLive(load), keyIsUnknown: or(isBlank) }) };
}

function stagedKeys(load: Load, keys: readonly Attribute[]): Sql[] {
  return keys.map(({ from, type }) => convert(load.stagedValue(from), type));
}

function versionSteps(load: Load, table: Versioned, key: readonly Sql[], usable: Sql): Part[] {
  const payload = new Payload(load, table);
  const columns = timelineColumns(load, table);
  const staged = { key, state: payload.staged, usable };
  const isRepaired = sightingsUse(table) === "timeline";
  const rehashed = payload.hasEvolved ? rehash(load, table, payload, staged) : undefined;
  const timeline = withSightings(load, table, {
    columns,
    payload,
    verdicts: verdictsTable(load, columns),
    observed: observedVersions(load, table, staged, payload.stagedTraits),
    stored: rehashed
      ? (filter) => unionAll([rehashed.before(filter), rehashed.written(filter)])
      : storedVersions(load, table, columnOf("t", table.hashdiff)),
  });

  const once = sql`QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.instant("v")} ORDER BY v.applied) = 1`;
  const storeNew = load.insert(
    versionRow(load, table, payload.assignments),
    sql`
      FROM ${timeline.verdicts} v
      JOIN ${load.batch} b ON ${isVerdictOn(load, timeline, staged)}
      WHERE v.verdict = 'NEW'
      ${once}`,
  );
  const storedKey = versionKey(table).map((name) => columnOf("t", name));
  const storeAgain = (): Sql =>
    load.insert(
      versionRow(
        load,
        table,
        hashedAttributes(table).map(({ name }) => [name, columnOf("t", name)]),
      ),
      sql`
        FROM ${timeline.verdicts} v
        ${rehashed && sql`JOIN ${rehashed.table} r ON ${columns.sameKey("r", "v")} AND r.state = v.state`}
        JOIN ${load.target} t ON ${columns.sameKey("v", storedKey)}
          AND ${columnOf("t", table.hashdiff)} = ${rehashed ? sql`r.hashdiff` : sql`v.state`}
        WHERE v.verdict = 'REPAIR'
        ${once}`,
    );

  return [
    rehashed?.step,
    decide(load, timeline, staged),
    ifChanged([
      sql`
        -- Store the changes.
        ${storeNew}`,
      isRepaired &&
        sql`
        -- Store again what was seen after a late row.
        ${storeAgain()}`,
      reconcile(load, timeline, versionIdentity(table)),
    ]),
    recordSightings(load, table, timeline),
  ];
}
