// Between a table's own columns and those of its timeline.
import { inUtc } from "../../hashing/value-text";
import {
  SEQUENCE,
  appliedColumn,
  deliveryOrder,
  hasHashKey,
  hasPartners,
  ownKey,
  versionKey,
  type Versioned,
} from "../../layout";
import { columnOf, list, sql, where, type Sql } from "../../sql";
import type { Assignment, Load } from "../load";
import { sequenceAssignment, stagedSequence } from "../satellite-rows";
import { rankColumn, timelineKey } from "../sightings";
import { TimelineColumns, type KeyFilter, type StagedVersion, type Timeline } from "./timeline";

export function timelineColumns(load: Load, table: Versioned): TimelineColumns {
  const { type } = load.hashing;
  return new TimelineColumns({
    keys: timelineKey(table, type),
    state: { name: hasHashKey(table) && table.drivingKey.length > 0 ? "OPEN_LINK" : "HASHDIFF", type },
    sequenceType: rankColumn(table)?.type,
    namesLinks: hasPartners(table),
  });
}

/** The batch's versions, as a timeline's `observed`. */
export function observedVersions(
  load: Load,
  table: Versioned,
  { key, state, closes, usable }: StagedVersion,
  more: readonly Sql[] = [],
): Sql {
  const delivered = deliveryOrder(table);
  const rank = delivered ? inUtc(load.stagedValue(delivered)) : stagedSequence(load, table);
  const values = timelineColumns(load, table).named(key, load.applied, state, rank, closes);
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
  const values = timelineColumns(load, table).named(
    key,
    applied,
    state,
    table.source.orderBy && columnOf("t", SEQUENCE),
  );
  return (filter?: KeyFilter) => sql`
    SELECT ${list([...values, sql`${columnOf("t", table.audit.loaded)} AS loaded`, ...more])}
    FROM ${load.target} t
    ${where(key[0] && filter?.(key[0]))}`;
}

/** The row to store for a decision `v`. */
export function versionRow(
  load: Load,
  table: Versioned,
  payload: readonly Assignment[],
  recordSource?: Sql,
): Assignment[] {
  const { keyNames } = timelineColumns(load, table);
  return [
    ...ownKey(table).map((name, index): Assignment => [name, sql`v.${keyNames[index]}`]),
    [table.hashdiff, sql`v.hashdiff`],
    ...payload,
    ...sequenceAssignment(table.source.orderBy && sql`v.sequence_no`),
    ...load.audit(sql`v.applied`, recordSource),
  ];
}

/** The columns that tell one load's rows apart in the target `t`. */
export function versionIdentity(table: Versioned): Sql[] {
  return [...versionKey(table), appliedColumn(table)].map((name) => columnOf("t", name));
}
