import type { SnapshotKind } from "../kinds/kind";
import { FIRST_POSSIBLE_DAY as EARLIEST, LAST_POSSIBLE_DAY as LATEST } from "../snapshots/calendar";
import type { Bridge, Cadence, Pit, SnapshotsBase } from "../vault";
import { storedName } from "./identifiers";
import type { Scope } from "./scope";
import type { Draft } from "./shape";
import { inLargestUnit, isDate, readDuration } from "./time";

const SUFFIXES: Readonly<Record<Cadence, string>> = { day: "DAILY", week: "WEEKLY", month: "MONTHLY" };
const CADENCES = Object.keys(SUFFIXES) as Cadence[];

export function resolveSnapshots(
  type: (Pit | Bridge)["type"],
  kind: SnapshotKind,
  draft: Draft<"pits" | "bridges">,
  scope: Scope,
): SnapshotsBase | undefined {
  const { label, path, given } = draft;
  const { problems } = scope;
  const { from = EARLIEST, to, every = [], keep = {} } = given.snapshots ?? {};
  const at = [...path, "snapshots"];
  for (const [key, date] of Object.entries({ from, to })) {
    if (date === undefined || (isDate(date) && date >= EARLIEST && date <= LATEST)) continue;
    problems.add(
      "snapshot",
      [...at, key],
      `"${date}" is not a date from ${EARLIEST} to ${LATEST}.`,
      "Write it as YYYY-MM-DD.",
    );
  }
  if (to !== undefined && isDate(from) && isDate(to) && to < from) {
    problems.add(
      "snapshot",
      [...at, "to"],
      `The snapshots end on ${to}, before they start on ${from}.`,
      "Swap the dates.",
    );
  }
  if (new Set(every).size < every.length) {
    problems.add("duplicate", [...at, "every"], "A cadence is listed twice.", "Remove one of them.");
  }
  for (const cadence of CADENCES.filter((cadence) => keep[cadence] !== undefined && !every.includes(cadence))) {
    problems.add(
      "snapshot",
      [...at, "keep", cadence],
      `No snapshot is taken every ${cadence}.`,
      "Add it to `every`, or remove it here.",
    );
  }
  if (given.targetLag !== undefined) checkDynamic(given.targetLag, draft, scope);

  const hub = scope.hubs.find(given.hub, [...path, "hub"])?.hub;
  const table = scope.naming.table(type, kind, draft);
  const tables = CADENCES.filter((cadence) => every.includes(cadence)).map((cadence) => ({
    cadence,
    table: `${table}_${SUFFIXES[cadence]}`,
    keep: keep[cadence],
  }));
  const targetLag = given.targetLag && inLargestUnit(given.targetLag);
  const { description, load = true } = given;
  return (
    hub && {
      kind,
      name: storedName(label),
      label,
      table,
      description,
      hub,
      tables,
      from,
      to,
      targetLag,
      load,
      after: [],
    }
  );
}

function checkDynamic(
  targetLag: string,
  { path, given }: Draft<"pits" | "bridges">,
  { problems, settings }: Scope,
): void {
  readDuration(targetLag, "1 minute", "365 days", [...path, "targetLag"], problems);
  if (settings.warehouses.snapshots.kind === "serverless") {
    const fix = "Give vault.warehouses.snapshots a `size` or a `name`.";
    problems.add(
      "snapshot",
      [...path, "targetLag"],
      "A dynamic table needs a warehouse, and snapshots are serverless.",
      fix,
    );
  }
  if (given.load === false || given.after?.length) {
    const key = given.load === false ? "load" : "after";
    problems.add(
      "misplaced-key",
      [...path, key],
      `A dynamic table has no task, so it takes no \`${key}\`.`,
      "Remove it or `targetLag`.",
    );
  }
}
