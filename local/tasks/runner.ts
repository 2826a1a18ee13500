import { randomUUID } from "node:crypto";
import type { Account } from "../account/extension";
import type { Graph } from "./graph";
import { GraphRun, type RunServices } from "./graph-run";
import { notifyOfRun } from "./notifications";
import { numberParameter } from "./parameters";
import { type Attempt, hasFailed, type Origin, RunLog, type RunRecord, type TaskRecord } from "./run-log";
import { isStarted, suspended, TASK, type Task } from "./task";
import { inTaskSession } from "./task-session";
import { WarehouseQueue } from "./warehouse-queue";
import { concurrencyLevel } from "./warehouses";

export interface RunRequest {
  readonly graph: Graph;
  readonly attempt: Attempt;
  /** For a retry: the last record of each task in the attempts before. */
  readonly records?: ReadonlyMap<string, TaskRecord>;
}

interface RunInFlight {
  readonly request: RunRequest;
  isPastRoot: boolean;
}

export function firstAttempt({ root }: Graph, origin: Origin, runId: number, config = root.config): Attempt {
  const version = root.committed?.version ?? 1;
  return { groupId: randomUUID(), attempt: 1, rootId: root.uuid, version, origin, runId, config };
}

/** Runs an account's graphs in the background: overlap, the one queued run, automatic retries and suspension. */
export class Runner implements RunServices {
  readonly log: RunLog;
  private readonly inFlight = new Map<RunInFlight, Promise<unknown>>();
  private readonly queuedByRoot = new Map<string, RunRequest>();
  private readonly warehouses = new Map<string | undefined, WarehouseQueue>();

  constructor(readonly account: Account) {
    this.log = new RunLog(account.history);
  }

  readonly queueFor = (task: Task): WarehouseQueue => {
    const limit = concurrencyLevel(this.account.catalog, task);
    const queue = this.warehouses.get(task.warehouse) ?? new WarehouseQueue(limit);
    queue.limit = limit;
    this.warehouses.set(task.warehouse, queue);
    return queue;
  };

  get queued(): RunRequest[] {
    return [...this.queuedByRoot.values()];
  }

  canStart({ uuid, overlapPolicy }: Task): boolean {
    if (overlapPolicy === "ALLOW_ALL_OVERLAP") return true;
    const runs = [...this.inFlight.keys()].filter(({ request }) => request.attempt.rootId === uuid);
    return runs.every(({ isPastRoot }) => isPastRoot && overlapPolicy === "ALLOW_CHILD_OVERLAP");
  }

  /** Starts the run now, or else once it may start, in place of any run that was waiting. */
  submit(request: RunRequest): void {
    if (this.canStart(request.graph.root)) void this.start(request);
    else this.queuedByRoot.set(request.attempt.rootId, request);
  }

  /** Resolves with the last attempt. */
  start(request: RunRequest): Promise<RunRecord> {
    const run: RunInFlight = { request, isPastRoot: false };
    const done = this.account.hold(async () => {
      try {
        // The run must be listed as in flight before any of it happens.
        await Promise.resolve();
        return await this.attempts(run);
      } finally {
        this.inFlight.delete(run);
        this.startQueued(request.attempt.rootId);
      }
    });
    this.inFlight.set(
      run,
      done.catch(() => this.inFlight.delete(run)),
    );
    return done;
  }

  async idle(): Promise<void> {
    while (this.inFlight.size > 0) await Promise.all(this.inFlight.values());
  }

  private startQueued(rootId: string): void {
    const request = this.queuedByRoot.get(rootId);
    if (this.queuedByRoot.delete(rootId) && request) this.submit(request);
  }

  private async attempts(run: RunInFlight): Promise<RunRecord> {
    const { graph } = run.request;
    const records = new Map(run.request.records);
    const rootFinished = (): void => {
      run.isPastRoot = true;
      this.startQueued(graph.root.uuid);
    };
    let { attempt } = run.request;
    for (let retries = numberParameter(graph.root, "TASK_AUTO_RETRY_ATTEMPTS"); ; retries--) {
      const isLastStraw = retries === 0 && this.isOneFailureFromSuspension(graph.root);
      const graphRun = new GraphRun(this, graph, attempt, { records, isLastStraw, rootFinished });
      const outcome = await graphRun.run();
      await this.log.flush().finally(() => this.log.release(outcome));
      await notifyOfRun(this.account, graph.root, outcome, graphRun.failures);
      if (retries === 0 || !hasFailed(outcome)) {
        await this.countFailures(graph.root, outcome, isLastStraw);
        return outcome;
      }
      attempt = { ...attempt, attempt: attempt.attempt + 1, origin: "AUTOMATIC RETRY" };
    }
  }

  private isOneFailureFromSuspension({ id }: Task): boolean {
    const root = this.account.catalog.withId(TASK, id);
    if (!root || !isStarted(root)) return false;
    const limit = numberParameter(root, "SUSPEND_TASK_AFTER_NUM_FAILURES");
    return limit > 0 && (root.failures ?? 0) + 1 >= limit;
  }

  private async countFailures({ id }: Task, outcome: RunRecord, isLastStraw: boolean): Promise<void> {
    const root = this.account.catalog.withId(TASK, id);
    if (!root || !isStarted(root) || outcome.state === "SKIPPED") return;
    const before = root.failures ?? 0;
    const failures = hasFailed(outcome) ? before + 1 : 0;
    if (failures === before) return;
    const next = isLastStraw && failures > 0 ? suspended(root, this.account.now(), "SUSPENDED_DUE_TO_ERRORS") : root;
    const counted: Task = { ...next, failures };
    await inTaskSession(this.account, root, undefined, (session) => session.save({ put: [counted] }));
  }
}

const runners = new WeakMap<Account, Runner>();

export function runnerOf(account: Account): Runner {
  const runner = runners.get(account) ?? new Runner(account);
  runners.set(account, runner);
  return runner;
}
