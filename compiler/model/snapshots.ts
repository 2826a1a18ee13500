import type { SnapshotKind } from "../kinds/kind";
import { FIRST_POSSIBLE_DAY as EARLIEST, LAST_POSSIBLE_DAY as LATEST } from "../snapshots/calendar";
import type { Bridge, Cadence, Pit, SnapshotsBase } from "../vault";
import { storedName } from "./identifiers";
import type { Path, Problems } from "./problems";
import type { Rule } from "./rules";
import type { Scope } from "./scope";
import type { Draft } from "./shape";
import { inLargestUnit, isDate, readDuration, readSchedule } from "./time";

const SUFFIXES: Readonly<Record<Cadence, string>> = { day: "DAILY", week: "WEEKLY", month: "MONTHLY" };
const CADENCES = Object.keys(SUFFIXES) as Cadence[];

export function resolveSnapshots(
  type: (Pit | Bridge)["type"],
  kind: SnapshotKind,
  draft: Draft<"pits" | "bridges">,
  scope: Scope,
): SnapshotsBase {
  const { label, path, given } = draft;
  const { problems } = scope;
  const { from = EARLIEST, to, every = [], keep = {} } = given.snapshots ?? {};
  const at = [...path, "snapshots"];
  checkDays("snapshot", "snapshots", { from, to }, at, problems);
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
  if (given.targetLag !== undefined) checkDynamic(draft, scope);

  const table = scope.naming.table(type, kind, draft);
  const tables = CADENCES.filter((cadence) => every.includes(cadence)).map((cadence) => ({
    cadence,
    table: `${table}_${SUFFIXES[cadence]}`,
    keep: keep[cadence],
  }));
  const targetLag = given.targetLag && readTargetLag(given.targetLag, path, scope);
  const schedule =
    given.schedule === undefined ? undefined : readSchedule(given.schedule, [...path, "schedule"], problems);
  const { description, load = true } = given;
  return {
    kind,
    name: storedName(label),
    label,
    table,
    description,
    tables,
    from,
    to,
    targetLag,
    schedule,
    load,
    after: [],
  };
}

/** `subject` is what lasts from the one day to the other, such as `snapshots`. */
export function checkDays(
  rule: Rule,
  subject: string,
  { from, to }: { readonly from: string; readonly to?: string },
  path: Path,
  problems: Problems,
): void {
  for (const [key, date] of Object.entries({ from, to })) {
    if (date === undefined || (isDate(date) && date >= EARLIEST && date <= LATEST)) continue;
    problems.add(
      rule,
      [...path, key],
      `"${date}" is not a date from ${EARLIEST} to ${LATEST}.`,
      "Write it as YYYY-MM-DD.",
    );
  }
  if (to !== undefined && isDate(from) && isDate(to) && to < from) {
    problems.add(
      rule,
      [...path, "to"],
      `The ${subject} end on ${to}, before they start on ${from}.`,
      "Swap the dates.",
    );
  }
}

export function readTargetLag(written: string, owner: Path, { problems, settings }: Scope): string {
  const path = [...owner, "targetLag"];
  readDuration(written, "1 minute", "365 days", path, problems);
  if (settings.warehouses.snapshots.kind === "serverless") {
    const fix = "Give vault.warehouses.snapshots a `size` or a `name`.";
    problems.add("snapshot", path, "A dynamic table needs a warehouse, and snapshots are serverless.", fix);
  }
  return inLargestUnit(written);
}

function checkDynamic({ path, given }: Draft<"pits" | "bridges">, { problems }: Scope): void {
  const key = (given.load === false && "load") || (given.after?.length && "after") || (given.schedule && "schedule");
  if (key) {
    problems.add(
      "misplaced-key",
      [...path, key],
      `A dynamic table has no task, so it takes no \`${key}\`.`,
      "Remove it or `targetLag`.",
    );
  }
}
