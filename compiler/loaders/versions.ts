// Standard and dependent-child satellites, and reference tables: one row is one version, and its hashdiff the state.
import { convert } from "../hashing/value-text";
import { SEQUENCE, appliedColumn, hashedAttributes, versionKey, type Versioned } from "../layout";
import { and, columnOf, list, or, sql, where, type Part, type Sql } from "../sql";
import type { Attribute, Reference, Satellite } from "../vault";
import { screenRows } from "./bad-rows";
import type { Assignment, Load } from "./load";
import { Payload } from "./payload";
import { isLive, satelliteRows, sequenceAssignment, stagedSequence } from "./satellite-rows";
import { recordSightings, sightingsUse, timelineKey, withSightings } from "./sightings";
import { decide, ifChanged, isVerdictOn, reconcile, type StagedVersion } from "./timeline";
import { TimelineColumns, verdictsTable, type KeyFilter, type Timeline } from "./timeline/timeline";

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

export function timelineColumns(load: Load, table: Versioned): TimelineColumns {
  const keyTypes = timelineKey(table, load.hashing.type).map(({ type }) => type);
  return new TimelineColumns({ keyTypes, sequenceType: table.source.orderBy?.type }, load.hashing.type);
}

/** The batch's versions, as a timeline's `observed`. */
export function observedVersions(
  load: Load,
  table: Versioned,
  { key, state, usable }: StagedVersion,
  more: readonly Sql[] = [],
): Sql {
  const values = timelineColumns(load, table).named(key, load.applied, state, stagedSequence(load, table));
  return sql`
    SELECT ${list([...values, ...more])}
    FROM ${load.batch} b
    ${where(usable)}`;
}

/** The target's rows, as a timeline's `stored`. */
export function storedVersions(
  load: Load,
  table: Versioned,
  state: Sql,
  more: readonly Sql[] = [],
): Timeline["stored"] {
  const key = timelineKey(table, load.hashing.type).map(({ name }) => columnOf("t", name));
  const applied = columnOf("t", appliedColumn(table));
  const values = timelineColumns(load, table).named(key, applied, state, columnOf("t", SEQUENCE));
  return (filter?: KeyFilter) => sql`
    SELECT ${list([...values, sql`${columnOf("t", table.audit.loaded)} AS loaded`, ...more])}
    FROM ${load.target} t
    ${where(key[0] && filter?.(key[0]))}`;
}

/** The row to store for a verdict `v`. */
export function versionRow(load: Load, table: Versioned, payload: readonly Assignment[]): Assignment[] {
  const ownKey = table.type === "satellite" ? [table.hashKey] : versionKey(table);
  return [
    ...ownKey.map((name, index): Assignment => [name, sql`v.key_${index + 1}`]),
    [table.hashdiff, sql`v.state`],
    ...payload,
    ...sequenceAssignment(table.source.orderBy && sql`v.sequence_no`),
    ...load.audit(sql`v.applied`),
  ];
}

/** The columns that tell one load's rows apart in the target `t`. */
export function versionIdentity(table: Versioned): Sql[] {
  return [...versionKey(table), appliedColumn(table)].map((name) => columnOf("t", name));
}

function stagedKeys(load: Load, keys: readonly Attribute[]): Sql[] {
  return keys.map(({ from, type }) => convert(load.stagedValue(from), type));
}

function versionSteps(load: Load, table: Versioned, key: readonly Sql[], usable: Sql): Part[] {
  const payload = new Payload(load, table);
  const columns = timelineColumns(load, table);
  const staged = { key, state: payload.staged, usable };
  const isRepaired = sightingsUse(table) === "timeline";
  const ownHashdiff = isRepaired ? [sql`${columnOf("t", table.hashdiff)} AS hashdiff`] : [];
  const timeline = withSightings(load, table, {
    columns,
    payload,
    verdicts: verdictsTable(load, columns),
    observed: observedVersions(load, table, staged, payload.stagedTraits),
    stored: storedVersions(load, table, payload.stored, [...payload.storedTraits, ...ownHashdiff]),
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
        JOIN ${load.target} t ON ${columns.sameKey("v", storedKey)} AND v.state = ${payload.stored}
        WHERE v.verdict = 'REPAIR'
        ${once}`,
    );

  return [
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
