import type { Context } from "../context";
import { deployedPlan } from "../../operations/stack/deployed-model";
import { OperationError, UsageError } from "../../operations/errors";
import { lookUpPart } from "../../operations/lookup";
import { count, oneLine } from "../../operations/format";
import { readTime } from "../../operations/time";
import { formatVersions, versionAsJson } from "../../operations/history/describe";
import { type Moment, readTimeline, type Timeline } from "../../operations/history/read";
import { collisionCodes } from "../../operations/vault-parts";
import { connectToVault } from "../../operations/vault-session";

export async function run(
  context: Context,
  [hubName = "", ...parts]: string[],
  options: Moment & { collisionCode?: string },
): Promise<void> {
  const moment = { asOf: timeFlag("--as-of", options.asOf), knownAt: timeFlag("--known-at", options.knownAt) };
  const { vault } = await deployedPlan(context);
  const hub = lookUpPart("hub", hubName, vault.hubs);
  if (parts.length !== hub.keys.length) {
    const wanted = `${count(hub.keys.length, "part")}: ${hub.keys.join(", ")}`;
    throw new UsageError(`The key of ${hub.table} has ${wanted}. Pass one value for each, and "" for a null.`);
  }
  if (parts.every((part) => part.trim() === "")) throw new UsageError("A blank key is unknown, and has no history.");

  const connection = await connectToVault(context);
  const codes = options.collisionCode === undefined ? collisionCodes(vault, hub) : [options.collisionCode];
  const timelines: Timeline[] = [];
  for (const collisionCode of codes) {
    const timeline = await readTimeline(connection, vault, { hub, parts, collisionCode }, moment);
    const versions = timeline.versions.filter(({ isLatest }) => isLatest || moment.asOf === undefined);
    if (timeline.inHub || versions.length > 0) timelines.push({ ...timeline, versions });
  }
  const key = oneLine(parts.join(", "));
  if (timelines.length === 0) throw new OperationError(`${hub.table} has no key ${key}.`);

  const withChanges = moment.asOf === undefined;
  const versions = timelines.flatMap(({ collisionCode, versions }) =>
    versions.map((version) => ({ collisionCode, ...versionAsJson(version, withChanges) })),
  );
  const when =
    (moment.asOf ? `, as of ${moment.asOf}` : "") + (moment.knownAt ? `, as known at ${moment.knownAt}` : "");
  context.out.result({ hub: hub.table, key: parts, ...moment, versions }, () =>
    timelines
      .map(({ collisionCode, versions }) => {
        const code = codes.length > 1 ? ` (collision code ${collisionCode})` : "";
        const body = versions.length > 0 ? formatVersions(versions, withChanges) : "No satellite has a version.";
        return `${hub.table} ${key}${code}${when}\n\n${body}`;
      })
      .join("\n\n"),
  );
}

function timeFlag(flag: string, given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  const time = readTime(given.trim(), "apply");
  if (time !== undefined) return time;
  throw new UsageError(`${flag} takes a time such as 2026-01-31 or 2026-01-31T14:30:00+01:00, not "${given}".`);
}
