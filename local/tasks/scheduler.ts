import { nameOf, type Path } from "../account/catalog";
import type { Account } from "../account/extension";
import { Graph } from "./graph";
import { numberParameter } from "./parameters";
import type { RunRecord } from "./run-log";
import { firstAttempt, runnerOf } from "./runner";
import { parseSchedule } from "./schedule";
import { isRoot, isStarted, TASK, type Task } from "./task";
import { conditionHolds, inTaskSession } from "./task-session";
import { SECOND } from "../account/time";

export interface FinishedRun {
  readonly root: Path;
  readonly groupId: string;
  readonly state: "SUCCEEDED" | "FAILED" | "SKIPPED";
  readonly error?: string;
}

/**
 * Starts the resumed roots whose time has come, by the account's clock. It has no timer: call `runDue` as often as you
 * like. A schedule counts from when the scheduler was made, so what fell due while nothing watched is not made up for.
 */
export class Scheduler {
  private readonly since: number;
  private readonly lastFired = new Map<string, number>();

  constructor(private readonly account: Account) {
    this.since = account.now();
  }

  /** Runs every graph that is due, side by side, and resolves when they have finished. */
  runDue(): Promise<FinishedRun[]> {
    return this.account.hold(async () => {
      const runs = await Promise.all(this.resumedRoots().map((root) => this.runIfDue(root)));
      return runs.flatMap((run) => (run ? [finished(run)] : []));
    });
  }

  /** Each resumed root, with the time of its next run. A triggered one has none. */
  upcoming(): Promise<{ root: Path; next?: Date }[]> {
    return this.account.hold(async () =>
      this.resumedRoots().map((root) => {
        const next = this.nextTime(root);
        return { root: root.path, next: next === undefined ? undefined : new Date(next) };
      }),
    );
  }

  private resumedRoots(): Task[] {
    const roots = this.account.catalog.list(TASK).filter((task) => isRoot(task) && isStarted(task));
    return roots.sort((left, right) => nameOf(left).localeCompare(nameOf(right)));
  }

  private async runIfDue(root: Task): Promise<RunRecord | undefined> {
    const runner = runnerOf(this.account);
    const now = this.account.now();
    const isDue =
      root.schedule === undefined ? await this.isTriggered(root, now) : (this.nextTime(root) ?? Infinity) <= now;
    if (!isDue) return undefined;
    this.lastFired.set(root.uuid, now);
    // A time that comes while the run before is still going is passed over.
    if (!runner.canStart(root)) return undefined;
    const graph = new Graph(this.account.catalog, root);
    return runner.start({
      graph,
      attempt: firstAttempt(graph, root.schedule === undefined ? "TRIGGER" : "SCHEDULE", now),
    });
  }

  private nextTime({ schedule, uuid, resumedOn = 0 }: Task): number | undefined {
    if (schedule === undefined) return undefined;
    return parseSchedule(schedule)(Math.max(this.lastFired.get(uuid) ?? this.since, resumedOn), resumedOn);
  }

  private async isTriggered(root: Task, now: number): Promise<boolean> {
    const gap = numberParameter(root, "USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS") * SECOND;
    if (now < (this.lastFired.get(root.uuid) ?? -Infinity) + gap) return false;
    // A condition that fails starts the run, so that the failure is in its history.
    return inTaskSession(this.account, root, undefined, (session) => conditionHolds(session, root)).catch(() => true);
  }
}

function finished({ path, groupId, state, failure }: RunRecord): FinishedRun {
  if (state === "SUCCEEDED" || state === "SKIPPED") return { root: path, groupId, state };
  return { root: path, groupId, state: "FAILED", error: failure?.message };
}
