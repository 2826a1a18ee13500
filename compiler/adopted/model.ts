// Resolves and checks the keys that describe another tool's layout.
import { DATE, TIMESTAMP_LTZ, TIMESTAMP_NTZ, TIMESTAMP_TZ, type DataType } from "../../syntax/data-types";
import { isDbtRecipe } from "../hashing/recipe";
import { extractTime, hasPartners, hashedAttributes, isTracker, tracksOf, type Versioned } from "../layout";
import { readName, storedName } from "../model/identifiers";
import { isInstant } from "../model/types";
import type { Path } from "../model/problems";
import type { LoadedSection } from "../kinds";
import type { Scope } from "../model/scope";
import type { Draft } from "../model/shape";
import type { SourceEntry } from "../model/sources";
import type { Column, Link, LinkKey, LoadedTable, Satellite } from "../vault";
import type { StoredLayout, StoredPeriod } from "./types";

const TYPES: Readonly<Partial<Record<string, DataType>>> = {
  date: DATE,
  timestamp_tz: TIMESTAMP_TZ,
  timestamp_ltz: TIMESTAMP_LTZ,
};

/** Undefined for a table in the vault's own layout. */
export function resolveLayout(draft: Draft<LoadedSection>, scope: Scope): StoredLayout | undefined {
  const [{ path, given }, { defaults, problems }] = [draft, scope];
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
    hashesAsKey: "hashedAs" in given && given.hashedAs === "key",
    skipsNullKeys: "nullKeys" in given && given.nullKeys === "skip",
    period: path[0] === "satellites" ? resolveStoredPeriod(draft, scope) : undefined,
    constants,
  };
  return constants.length > 0 || Object.values({ ...layout, constants: false }).some(Boolean) ? layout : undefined;
}

function resolveStoredPeriod(
  { path, given }: Draft<"satellites">,
  { defaults, problems }: Scope,
): StoredPeriod | undefined {
  const { startDate, endDate, roles } = given.columnNames ?? {};
  const at = [...path, "columnNames"];
  if (startDate === undefined || endDate === undefined) {
    if ((startDate ?? endDate ?? roles ?? given.period) === undefined) return undefined;
    problems.add("missing-key", at, "The columns of its period are not both named.", "Give `startDate` and `endDate`.");
    return undefined;
  }
  const types = given.timeTypes ?? defaults.naming?.timeTypes ?? {};
  const column = (name: string, type = ""): Column => ({
    name: readName(name, at, problems),
    type: TYPES[type] ?? TIMESTAMP_NTZ,
  });
  return {
    start: column(startDate, types.startDate),
    end: column(endDate, types.endDate),
    roles: Object.entries(roles ?? {}).map(([role, name]) => ({
      role: storedName(role),
      column: readName(name, [...at, "roles", role], problems),
    })),
  };
}

export function resolvePeriod(
  { path, given }: Draft<"satellites">,
  from: SourceEntry,
  { problems }: Scope,
): Satellite["period"] {
  if (!given.period) return undefined;
  const [start, end] = (["start", "end"] as const).map((key) => {
    const at = [...path, "period", key];
    const column = from.columns.find(given.period?.[key], at);
    if (!column || isInstant(column.type)) return column;
    problems.add("invalid-type", at, `${column.name} is no date or timestamp.`, "Make one of it with `derive`.");
    return undefined;
  });
  return { start, end };
}

/** Each further track is the satellite over again, with another source, key, hashdiff or constants. */
export function resolveTracks(
  { path, given, ...draft }: Draft<"satellites">,
  kind: Satellite["kind"],
  resolve: (track: Draft<"satellites">) => Satellite | null,
): Satellite["otherTracks"] {
  const { alsoTracks, hashedColumns } = given;
  const shared = { ...given, alsoTracks: undefined, keys: undefined, hashedColumns: undefined, hashedAs: undefined };
  if (!kind.modelKeys.includes("alsoTracks") || !(alsoTracks ?? hashedColumns)) return undefined;
  return (alsoTracks ?? []).flatMap(
    (track, index) => resolve({ ...draft, path: [...path, "alsoTracks", index], given: { ...shared, ...track } }) ?? [],
  );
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
  // Sightings have no order, so those of one day may be one.
  if (isTracker(table)) return false;
  return loadedType?.kind === "DATE" || (appliedType?.kind === "DATE" && isAppliedAtLoad(table));
}

export function linkOf({ parent: { table, key } }: Satellite): { table: Link; key: LinkKey } | undefined {
  return "roles" in table && "roles" in key ? { table, key } : undefined;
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
  if (layout?.hashesAsKey && !hashedColumns)
    refuse("hashedAs", "`hashedAs` says how `hashedColumns` are hashed, and there are none.");
  if (layout?.period) checkPeriod(table, layout.period, refuse);
  if (isTracker(table)) return checkTracks(table, refuse);
  if (!hashedColumns) return;
  if (!kind.hasAttributes || kind.storesSets || !kind.keepsHistory) {
    return refuse("hashedColumns", `The hashdiff of ${table.table} cannot be chosen: its kind decides it.`);
  }
  const unhashed = hashedAttributes(table).filter(({ from }) => !hashedColumns.includes(from));
  if (unhashed.length === 0) return;
  const cause = `The hashdiff of ${table.table} leaves out ${unhashed.map(({ name }) => name).join(", ")}, so a change there alone is not stored.`;
  problems.add("unhashed-attribute", [...path, "hashedColumns"], cause, "Remove `hashedColumns` once it is adopted.");
}

type Refuse = (key: string, cause: string, fix?: string) => void;

function checkPeriod(table: Versioned, { roles }: StoredPeriod, refuse: Refuse): void {
  const link = "parent" in table ? linkOf(table)?.table : undefined;
  if (!link || table.drivingKey.length === 0) {
    return refuse("columnNames", "Only a satellite of kind effectivity has `startDate` and `endDate`.");
  }
  for (const { role } of roles.filter(({ role }) => !link.roles.some(({ name }) => name === role))) {
    refuse("columnNames", `Link "${link.label}" has no role ${role}.`);
  }
  const unstored = table.drivingKey.filter(({ name }) => !roles.some(({ role }) => role === name));
  if (hasPartners(table) && unstored.length > 0) {
    const cause = `Nothing in ${table.table} holds its driving key, ${unstored.map(({ name }) => name).join(", ")}.`;
    refuse("columnNames", cause, "Name that column under `roles`.");
  }
  if (!table.layout?.lacksHashdiff)
    refuse("omit", "A table in this layout has no hashdiff.", "Add hashdiff to `omit`.");
}

function checkTracks(table: Satellite, refuse: Refuse): void {
  const tracks = tracksOf(table);
  const columnsOf = ({ layout, hashedColumns }: Satellite): string =>
    JSON.stringify([layout?.constants.map(([name]) => name).sort() ?? [], hashedColumns !== undefined]);
  if (new Set(tracks.map(columnsOf)).size > 1) {
    refuse(
      "alsoTracks",
      "Its tracks fill other columns.",
      "Give all the same `constants`, and all or none `hashedColumns`.",
    );
  }
  const keyOf = ({ parent }: Satellite): string => JSON.stringify(parent.key);
  if (tracks.some((one) => tracks.some((other) => one.source === other.source && keyOf(one) !== keyOf(other)))) {
    refuse("alsoTracks", "Two tracks of one source have other `keys`.", "Declare a second source over the same table.");
  }
  if (tracks.some(({ source }) => source.orderBy)) {
    refuse("source", `${table.table} has no place for its source's orderBy.`, "Declare a second source without it.");
  }
}
