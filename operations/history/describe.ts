import type { ResultColumn } from "../../syntax/connection";
import { formatTable, jsonValue, unmistakable } from "../format";
import type { Row, Version } from "./read";

type Event = "first" | "change" | "correction" | "event";

function eventOf({ satellite, previous, appliedAt }: Version): Event {
  if (!satellite.kind.hasTimeline) return "event";
  return !previous ? "first" : previous.appliedAt === appliedAt ? "correction" : "change";
}

/** The version to compare with, where that says more than the whole version would. */
function baseOf(version: Version): Row | undefined {
  return version.satellite.kind.storesSets || eventOf(version) === "event" ? undefined : version.previous?.rows[0];
}

function changedColumns({ columns, rows: [row] }: Version, base: Row): ResultColumn[] {
  return columns.filter(({ name }) => row[name] !== base[name]);
}

/** Under `--as-of`, a version is shown whole and without its past. */
export function versionAsJson(version: Version, withChanges: boolean): object {
  const { satellite, columns, appliedAt, loadedAt, recordSource, rows } = version;
  const value = (row: Row, { name, type }: ResultColumn): unknown => jsonValue(row[name] ?? null, type);
  const base = withChanges ? baseOf(version) : undefined;
  return {
    satellite: satellite.table,
    appliedAt,
    loadedAt,
    recordSource,
    event: withChanges ? eventOf(version) : undefined,
    rows: rows.map((row) => new Map(columns.map((column) => [column.name, value(row, column)]))),
    changes:
      base &&
      changedColumns(version, base).map((c) => ({ attribute: c.name, from: value(base, c), to: value(rows[0], c) })),
  };
}

export function formatVersions(versions: readonly Version[], withChanges: boolean): string {
  const rows = versions.flatMap((version) => {
    const { appliedAt, satellite, loadedAt, recordSource } = version;
    const [first = "", ...more] = describe(version, withChanges ? baseOf(version) : undefined);
    const about = [shortTime(appliedAt), shortTime(loadedAt), satellite.table, recordSource];
    if (withChanges) about.push(eventOf(version));
    return [[...about, first], ...more.map((line) => [...about.map(() => ""), line])];
  });
  return formatTable(["Applied", "Loaded", "Satellite", "Source", ...(withChanges ? ["Event"] : []), "Values"], rows);
}

function describe(version: Version, base: Row | undefined): string[] {
  const { satellite, columns, rows } = version;
  const pair = (row: Row, name: string): string => `${name}: ${unmistakable(row[name] ?? null)}`;
  if (satellite.kind.storesSets) {
    return rows.map((row) => columns.map(({ name }) => pair(row, name)).join(", ")).sort();
  }
  const [row] = rows;
  if (!base) return columns.map(({ name }) => pair(row, name));
  return [
    ...satellite.childKeys.map(({ name }) => pair(row, name)),
    ...changedColumns(version, base).map(({ name }) => `${pair(base, name)} -> ${unmistakable(row[name] ?? null)}`),
  ];
}

function shortTime(time: string): string {
  return time.replace(/T00:00:00$/, "").replace("T", " ");
}
