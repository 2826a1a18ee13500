import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type RunOptions, WAKE_CALLS } from "../../compiler/bookkeeping";
import { inUtilities } from "../../compiler/names";
import type { Settings } from "../../compiler/settings";
import { objectId, sql, text } from "../../compiler/sql";
import { type Connection, SqlError } from "../../syntax/connection";
import { quoteText } from "../../syntax/quoting";
import { OperationError } from "../errors";
import type { DeployedGraph } from "./deployed-graph";
import { LoadLog } from "./load-log";
import { reportRun, type RunReport } from "./report";
import { isActive, optionsOf, TaskHistory, type TaskRun } from "./task-history";

export interface Watcher {
  /** Hears of the run's tasks so far. The list is empty while the run waits for its turn. */
  onProgress?(runs: readonly TaskRun[]): void;
  /** Ends the waiting, not the run. */
  readonly signal?: AbortSignal;
}

/** How long a request may be missing from task history while nothing else runs. */
const PATIENCE_MS = 120_000;
const MOST_REQUESTS = 5;

/** Starts the deployed graph, and follows that very run among any others. */
export class Runner {
  private readonly history: TaskHistory;
  private readonly log: LoadLog;
  private readonly execute: string;

  constructor(
    private readonly connection: Connection,
    private readonly settings: Settings,
    private readonly graph: DeployedGraph,
    private readonly watcher: Watcher = {},
  ) {
    this.history = new TaskHistory(connection, settings);
    this.log = new LoadLog(connection, settings);
    this.execute = `EXECUTE TASK ${objectId(inUtilities(settings, graph.root.name))}`;
  }

  async run(options: Partial<RunOptions> = {}): Promise<RunReport> {
    for (let requests = 0; requests < MOST_REQUESTS; requests++) {
      await this.waitForTheQueue();
      const request = randomUUID();
      const since = await this.history.now();
      await this.connection.execute(await this.prepare({ ...options, request }));
      const root = await this.find(since, (run) => optionsOf(run).request === request);
      if (!root) continue;
      const report = await this.follow(root, since);
      // A triggered run may have used up the wake call.
      if (report.status !== "skipped" || !options.source) return report;
    }
    throw new OperationError(
      `Other runs took this one's place ${MOST_REQUESTS} times. Try again when the vault is quieter.`,
    );
  }

  /** For a vault that nobody else runs: the database does the waiting, which saves all polling. */
  async runAlone(options: Partial<RunOptions> = {}): Promise<RunReport> {
    const request = randomUUID();
    const since = await this.history.now();
    const refusal = await this.connection.execute(`${await this.prepare({ ...options, request })} AWAIT`).then(
      () => undefined,
      (error: unknown) => (error instanceof SqlError ? error : Promise.reject(error)),
    );
    const runs = await this.history.read(this.graph.root, { since });
    const root = runs.find((run) => optionsOf(run).request === request);
    if (!root) throw refusal ?? new OperationError("The run has ended, but task history does not show it.");
    return this.report(root.group, await this.withOtherGraphs(root, since, runs));
  }

  /** Goes on from the tasks that failed in the last run, under that run's load time. */
  async retry(): Promise<RunReport> {
    const last = (await this.history.read(this.graph.root, { task: this.graph.root.name, limit: 5 }))
      .filter(({ state }) => state !== "SCHEDULED" && state !== "SKIPPED")
      .at(-1);
    if (last && optionsOf(last).input) {
      throw new OperationError(
        "The last run was a backload or a replay, whose rows are not kept. Repeat that command.",
      );
    }
    const since = await this.history.now();
    await this.connection.execute(`${this.execute} RETRY LAST`).catch((error: unknown) => {
      if (!(error instanceof SqlError)) throw error;
      throw new OperationError(`The last run cannot be retried: ${error.message}\nStart a new one with dv run.`);
    });
    const first = await this.find(since, (run) => run.scheduledFrom === "MANUAL RETRY");
    if (!first) throw new OperationError("Another run took the retry's place. See dv status.");
    return this.follow(first, since);
  }

  /** Reports on a run that the scheduler started, and that has ended. */
  async reportOn(runId: string): Promise<RunReport> {
    const { root } = this.graph;
    const first = (await this.history.read(root, { task: root.name, limit: 100 })).find(({ group }) => group === runId);
    if (!first) throw new OperationError(`Task history does not show the run ${runId}.`);
    return this.follow(first, first.scheduledAt);
  }

  private async prepare(options: Partial<RunOptions>): Promise<string> {
    // The root's condition knows only of streams, and a run for one source needs no new rows.
    if (options.source && this.graph.root.condition) {
      const calls = objectId(inUtilities(this.settings, WAKE_CALLS));
      const call = sql`INSERT INTO ${calls} (REASON, CALLED_AT) SELECT ${text(`Run of ${options.source}`)}, SYSDATE()`;
      await this.connection.execute(String(call));
    }
    return `${this.execute} USING CONFIG = ${quoteText(JSON.stringify(options))}`;
  }

  /** Snowflake queues one request, and a second one would silently replace it. */
  private async waitForTheQueue(): Promise<void> {
    const { root } = this.graph;
    await this.poll(async () => {
      const runs = await this.history.read(root, { task: root.name, limit: 5 });
      if (!runs.some((run) => run.state === "SCHEDULED" && run.scheduledFrom === "EXECUTE TASK")) return true;
      this.watcher.onProgress?.([]);
      return undefined;
    });
  }

  /** The first task of the wanted run, once it has started. Null if another request has replaced it. */
  private find(since: number, isWanted: (run: TaskRun) => boolean): Promise<TaskRun | null> {
    let lastSignOfLife = Date.now();
    return this.poll(async () => {
      const runs = await this.history.read(this.graph.root, { since });
      const wanted = runs.find(isWanted);
      if (wanted?.state === "CANCELLED" && wanted.milliseconds === null) return null;
      if (wanted && wanted.state !== "SCHEDULED") return wanted;
      const busy = (await this.history.running(this.graph.root)).length > 0;
      if (busy) this.watcher.onProgress?.([]);
      if (wanted || busy) lastSignOfLife = Date.now();
      else if (runs.some(({ scheduledFrom }) => scheduledFrom === "EXECUTE TASK")) return null;
      if (Date.now() - lastSignOfLife < PATIENCE_MS) return undefined;
      throw new OperationError("The run was requested, but task history does not show it. See dv status.");
    });
  }

  private async follow(first: TaskRun, since: number): Promise<RunReport> {
    const runs = await this.poll(async () => {
      // In this order, so that the history of a run that is no longer in flight is complete.
      const inFlight = (await this.history.running(this.graph.root)).includes(first.group);
      const soFar = await this.withOtherGraphs(first, since, await this.history.read(this.graph.root, { since }));
      this.watcher.onProgress?.(soFar);
      return inFlight || soFar.some(isActive) ? undefined : soFar;
    });
    return this.report(first.group, runs);
  }

  private async withOtherGraphs(first: TaskRun, since: number, runs: readonly TaskRun[]): Promise<TaskRun[]> {
    const ours = runs.filter(({ group, attempt }) => group === first.group && attempt >= first.attempt);
    if (this.graph.otherRoots.length === 0) return ours;
    const { groups } = await this.log.run(first.group);
    for (const root of this.graph.otherRoots) {
      ours.push(...(await this.history.read(root, { since })).filter(({ group }) => groups.includes(group)));
    }
    return ours;
  }

  private report(runId: string, runs: readonly TaskRun[]): Promise<RunReport> {
    return reportRun(this.log, this.graph, runId, runs);
  }

  /** Asks until there is an answer: often at first, and then every few seconds. */
  private async poll<T>(ask: () => Promise<T | undefined>): Promise<T> {
    const started = Date.now();
    for (;;) {
      this.watcher.signal?.throwIfAborted();
      const answer = await ask();
      if (answer !== undefined) return answer;
      const pause = Math.min(5000, 100 + (Date.now() - started) / 10);
      await sleep(pause, undefined, { signal: this.watcher.signal });
    }
  }
}
