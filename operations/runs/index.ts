import type { LostStream } from "../../compiler/objects/stream/lost";
import type { Plan } from "../../compiler/plan";
import type { Source, Vault } from "../../compiler/vault";
import { OperationError, UsageError } from "../errors";
import { lookUp, lookUpPart } from "../lookup";
import { QUIET, type Reporter } from "../reporter";
import type { TargetConnection } from "../session";
import { followRun, type RunControl } from "./follow";
import { requireDeployedStaging } from "./input";
import { openForRuns } from "./open";
import type { RunReport } from "./report";
import { readLostStreams } from "./streams";

export interface RunRequest {
  /** Loads only this group's sources. */
  readonly group?: string;
  /** Applies this derived source's rule again. */
  readonly rebuild?: string;
  /** Goes on from the tasks that failed in the last run. */
  readonly retry?: boolean;
  readonly ticket?: string;
  readonly user?: string;
}

export interface RunOptions extends RunRequest {
  /** Ends the waiting, not the run. */
  readonly signal?: AbortSignal;
  readonly reporter?: Reporter;
}

export interface RunResult extends RunReport {
  /** Streams that can no longer be read, so that their sources load nothing. */
  readonly lostStreams: readonly LostStream[];
}

/** Runs the deployed graph, and waits for it. A run that fails is a result too: look at `status` and `lostStreams`. */
export async function runVault(connection: TargetConnection, plan: Plan, options: RunOptions = {}): Promise<RunResult> {
  const { signal, reporter = QUIET } = options;
  checkRunRequest(options);
  return runGraph(connection, plan, options, { reporter, interruptible: (wait) => wait(signal) });
}

export function checkRunRequest({ group, rebuild, retry, ticket, user }: RunRequest): void {
  if (retry && [group, rebuild, ticket, user].some((option) => option !== undefined)) {
    throw new UsageError("--retry keeps the options of the run that failed, so it takes no others.");
  }
  if (group !== undefined && rebuild !== undefined) throw new UsageError("Pass --group or --rebuild, not both.");
}

export async function runGraph(
  connection: TargetConnection,
  plan: Plan,
  { group, rebuild, retry, ticket, user }: RunRequest,
  control: RunControl,
): Promise<RunResult> {
  const source = rebuild === undefined ? undefined : derivedSource(plan.vault, rebuild);
  const open = await openForRuns(connection, plan);
  if (source) await requireDeployedStaging(connection, plan, source);
  const known = group === undefined ? undefined : lookUp("deployed group", group, open.graph.groups, (name) => [name]);
  const report = await followRun(open, control, (runner) =>
    retry ? runner.retry() : runner.run({ group: known, source: source?.name, ticket, user }),
  );
  return { ...report, lostStreams: await readLostStreams(connection, plan.vault) };
}

function derivedSource({ sources }: Vault, rebuild: string): Source {
  const source = lookUpPart("source", rebuild, sources);
  if (source.origin.kind === "query") return source;
  throw new OperationError(
    `"${source.label}" has no query, so there is no rule to apply again. For old rows, use dv backload.`,
  );
}
