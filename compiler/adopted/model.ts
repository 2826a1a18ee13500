// Resolves and checks the keys that describe another tool's layout.
import { DATE, TIMESTAMP_LTZ, TIMESTAMP_TZ, type DataType } from "../../syntax/data-types";
import { isDbtRecipe } from "../hashing/recipe";
import { extractTime, hashedAttributes, type Versioned } from "../layout";
import { readName } from "../model/identifiers";
import type { Path } from "../model/problems";
import type { LoadedSection } from "../kinds";
import type { Scope } from "../model/scope";
import type { Draft } from "../model/shape";
import type { SourceEntry } from "../model/sources";
import type { Column, LoadedTable, StoredLayout } from "../vault";

const TYPES: Readonly<Partial<Record<string, DataType>>> = {
  date: DATE,
  timestamp_tz: TIMESTAMP_TZ,
  timestamp_ltz: TIMESTAMP_LTZ,
};

/** Undefined for a table in the vault's own layout. */
export function resolveLayout(
  { path, given }: Draft<LoadedSection>,
  { defaults, problems }: Scope,
): StoredLayout | undefined {
  const { loadedAt = "", appliedAt = "" } = given.timeTypes ?? defaults.naming?.timeTypes ?? {};
  const omitted: readonly string[] = given.omit ?? defaults.naming?.omit ?? [];
  const flag = given.columnNames && "isActive" in given.columnNames ? given.columnNames.isActive : undefined;
  const constants = Object.entries(given.constants ?? {}).map(
    ([name, value]) => [readName(name, [...path, "constants", name], problems), value] as const,
  );
  const layout: StoredLayout = {
    loadedType: TYPES[loadedAt],
    appliedType: omitted.includes("appliedAt") ? undefined : TYPES[appliedAt],
    isLoadTimeAdded: loadedAt === "added",
    lacksHashdiff: omitted.includes("hashdiff") && path[0] !== "hubs" && path[0] !== "links",
    activeFlag: flag === undefined ? undefined : readName(flag, [...path, "columnNames", "isActive"], problems),
    constants,
  };
  return constants.length > 0 || Object.values({ ...layout, constants: false }).some(Boolean) ? layout : undefined;
}

export function resolveHashedColumns(
  written: readonly string[] | undefined,
  from: SourceEntry,
  path: Path,
  { settings, problems }: Scope,
): Column[] | undefined {
  if (!written) return undefined;
  if (!isDbtRecipe(settings.hash)) {
    const cause = "`hashedColumns` is only for the recipes automatedv and datavault4dbt.";
    problems.add("misplaced-key", path, cause, "Remove it, or set `vault.hash.recipe`.");
  }
  return written.flatMap((name, index) => from.columns.find(name, [...path, index]) ?? []);
}

/** Refuses what no loader can fill, and says which guarantees the layout gives up. */
export function checkLayout(table: LoadedTable, sources: readonly SourceEntry["source"][], scope: Scope): void {
  const path = [`${table.type}s`, table.label];
  const refuse = (key: string, cause: string, fix: string): void =>
    scope.problems.add("misplaced-key", [...path, key], cause, fix);
  if ("source" in table) checkVersioned(table, path, scope);
  const { layout, audit } = table;
  if (!layout) return;

  if (layout.isLoadTimeAdded && audit.applied === undefined) {
    const cause = `${table.table} omits appliedAt, so nothing would date the rows that have no load time.`;
    refuse("timeTypes", cause, "Name its time column as `columnNames.appliedAt`.");
  }
  const timeOf = (source: (typeof sources)[number]): Column | undefined =>
    ("source" in table ? extractTime(table) : undefined) ?? source.appliedAt;
  const precise = sources.map(timeOf).find((time) => time && time.type.kind !== "DATE");
  if (layout.appliedType?.kind === "DATE" && precise) {
    const cause = `${table.table} stores its applied time as a date, which cannot hold the time of ${precise.name}.`;
    refuse("timeTypes", cause, "Make a date of it with `derive`.");
  }
  if (table.kind.keepsHistory && isDatedByDay(table) && !table.readOnly) {
    const cause = `${table.table} tells loads apart only by their day, so a second load in one day fails if it has a change to store.`;
    const fix = "Load it once a day, or move its history into a new table with dv adopt --from.";
    scope.problems.add("daily-loads", [...path, "timeTypes"], cause, fix);
  }
}

/** Whether the time that a load gives its rows is cut to a date. */
export function isDatedByDay(table: LoadedTable): boolean {
  const { loadedType, appliedType } = table.layout ?? {};
  return loadedType?.kind === "DATE" || (appliedType?.kind === "DATE" && isAppliedAtLoad(table));
}

export function isAppliedAtLoad(table: LoadedTable): boolean {
  return "source" in table && !table.source.appliedAt && !extractTime(table);
}

function checkVersioned(table: Versioned, path: Path, { problems }: Scope): void {
  const { kind, layout, hashedColumns } = table;
  const refuse = (key: string, cause: string, fix = "Remove it."): void =>
    problems.add("misplaced-key", [...path, key], cause, fix);
  if (layout && !kind.keepsHistory) {
    const cause = `${table.table} keeps no history, so its rows are updated, which needs the vault's own columns and types.`;
    refuse("history", cause, "Set `history: true`.");
  }
  if (layout?.lacksHashdiff && (kind.storesSets || hashedColumns)) {
    refuse("omit", `${table.table} needs its hashdiff, since one row's values do not give it.`);
  }
  if (layout?.activeFlag !== undefined && (!kind.recordsPresence || table.drivingKey.length > 0)) {
    refuse("columnNames", "Only a satellite of kind status has `isActive`.");
  }
  if (!hashedColumns) return;
  if (!kind.hasAttributes || kind.storesSets || !kind.keepsHistory) {
    return refuse("hashedColumns", `The hashdiff of ${table.table} cannot be chosen: its kind decides it.`);
  }
  const unhashed = hashedAttributes(table).filter(({ from }) => !hashedColumns.includes(from));
  if (unhashed.length === 0) return;
  const cause = `The hashdiff of ${table.table} leaves out ${unhashed.map(({ name }) => name).join(", ")}, so a change there alone is not stored.`;
  problems.add("unhashed-attribute", [...path, "hashedColumns"], cause, "Remove `hashedColumns` once it is adopted.");
}
