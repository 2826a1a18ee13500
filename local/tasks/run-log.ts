import type { Path } from "../account/catalog";
import type { History, HistoryEntry } from "../account/history";

export type RunState = "SCHEDULED" | "EXECUTING" | "SUCCEEDED" | "SKIPPED" | "FAILED" | "FAILED_AND_AUTO_SUSPENDED";
export type Origin = "SCHEDULE" | "TRIGGER" | "EXECUTE TASK" | "MANUAL RETRY" | "AUTOMATIC RETRY";

export interface Failure {
  readonly code: string;
  readonly message: string;
  readonly task: string;
}

/** What the records of one attempt at a graph run share. */
export interface Attempt {
  readonly groupId: string;
  readonly attempt: number;
  readonly rootId: string;
  readonly version: number;
  readonly origin: Origin;
  /** When the first attempt was scheduled. */
  readonly runId: number;
  readonly config?: string;
}

/** One run of a graph, under its root's name, or of a task. */
export interface RunRecord extends Attempt {
  readonly path: Path;
  readonly state: RunState;
  readonly scheduled: number;
  readonly started?: number;
  readonly completed?: number;
  readonly failure?: Failure;
}

export interface TaskRecord extends RunRecord {
  readonly queryId?: string;
  readonly text: string;
  readonly condition?: string;
  readonly returnValue?: string;
}

function isOpen({ state }: RunRecord): boolean {
  return state === "SCHEDULED" || state === "EXECUTING";
}

export function hasFailed({ state }: RunRecord): boolean {
  return state.startsWith("FAILED");
}

/** The stored history of task and graph runs. */
export class RunLog {
  /** The attempts that this process is working on. It holds the account meanwhile, so any other open one is dead. */
  private readonly live = new Map<string, RunRecord>();
  private pending = new Map<string, RunRecord & { readonly isGraph: boolean }>();
  private written: Promise<void> = Promise.resolve();

  constructor(private readonly history: History) {}

  get graphsInFlight(): RunRecord[] {
    return [...this.live.values()].filter(isOpen);
  }

  putGraph(record: RunRecord): void {
    this.live.set(attemptKey(record), record);
    this.pending.set(attemptKey(record), { ...record, isGraph: true });
  }

  putTask(record: TaskRecord): void {
    this.pending.set(`${attemptKey(record)}/${record.path.at(-1)}`, { ...record, isGraph: false });
  }

  /** Stores all that was put in one statement, so a killed run is never found between two tasks. */
  flush(): Promise<void> {
    const write = async (): Promise<void> => {
      const entries = [...this.pending].map(([key, body]): HistoryEntry<RunRecord> => ({
        key,
        time: body.scheduled,
        body,
      }));
      this.pending = new Map();
      await this.history.write("runs", entries);
    };
    this.written = this.written.then(write, write);
    return this.written;
  }

  async graphs(since: number): Promise<RunRecord[]> {
    const { graphs, tasks } = await this.read(since);
    const killed = new Map(tasks.filter(hasFailed).map((task) => [attemptKey(task), task.failure]));
    return graphs.map((graph) => ({ ...graph, failure: graph.failure ?? killed.get(attemptKey(graph)) }));
  }

  async tasks(since: number): Promise<TaskRecord[]> {
    return (await this.read(since)).tasks;
  }

  /** Call it once the attempt's last record is stored. */
  release(attempt: Attempt): void {
    this.live.delete(attemptKey(attempt));
  }

  private async read(since: number): Promise<{ graphs: RunRecord[]; tasks: TaskRecord[] }> {
    const liveBefore = new Set(this.live.keys());
    await this.flush();
    const stored = await this.history.read<TaskRecord & { isGraph: boolean }>("runs", since);
    const records = stored.map((record) => {
      const isLive = liveBefore.has(attemptKey(record)) || this.live.has(attemptKey(record));
      return isOpen(record) && !isLive ? abandoned(record) : record;
    });
    return { graphs: records.filter(({ isGraph }) => isGraph), tasks: records.filter(({ isGraph }) => !isGraph) };
  }
}

function attemptKey({ groupId, attempt }: Attempt): string {
  return `${groupId}/${attempt}`;
}

function abandoned<T extends RunRecord & { isGraph: boolean }>(record: T): T {
  const message =
    "The process that ran this task ended before the task did. What it had not committed was rolled back.";
  const failure = record.isGraph ? record.failure : { code: "000604", message, task: record.path.at(-1) ?? "" };
  return { ...record, state: "FAILED", completed: record.started ?? record.scheduled, failure };
}
