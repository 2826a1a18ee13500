import { SqlError } from "../../syntax/connection";
import { nameOf } from "../account/catalog";
import type { Account, Session } from "../account/extension";
import type { Graph } from "./graph";
import { sessionParameters, taskParameter } from "./parameters";
import type { Attempt, TaskRecord } from "./run-log";
import type { Task } from "./task";
import type { WarehouseQueue } from "./warehouse-queue";

/** What a task's statements can learn about the run that they are part of. */
export interface RunningTask {
  readonly task: Task;
  readonly graph: Graph;
  readonly attempt: Attempt;
  /** The last record of each task in this run, by name. */
  readonly records: ReadonlyMap<string, TaskRecord>;
  readonly queue: WarehouseQueue;
  returnValue?: string;
}

const runningTasks = new WeakMap<Session, RunningTask>();

/** A task takes the account's defaults and its own parameters, and nothing from the session that started it. */
export async function inTaskSession<T>(
  account: Account,
  task: Task,
  running: RunningTask | undefined,
  work: (session: Session) => Promise<T>,
): Promise<T> {
  const [database, schema] = task.path;
  const { warehouse, owner: role } = task;
  const parameters = sessionParameters(task);
  const serverlessSize =
    warehouse === undefined ? taskParameter(task, "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE") : undefined;
  const session = account.openSession({
    database,
    schema,
    warehouse,
    role,
    parameters,
    serverlessSize,
    task: { name: nameOf(task) },
  });
  if (running) runningTasks.set(session, running);
  try {
    return await work(session);
  } finally {
    await session.close();
  }
}

export function runningTaskOf(session: Session): RunningTask | undefined {
  return runningTasks.get(session);
}

export function requireRunningTask(session: Session, caller: string): RunningTask {
  const running = runningTasks.get(session);
  if (running) return running;
  throw new SqlError(`Function ${caller} must be called from within a task.`, "091426", "22000");
}

export async function conditionHolds(session: Session, { when }: Task): Promise<boolean> {
  if (when === undefined) return true;
  const { rows } = await session.run(`SELECT (${when}\n)::BOOLEAN`, undefined, { isExpression: true });
  return rows[0]?.[0] === "true";
}
