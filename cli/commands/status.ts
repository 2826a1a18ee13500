import { ERASURE_RUN, SNAPSHOT_RUN } from "../../compiler/bookkeeping";
import { count, duration, formatTable } from "../../operations/format";
import { describeIdle, UNFINISHED_DEPLOYMENT } from "../../operations/runs/deployed-graph";
import { readStatus, type RunSummary, type VaultStatus } from "../../operations/runs/status";
import type { StreamStatus } from "../../operations/runs/streams";
import type { Context } from "../context";
import { formatFailure, formatWarnings } from "../run-summary";

export async function run(context: Context, _args: string[], options: { runs: number }): Promise<void> {
  const plan = await context.plan();
  const status = await readStatus(await context.connection(), plan, options);
  const { runs, failures, idle, streams, quarantined, checks, freshness } = status;
  const paragraphs = [
    status.deployment === "finished" ? describeRoot(status) : UNFINISHED_DEPLOYMENT,
    runs.length > 0 ? formatRuns(runs) : options.runs > 0 && "It has not run yet.",
    ...formatWarnings(status.warnings),
    ...failures.map(formatFailure),
    failures.length > 0 && "Mend the cause, then go on with dv run --retry or dv run.",
    idle.length > 0 && describeIdle(idle),
    streams.length > 0 && formatStreams(streams),
    freshness.length > 0 && formatFreshness(freshness),
    checks.length > 0 && formatChecks(checks),
    quarantined > 0 && `${count(quarantined, "row")} in quarantine. See dv quarantine.`,
  ];
  context.out.result(status, paragraphs.filter(Boolean).join("\n\n"));
}

function describeRoot({ root: { name, state, schedule } }: VaultStatus): string {
  if (state === "stopped") return `${name} has STOPPED: it was suspended after repeated failures. dv up resumes it.`;
  if (state === "suspended") return `${name} is suspended: nothing loads, except by dv run.`;
  return `${name} is started, and runs ${schedule === null ? "when rows land" : `on the schedule ${schedule}`}.`;
}

function formatRuns(runs: readonly RunSummary[]): string {
  const scope = ({ options: { group, source, input, tables } }: RunSummary): string => {
    if (source === ERASURE_RUN) return "erasure";
    if (source === SNAPSHOT_RUN) return "PITs and bridges";
    if (source) return `${tables ? "replay" : input ? "backload" : "rebuild"} of ${source}`;
    return group ? `group ${group}` : "all";
  };
  return formatTable(
    ["Load time", "Status", "Sources", "Inserted", "Updated", "Quarantined", "Run"],
    runs.map((run) => [
      run.loadTimestamp,
      run.undone ? "undone" : run.status,
      scope(run),
      run.inserted,
      run.updated,
      run.quarantined,
      run.runId,
    ]),
  );
}

function formatFreshness(sources: VaultStatus["freshness"]): string {
  return formatTable(
    ["Source", "Freshness", "Last rows", "Age", "Warn after", "Fail after"],
    sources.map(({ source, state, loadTimestamp, ageSeconds, warn, fail }) => [
      source,
      state === "fresh" ? state : state.toUpperCase(),
      loadTimestamp ?? "none yet",
      ageSeconds === null ? "" : duration(ageSeconds * 1000),
      warn ?? "",
      fail ?? "",
    ]),
  );
}

function formatChecks(checks: VaultStatus["checks"]): string {
  return formatTable(
    ["Source", "Check", "On failure", "Last load", "Rows", "Broken"],
    checks.map((each) => [
      each.source,
      each.check,
      each.onFail,
      each.loadTimestamp ?? "none yet",
      each.checked,
      each.broken,
    ]),
  );
}

function formatStreams(streams: readonly StreamStatus[]): string {
  const notable = streams.filter(({ state, goesStaleSoon }) => state !== "read" || goesStaleSoon);
  if (notable.length === 0) return `Every stream is read to its end.`;
  const advice = ({ state, goesStaleSoon, staleAfter, replacedTable }: StreamStatus): string => {
    if (replacedTable) return `${replacedTable} was replaced: dv up recreates the stream`;
    if (state === "stale" || state === "broken") return "dv up recreates it";
    return goesStaleSoon ? `goes stale at ${staleAfter}: run the graph before then` : "";
  };
  return formatTable(
    ["Stream", "State", "Rows", "Note"],
    notable.map((stream) => [stream.name, stream.state, stream.unreadRows || undefined, advice(stream)]),
  );
}
