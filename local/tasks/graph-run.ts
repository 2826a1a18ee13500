import { randomUUID } from "node:crypto";
import { SqlError } from "../../syntax/connection";
import { nameOf } from "../account/catalog";
import { timedOut } from "../account/errors";
import type { Account, Session } from "../account/extension";
import type { Graph } from "./graph";
import { numberParameter } from "./parameters";
import { type Attempt, type Failure, hasFailed, type RunLog, type RunRecord, type TaskRecord } from "./run-log";
import { isStarted, type Task, taskError } from "./task";
import { conditionHolds, inTaskSession, type RunningTask } from "./task-session";
import { DAY, SECOND } from "../account/time";
import type { WarehouseQueue } from "./warehouse-queue";
import { requireCompute } from "./warehouses";

/** History is read far more often than a body is, and SHOW TASKS has the whole text. */
const STORED_TEXT = 200;

export interface RunServices {
  readonly account: Account;
  readonly log: RunLog;
  queueFor(task: Task): WarehouseQueue;
}

export interface AttemptOptions {
  /** The last record of each task in the attempts before this one. This attempt adds its own. */
  readonly records: Map<string, TaskRecord>;
  /** Whether a failure is the one that suspends the root. */
  readonly isLastStraw: boolean;
  rootFinished(): void;
}

/** One attempt at running a graph: every task starts as soon as all its predecessors have succeeded. */
export class GraphRun {
  readonly failures: Failure[] = [];
  private readonly record: RunRecord;
  private readonly awaited = new Map<Task, number>();
  private finished: (record: RunRecord) => void = () => undefined;
  private active = 0;
  private hasFinalized = false;

  constructor(
    private readonly services: RunServices,
    private readonly graph: Graph,
    private readonly attempt: Attempt,
    private readonly options: AttemptOptions,
  ) {
    const now = services.account.now();
    const scheduled = attempt.attempt === 1 ? attempt.runId : now;
    this.record = { ...attempt, path: graph.root.path, state: "EXECUTING", scheduled, started: now };
  }

  run(): Promise<RunRecord> {
    return new Promise((resolve) => {
      this.finished = resolve;
      this.services.log.putGraph(this.record);
      this.advance([this.graph.root]);
    });
  }

  /** Starts the tasks that are ready. What an earlier attempt settled is not run again. */
  private advance(ready: Task[]): void {
    for (const task of ready) {
      const state = this.options.records.get(nameOf(task))?.state;
      if (state === "SUCCEEDED") ready.push(...this.releasedBy(task));
      else if (state !== "SKIPPED") this.start(task);
    }
    if (this.active > 0) return;

    const { root, finalizer } = this.graph;
    const isSkipped = this.options.records.get(nameOf(root))?.state === "SKIPPED";
    if (finalizer && isStarted(finalizer) && !isSkipped && !this.hasFinalized) {
      this.hasFinalized = true;
      this.start(finalizer);
      return;
    }
    const [failure] = this.failures;
    const state = failure ? "FAILED" : isSkipped ? "SKIPPED" : "SUCCEEDED";
    const record: RunRecord = { ...this.record, state, failure, completed: this.services.account.now() };
    this.services.log.putGraph(record);
    this.finished(record);
  }

  private releasedBy(task: Task): Task[] {
    return this.graph.childrenOf(task).filter((child) => {
      const left = (this.awaited.get(child) ?? this.graph.predecessorsOf(child).length) - 1;
      this.awaited.set(child, left);
      return left === 0 && isStarted(child);
    });
  }

  private start(task: Task): void {
    const { account, queueFor } = this.services;
    const record: TaskRecord = {
      ...this.attempt,
      path: task.path,
      state: "SCHEDULED",
      scheduled: task === this.graph.root ? this.record.scheduled : account.now(),
      text: task.body.slice(0, STORED_TEXT),
      condition: task.when?.slice(0, STORED_TEXT),
    };
    this.put(record);
    this.active++;
    const queue = queueFor(task);
    const running = { task, graph: this.graph, attempt: this.attempt, records: this.options.records, queue };
    void queue.use(() => this.execute(running, record)).then((outcome) => this.finish(task, outcome));
  }

  private finish(task: Task, record: TaskRecord): void {
    this.put({ ...record, completed: this.services.account.now() });
    if (hasFailed(record) && record.failure) this.failures.push(record.failure);
    if (task === this.graph.root) this.options.rootFinished();
    this.active--;
    this.advance(record.state === "SUCCEEDED" ? this.releasedBy(task) : []);
    // A failure to store shows when the graph's own last record is flushed.
    this.services.log.flush().catch(() => undefined);
  }

  private async execute(running: RunningTask, scheduled: TaskRecord): Promise<TaskRecord> {
    const { account, log } = this.services;
    const { task } = running;
    const record: TaskRecord = { ...scheduled, state: "EXECUTING", started: account.now(), queryId: randomUUID() };
    try {
      this.put(record);
      await log.flush();
      return await inTaskSession(account, task, running, async (session): Promise<TaskRecord> => {
        if (!(await conditionHolds(session, task))) {
          const message = "Conditional expression for task evaluated to false.";
          return { ...scheduled, state: "SKIPPED", failure: { code: "0040003", message, task: nameOf(task) } };
        }
        await this.runBody(session, task, record.queryId);
        return { ...record, state: "SUCCEEDED", returnValue: running.returnValue };
      });
    } catch (error) {
      const { code, message } = error instanceof SqlError ? error : { code: "000603", message: String(error) };
      const state = this.options.isLastStraw ? "FAILED_AND_AUTO_SUSPENDED" : "FAILED";
      return { ...record, state, failure: { code, message, task: nameOf(task) } };
    }
  }

  private async runBody(session: Session, task: Task, queryId?: string): Promise<void> {
    requireCompute(session.account.catalog, task);
    if (task.parameters.AUTOCOMMIT?.toUpperCase() === "FALSE") throw taskError("A task needs AUTOCOMMIT = TRUE.");

    const limit = Math.max(0, this.timeLeft(task));
    const timeout = timedOut(Math.ceil(limit / SECOND));
    if (limit === 0) throw timeout;
    const timer = setTimeout(() => session.cancel(timeout), limit);
    try {
      await session.run(task.body, undefined, { queryId });
    } finally {
      clearTimeout(timer);
    }
  }

  /** A timeout that is set on the root covers the whole graph, except the children that set their own. */
  private timeLeft(task: Task): number {
    const limitOf = (member: Task): number => numberParameter(member, "USER_TASK_TIMEOUT_MS") || 7 * DAY;
    const setsOwn = (member: Task): boolean => "USER_TASK_TIMEOUT_MS" in member.parameters;
    if (setsOwn(task) || !setsOwn(this.graph.root)) return limitOf(task);
    const elapsed = this.services.account.now() - (this.record.started ?? 0);
    return Math.min(limitOf(task), limitOf(this.graph.root) - elapsed);
  }

  private put(record: TaskRecord): void {
    this.options.records.set(nameOf(record), record);
    this.services.log.putTask(record);
  }
}
