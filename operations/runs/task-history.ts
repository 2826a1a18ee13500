// Snowflake applies a history function's RESULT_LIMIT before any WHERE, so each call here narrows by its arguments.
import type { RunOptions } from "../../compiler/bookkeeping";
import type { Settings } from "../../compiler/settings";
import { type Connection, records } from "../../syntax/connection";
import { quoteName, quoteText } from "../../syntax/quoting";
import type { DeployedGraph, DeployedTask } from "./deployed-graph";

const MOST_ROWS = 10_000;

export interface TaskRun {
  readonly name: string;
  readonly state: string;
  readonly error: string | null;
  /** The id that all tasks of one run of one graph share. A retry keeps it. */
  readonly group: string;
  readonly attempt: number;
  /** The options of the run, as JSON. */
  readonly config: string | null;
  readonly scheduledFrom: string;
  readonly scheduledAt: number;
  readonly milliseconds: number | null;
}

/** The error of a failed task that has none of its own. */
export const CANCELLED = "The task was cancelled.";

export const isActive = ({ state }: TaskRun): boolean => state === "SCHEDULED" || state === "EXECUTING";
export const hasFailed = ({ state }: TaskRun): boolean => state.startsWith("FAILED") || state === "CANCELLED";
export const optionsOf = ({ config }: TaskRun): Partial<RunOptions> => JSON.parse(config ?? "{}") as RunOptions;

/** The runs that failed, less those that only pass a failure on from one graph to another. */
export function causes(runs: readonly TaskRun[]): TaskRun[] {
  const failed = runs.filter(hasFailed);
  const own = failed.filter(({ name }) => !/^TASK_DV_(AWAIT_|RUN_GRAPHS$)/.test(name));
  return own.length > 0 ? own : failed;
}

export class TaskHistory {
  private readonly schema: string;

  constructor(
    private readonly connection: Connection,
    { database }: Settings,
  ) {
    this.schema = quoteName(database, "INFORMATION_SCHEMA");
  }

  /** The database's clock in milliseconds. Ours may differ from it. */
  async now(): Promise<number> {
    const { rows } = await this.connection.execute("SELECT CURRENT_TIMESTAMP()");
    return Date.parse(rows[0]?.[0] ?? "");
  }

  /** The runs of a graph's tasks, or of just one, oldest first. Snowflake keeps them for seven days. */
  async read(root: DeployedTask, only: { since?: number; task?: string; limit?: number }): Promise<TaskRun[]> {
    const filters = [`ROOT_TASK_ID => ${quoteText(root.id)}`, `RESULT_LIMIT => ${only.limit ?? MOST_ROWS}`];
    if (only.task !== undefined) filters.push(`TASK_NAME => ${quoteText(only.task)}`);
    if (only.since !== undefined) filters.push(`SCHEDULED_TIME_RANGE_START => TO_TIMESTAMP_LTZ(${only.since}, 3)`);
    const result = await this.connection.execute(
      `SELECT NAME, STATE, ERROR_MESSAGE, GRAPH_RUN_GROUP_ID, ATTEMPT_NUMBER, CONFIG, SCHEDULED_FROM, SCHEDULED_TIME,
         QUERY_START_TIME, COMPLETED_TIME
       FROM TABLE(${this.schema}.TASK_HISTORY(${filters.join(", ")}))
       ORDER BY SCHEDULED_TIME, ATTEMPT_NUMBER`,
    );
    return records(result).map((row) => ({
      name: row.NAME ?? "",
      state: row.STATE ?? "",
      error: row.ERROR_MESSAGE ?? null,
      group: row.GRAPH_RUN_GROUP_ID ?? "",
      attempt: Number(row.ATTEMPT_NUMBER),
      config: row.CONFIG ?? null,
      scheduledFrom: (row.SCHEDULED_FROM ?? "").replaceAll("_", " "),
      scheduledAt: Date.parse(row.SCHEDULED_TIME ?? ""),
      milliseconds:
        row.QUERY_START_TIME && row.COMPLETED_TIME
          ? Date.parse(row.COMPLETED_TIME) - Date.parse(row.QUERY_START_TIME)
          : null,
    }));
  }

  /** What is kept of all the vault's graphs. */
  async readAll({ root, otherRoots }: DeployedGraph): Promise<TaskRun[]> {
    const runs: TaskRun[][] = [];
    for (const each of [root, ...otherRoots]) runs.push(await this.read(each, {}));
    return runs.flat();
  }

  /** The groups of this graph's runs that are in flight. */
  async running(root: DeployedTask): Promise<string[]> {
    const { rows } = await this.connection.execute(
      `SELECT GRAPH_RUN_GROUP_ID
       FROM TABLE(${this.schema}.CURRENT_TASK_GRAPHS(ROOT_TASK_NAME => ${quoteText(root.name)}, RESULT_LIMIT => ${MOST_ROWS}))
       WHERE ROOT_TASK_ID = ${quoteText(root.id)} AND STATE = 'EXECUTING'`,
    );
    return rows.map(([group]) => group ?? "");
  }
}
