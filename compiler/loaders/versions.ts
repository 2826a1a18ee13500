// Standard and dependent-child satellites, and reference tables: one row is one version, and its hashdiff the state.
import { convert } from "../hashing/value-text";
import { hashedAttributes, versionKey, type Versioned } from "../layout";
import { columnOf, sql, unionAll, type Part, type Sql } from "../sql";
import type { Attribute, Satellite } from "../vault";
import type { Load } from "./load";
import type { OrphanCheck } from "./orphans";
import { Payload } from "./payload";
import { rehash } from "./rehash";
import { isLive, satelliteRows } from "./satellite-rows";
import { recordHeldRows, recordSightings, withSightings } from "./sightings";
import { decide, ifChanged, isDecisionOn } from "./timeline/decide";
import { reconcile } from "./timeline/reconcile";
import { observedVersions, storedVersions, timelineColumns, versionIdentity, versionRow } from "./timeline/rows";
import { decisionsTable, type StagedVersion } from "./timeline/timeline";

export function versionsLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite, { relevant: isLive(load) });
  const key = [rows.parentKey, ...stagedKeys(load, satellite.childKeys)];
  return load.body([rows.screen, ...versionSteps(load, satellite, { ...rows, key })]);
}

export function stagedKeys(load: Load, keys: readonly Attribute[]): Sql[] {
  return keys.map(({ from, type }) => convert(load.stagedValue(from), type));
}

interface VersionRows extends Pick<StagedVersion, "key" | "usable"> {
  readonly orphans?: OrphanCheck;
}

export function versionSteps(load: Load, table: Versioned, { key, usable, orphans }: VersionRows): Part[] {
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
    stored: rehashed
      ? (filter) => unionAll([rehashed.before(filter), rehashed.written(filter)])
      : storedVersions(load, table, columnOf("t", table.hashdiff)),
  });

  const once = sql`QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.instant("v")} ORDER BY v.applied) = 1`;
  // The large table comes first. Without statistics of two new tables, an engine keeps the order that it is given.
  const storeNew = load.insert(
    versionRow(load, table, payload.assignments),
    sql`
      FROM ${load.batch} b
      JOIN ${timeline.decisions} v ON ${isDecisionOn(load, timeline, staged)}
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
        FROM ${timeline.decisions} v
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
      reconcile(load, timeline, { identity: versionIdentity(table), orphans }),
    ]),
    recordSightings(load, table, timeline),
    recordHeldRows(load, table, timeline, usable, (held) => observedVersions(load, table, { ...staged, usable: held })),
  ];
}
