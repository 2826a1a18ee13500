import type { Plan } from "../../compiler/plan";
import type { Hub, Vault } from "../../compiler/vault";
import type { Cell, Connection } from "../../syntax/connection";
import { OperationError, UsageError } from "../errors";
import { count, oneLine } from "../format";
import { lookUpPart } from "../lookup";
import { useVault } from "../session";
import { readTime } from "../time";
import { collisionCodes } from "../vault-parts";
import { type Moment, readTimeline, type Timeline } from "./read";

export interface HistoryOptions extends Moment {
  readonly hub: string;
  /** A value for each part of the business key, and "" for a null. */
  readonly key: readonly string[];
  /** By default, each one in the model. */
  readonly collisionCode?: string;
}

export interface HistoryVersion {
  readonly satellite: string;
  readonly collisionCode: string;
  readonly appliedAt: string;
  readonly loadedAt: string;
  readonly recordSource: Cell;
  /** The attributes, as text that loses no digit. One row, except for a multi-active set. */
  readonly rows: readonly Readonly<Record<string, Cell>>[];
}

/** A business key's versions in all satellites of its hub, oldest first. */
export async function readHistory(
  connection: Connection,
  plan: Plan,
  options: HistoryOptions,
): Promise<HistoryVersion[]> {
  const { timelines } = await readTimelines(connection, plan.vault, { ...options, ...readMoment(options) });
  return timelines.flatMap(({ collisionCode, versions }) =>
    versions.map(({ satellite, appliedAt, loadedAt, recordSource, columns, rows }) => ({
      satellite: satellite.table,
      collisionCode,
      appliedAt,
      loadedAt,
      recordSource,
      rows: rows.map((row) => Object.fromEntries(columns.map(({ name }) => [name, row[name] ?? null]))),
    })),
  );
}

/** One for each of the collision codes under which the key is known. The times must have passed `readMoment`. */
export async function readTimelines(
  connection: Connection,
  vault: Vault,
  { hub: hubName, key: parts, collisionCode: only, ...moment }: HistoryOptions,
): Promise<{ hub: Hub; codes: string[]; timelines: Timeline[] }> {
  const hub = lookUpPart("hub", hubName, vault.hubs);
  if (parts.length !== hub.keys.length) {
    const wanted = `${count(hub.keys.length, "part")}: ${hub.keys.join(", ")}`;
    throw new UsageError(`The key of ${hub.table} has ${wanted}. Pass one value for each, and "" for a null.`);
  }
  if (parts.every((part) => part.trim() === "")) throw new UsageError("A blank key is unknown, and has no history.");

  await useVault(connection, vault.settings);
  const codes = only === undefined ? collisionCodes(vault, hub) : [only];
  const timelines: Timeline[] = [];
  for (const collisionCode of codes) {
    const timeline = await readTimeline(connection, vault, { hub, parts, collisionCode }, moment);
    const versions = timeline.versions.filter(({ isLatest }) => isLatest || moment.asOf === undefined);
    if (timeline.inHub || versions.length > 0) timelines.push({ ...timeline, versions });
  }
  if (timelines.length === 0) throw new OperationError(`${hub.table} has no key ${oneLine(parts.join(", "))}.`);
  return { hub, codes, timelines };
}

/** Checks the times, and gives them in UTC. */
export function readMoment({ asOf, knownAt }: Moment): Moment {
  return { asOf: inUtc("--as-of", asOf), knownAt: inUtc("--known-at", knownAt) };
}

function inUtc(flag: string, given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  const time = readTime(given.trim(), "apply");
  if (time !== undefined) return time;
  throw new UsageError(`${flag} takes a time such as 2026-01-31 or 2026-01-31T14:30:00+01:00, not "${given}".`);
}
