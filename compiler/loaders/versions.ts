// Standard and dependent-child satellites, and reference tables: one row is one version, and its hashdiff the state.
import { convert } from "../hashing/value-text";
import { hashedAttributes, versionKey, type Versioned } from "../layout";
import { and, columnOf, sql, unionAll, type Part, type Sql } from "../sql";
import type { Attribute, Satellite } from "../vault";
import { dateVersions } from "./in-place";
import type { Load } from "./load";
import { Payload } from "./payload";
import { ownRecordSource, winnerFirst } from "./record-source";
import { rehash } from "./rehash";
import { givesAttributes, satelliteRows } from "./satellite-rows";
import { recordHeldRows, recordSightings, withSightings } from "./sightings";
import { decide, ifChanged, isDecisionOn } from "./timeline/decide";
import { reconcile } from "./timeline/reconcile";
import { observedVersions, storedVersions, timelineColumns, versionIdentity, versionRow } from "./timeline/rows";
import { decisionsTable, type StagedVersion } from "./timeline/timeline";

export function versionsLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite, { relevant: givesAttributes(load) });
  const key = [rows.parentKey, ...stagedKeys(load, satellite.childKeys)];
  return loadVersions(load, satellite, { ...rows, key });
}

export function stagedKeys(load: Load, keys: readonly Attribute[]): Sql[] {
  return keys.map(({ from, type }) => convert(load.stagedValue(from), type));
}

interface VersionRows extends Pick<StagedVersion, "key" | "usable"> {
  readonly screen?: Part;
}

export function loadVersions(load: Load, table: Versioned, { key, usable, screen }: VersionRows): string {
  const payload = new Payload(load, table);
  const columns = timelineColumns(load, table);
  const staged = { key, state: payload.staged, usable };
  const isRepaired = table.lateRows === "repair";
  const rehashed = payload.hasEvolved ? rehash(load, table, payload, staged) : undefined;
  const timeline = withSightings(load, table, {
    columns,
    payload,
    decisions: decisionsTable(load, columns),
    observed: observedVersions(load, table, staged, payload.stagedTraits),
    written: () => storedVersions(load, table, columnOf("t", table.hashdiff))(() => load.isOwnRow("t")),
    stored: rehashed
      ? (filter) => unionAll([rehashed.before(filter), rehashed.written(filter)])
      : storedVersions(load, table, columnOf("t", table.hashdiff)),
  });

  const origin = ownRecordSource(load);
  const once = (order = sql`v.applied`): Sql =>
    sql`QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.instant("v")} ORDER BY ${order}) = 1`;
  // The large table comes first. Without statistics of two new tables, an engine keeps the order that it is given.
  const storeNew = load.insert(
    versionRow(load, table, payload.assignments, origin),
    sql`
      FROM ${load.batch} b JOIN ${timeline.decisions} v ON ${isDecisionOn(load, timeline, staged)}
      WHERE v.decision = 'NEW' ${once(origin && winnerFirst(load, origin))}`,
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
        FROM ${timeline.decisions} v
        ${rehashed && sql`JOIN ${rehashed.table} r ON ${columns.sameKey("r", "v")} AND r.hashdiff = v.hashdiff`}
        JOIN ${load.target} t ON ${columns.sameKey("v", storedKey)}
          AND ${columnOf("t", table.hashdiff)} = ${rehashed ? sql`r.stored_hashdiff` : sql`v.hashdiff`}
        WHERE v.decision = 'REPAIR'
        ${once()}`,
    );

  reconcile(load, timeline, versionIdentity(table));
  // A sighting is noted under the hashdiff of its stored row, which has to be there by then.
  const notesLater = payload.hasEvolved;
  const steps = [
    screen,
    rehashed?.step,
    dateVersions(load, timeline, staged),
    decide(load, table, timeline, { mayConflict: staged, notesLater }),
    ifChanged([
      storeNew,
      isRepaired &&
        sql`
        -- Store again what was seen after a late row.
        ${storeAgain()}`,
    ]),
    notesLater && recordSightings(load, table, timeline),
  ];
  const versionsOf = (held: Sql): Sql =>
    observedVersions(load, table, { ...staged, usable: and([givesAttributes(load), held]) });
  return load.body(steps, { ifHeld: recordHeldRows(load, table, timeline, usable, versionsOf) });
}
