// Each table of the vault without what the undone runs wrote.

import { storedRow } from "../../adopted/stored-rows";
import { QUARANTINE } from "../../bookkeeping";
import { convert, inUtc } from "../../hashing/value-text";
import { hashedAttributes, SEQUENCE, versionKey, type Versioned } from "../../layout";
import { keepsSightings, sightingsColumns, SIGHTED, timelineKey } from "../../loaders/sightings";
import { inUtilities, inVault, sightingsTable } from "../../names";
import { and, columnOf, id, list, objectId, sql, text, unionAll, type Sql } from "../../sql";
import type { Hub, Link, LoadedTable, ObjectName } from "../../vault";
import { auditOfRun, runsByTime } from "../run-audit";
import type { NewTable, Obstacle } from "../work";
import { keyNames, knownVersions, sameKey } from "./evidence";
import type { LandedRows } from "./landed";
import type { UndoScope } from "./scope";

/** A table, and a query for how many of its rows go or change. */
export interface Undoing {
  readonly table: NewTable;
  readonly changes: Sql;
  readonly obstacle?: Obstacle;
}

function without(scope: UndoScope, name: ObjectName, goes: Sql): Undoing {
  const filled = scope.columnsOf(name);
  const from = sql`${objectId(name)} t`;
  return {
    table: { name, old: name, filled, rows: sql`SELECT ${list(filled.map(id))} FROM ${from} WHERE NOT (${goes})` },
    changes: sql`SELECT COUNT(*) FROM ${from} WHERE ${goes}`,
  };
}

function loadTime({ audit, layout }: LoadedTable): Sql {
  const stored = columnOf("t", audit.loaded);
  return layout?.loadedType ? inUtc({ sql: stored, type: layout.loadedType }) : stored;
}

export function rowsWithout(scope: UndoScope, table: LoadedTable): Undoing {
  return without(scope, inVault(scope.settings, table.table), scope.isUndone(loadTime(table)));
}

/** `lastSeen` has the keys whose date goes back. */
export function keysWithout(scope: UndoScope, table: Hub | Link, lastSeen: Sql | undefined): Undoing {
  const plain = rowsWithout(scope, table);
  if (!lastSeen) return plain;
  const { name, filled } = plain.table;
  const values = filled.map((column) =>
    column === table.audit.lastSeen ? sql`COALESCE(e.last_seen, ${columnOf("t", column)})` : columnOf("t", column),
  );
  const rows = sql`
    SELECT ${list(values)} FROM ${objectId(name)} t
    LEFT JOIN ${lastSeen} e ON e.hash_key = ${columnOf("t", table.hashKey)}
    WHERE NOT ${scope.isUndone(loadTime(table))}`;
  return {
    table: { ...plain.table, rows, expected: sql`SELECT COUNT(*) FROM (${plain.table.rows})` },
    changes: sql`SELECT (${plain.changes}) + (SELECT COUNT(*) FROM ${lastSeen})`,
  };
}

export function quarantineWithout(scope: UndoScope): Undoing {
  return without(scope, inUtilities(scope.settings, QUARANTINE), scope.isUndone(sql`t.LOAD_TIMESTAMP`));
}

export function sightingsWithout(scope: UndoScope, table: Versioned): Undoing | undefined {
  if (!keepsSightings(table)) return undefined;
  const name = sightingsTable(scope.settings, table.table);
  const [loaded, applied] = [columnOf("t", SIGHTED.loaded), columnOf("t", SIGHTED.applied)];
  const key = timelineKey(table, scope.hashing.type).map((column) => column.name);
  const isHeld = sightingsColumns(table, scope.hashing.type).some((column) => column.name === SIGHTED.held);
  const sameInstant = [...key, SIGHTED.applied].map(
    (column) => sql`EQUAL_NULL(${columnOf("s", column)}, ${columnOf("t", column)})`,
  );
  const instantHas = (condition: Sql): Sql =>
    sql`EXISTS (SELECT 1 FROM ${objectId(name)} s WHERE ${and([...sameInstant, condition])})`;
  const quarantined = (condition: Sql): Sql => sql`
    ${applied} IN (
      SELECT APPLIED_TIMESTAMP FROM ${objectId(inUtilities(scope.settings, QUARANTINE))}
      WHERE TARGET = ${text(table.table)} AND APPLIED_TIMESTAMP IS NOT NULL AND ${condition})`;
  const [counted, held] = [columnOf("s", SIGHTED.loaded), sql`LOAD_TIMESTAMP`];
  // A version that did not count has no load time. It goes if only undone runs are known to have read its instant.
  const isStranded = and([
    sql`${loaded} IS NULL`,
    isHeld && sql`${columnOf("t", SIGHTED.held)} IS NULL`,
    sql`(${instantHas(scope.isUndone(counted))} OR ${quarantined(scope.isUndone(held))})`,
    sql`NOT ${instantHas(sql`${counted} IS NOT NULL AND NOT ${scope.isUndone(counted)}`)}`,
    sql`NOT ${quarantined(sql`NOT ${scope.isUndone(held)}`)}`,
  ]);
  const time = isHeld ? sql`COALESCE(${loaded}, ${columnOf("t", SIGHTED.held)})` : loaded;
  return without(scope, name, sql`${scope.isUndone(time)} OR ${isStranded}`);
}

/** A reference table without history has overwritten its rows. The source's table may still have what they were. */
export function lookupWithout(scope: UndoScope, table: Versioned, landed: LandedRows | undefined): Undoing {
  const plain = rowsWithout(scope, table);
  const key = list(keyNames(table));
  const overwritten = sql`
    SELECT ${list(versionKey(table).map(id))} FROM ${scope.table(table)} WHERE ${scope.isUndone(id(table.audit.loaded))}`;
  const previous = sql`
    (
      SELECT * FROM (
        SELECT *, MAX(IFF(state <> newest, applied, NULL)) OVER (PARTITION BY ${key}) AS changed FROM (
          SELECT *, FIRST_VALUE(state) OVER (PARTITION BY ${key} ORDER BY applied DESC, loaded DESC) AS newest
          FROM (${knownVersions(scope, table)})
          WHERE NOT ${scope.isUndone(sql`loaded`)} AND (${key}) IN (${overwritten})
        )
      )
      WHERE state = newest AND COALESCE(applied >= changed, TRUE)
      QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY loaded, applied DESC) = 1
    )`;
  const attributes = hashedAttributes(table);
  const values = attributes.map(
    ({ from, type }, index) => sql`${convert({ sql: id(from.name), type: from.type }, type)} AS value_${index}`,
  );
  const isBack = sql`${sameKey(table, "r", "p")} AND r.state = p.state`;
  const lost = landed
    ? sql`SELECT COUNT(*) FROM ${previous} p WHERE NOT EXISTS (SELECT 1 FROM ${landed.versionsOf(table)} r WHERE ${isBack})`
    : sql`SELECT COUNT(*) FROM ${previous}`;
  const obstacle = {
    table: table.table,
    count: lost,
    explain: (found: number) =>
      `It keeps no history, and these runs have overwritten ${found} code(s) whose earlier rows ${table.source.label} no longer has. ` +
      "Put those rows back into the source's table, and undo before a run reads them.",
  };
  if (!landed) return { ...plain, obstacle };

  const row = new Map(
    storedRow(table, [
      ...versionKey(table).map((name, index) => [name, sql`p.key_${index + 1}`] as const),
      [table.hashdiff, sql`p.state`],
      ...attributes.map(({ name }, index) => [name, sql`r.value_${index}`] as const),
      ...(table.source.orderBy ? [[SEQUENCE, sql`p.ranked`] as const] : []),
      ...auditOfRun(scope, table, sql`p.applied`, sql`p.loaded`),
    ]),
  );
  const restored = sql`
    SELECT ${list(plain.table.filled.map((name) => row.get(name) ?? sql`NULL`))}
    FROM ${previous} p
    JOIN ${landed.versionsOf(table, values)} r ON ${isBack}
    LEFT JOIN ${runsByTime(scope)} run ON run.LOAD_TIMESTAMP = p.loaded
    QUALIFY ROW_NUMBER() OVER (PARTITION BY ${list(keyNames(table).map((name) => sql`p.${name}`))} ORDER BY r.applied) = 1`;
  return { ...plain, table: { ...plain.table, rows: unionAll([plain.table.rows, restored]) }, obstacle };
}
