import type { LoadStep, StreamPlan } from "../plan";
import type { Settings } from "../settings";
import { objectId, text } from "../sql";
import { startsRuns } from "../streams";

/** Half of Snowflake's limit for a statement, since the root's definition holds its body too. */
const LONGEST_CONDITION = 500_000;
/** Brackets keep the expression shallow, however many streams there are. */
const MOST_IN_BRACKETS = 50;

/** The root's WHEN: some stream has data. There is none if a source is scanned or in a stage, since no stream tells of its changes. */
export function rootCondition(
  settings: Settings,
  steps: readonly LoadStep[],
  streams: readonly StreamPlan[],
): string | undefined {
  const scans = steps.some(
    ({ source }) => source?.origin.kind === "table" && (source.stage ?? !startsRuns(settings, source)),
  );
  if (scans || !streams.some(({ source }) => source)) return undefined;
  const whole = anyHasData(streams);
  if (Buffer.byteLength(whole) <= LONGEST_CONDITION) return whole;
  // New rows reach all the streams of a source at once, so one of them is enough to start a run.
  return anyHasData([...new Map(streams.map((stream) => [stream.source ?? stream, stream])).values()]);
}

function anyHasData(streams: readonly StreamPlan[]): string {
  return anyOf(streams.map(({ name }) => `SYSTEM$STREAM_HAS_DATA(${text(String(objectId(name)))})`));
}

function anyOf(conditions: readonly string[]): string {
  if (conditions.length <= MOST_IN_BRACKETS) return conditions.join(" OR ");
  const groups = Array.from({ length: Math.ceil(conditions.length / MOST_IN_BRACKETS) }, (_, index) =>
    conditions.slice(index * MOST_IN_BRACKETS, (index + 1) * MOST_IN_BRACKETS),
  );
  return anyOf(groups.map((group) => `(${anyOf(group)})`));
}
