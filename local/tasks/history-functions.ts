/** The table functions that report on tasks. */
import { parseName } from "../../syntax/parse";
import { nameOf } from "../account/catalog";
import { compilationError, displayName } from "../account/errors";
import type { Session, TableFunction } from "../account/extension";
import { type Layout, numberColumn, timeColumn } from "../account/results";
import { Graph } from "./graph";
import { hasFailed, type RunRecord, type TaskRecord } from "./run-log";
import { runnerOf } from "./runner";
import { parseSchedule } from "./schedule";
import { predecessorsText } from "./show";
import { type Arguments, tableFunction } from "./table-function";
import { isRoot, isStarted, TASK, type Task } from "./task";
import { DAY, HOUR } from "../account/time";

const PLACE: Layout<[Pick<Task, "path">]> = {
  DATABASE_NAME: ({ path }) => path[0],
  SCHEMA_NAME: ({ path }) => path[1],
};

const RUN: Layout<[RunRecord]> = {
  STATE: ({ state }) => state,
  SCHEDULED_FROM: ({ origin }) => origin,
  SCHEDULED_TIME: timeColumn(({ scheduled }) => scheduled),
  QUERY_START_TIME: timeColumn(({ started }) => started ?? null),
  COMPLETED_TIME: timeColumn(({ completed }) => completed ?? null),
  ROOT_TASK_ID: ({ rootId }) => rootId,
  GRAPH_VERSION: numberColumn(({ version }) => version),
  RUN_ID: numberColumn(({ runId }) => runId),
  ATTEMPT_NUMBER: numberColumn(({ attempt }) => attempt),
  CONFIG: ({ config }) => config,
  GRAPH_RUN_GROUP_ID: ({ groupId }) => groupId,
};

const errorCode = numberColumn<[RunRecord]>(({ failure }) => failure && Number(failure.code));

const TASK_RUN: Layout<[TaskRecord]> = {
  QUERY_ID: ({ queryId }) => queryId,
  NAME: nameOf,
  ...PLACE,
  QUERY_TEXT: ({ text }) => text,
  CONDITION_TEXT: ({ condition }) => condition,
  ERROR_CODE: errorCode,
  ERROR_MESSAGE: ({ failure }) => failure?.message,
  RETURN_VALUE: ({ returnValue }) => returnValue,
  ...RUN,
};

const GRAPH_RUN: Layout<[RunRecord]> = {
  ROOT_TASK_NAME: nameOf,
  ...PLACE,
  FIRST_ERROR_TASK_NAME: ({ failure }) => failure?.task,
  FIRST_ERROR_CODE: errorCode,
  FIRST_ERROR_MESSAGE: ({ failure }) => failure?.message,
  ...RUN,
};

const DEPENDENT: Layout<[Task]> = {
  CREATED_ON: timeColumn(({ createdOn }) => createdOn),
  NAME: nameOf,
  ...PLACE,
  OWNER: ({ owner }) => owner,
  COMMENT: ({ comment }) => comment,
  WAREHOUSE: ({ warehouse }) => warehouse,
  SCHEDULE: ({ schedule }) => schedule,
  PREDECESSORS: predecessorsText,
  STATE: (task) => (isStarted(task) ? "started" : "suspended"),
  DEFINITION: ({ body }) => body,
  CONDITION: ({ when }) => when,
};

const RANGE = ["SCHEDULED_TIME_RANGE_START", "SCHEDULED_TIME_RANGE_END"];
const FILTERS = ["TASK_NAME", "DATABASE_NAME", "SCHEMA_NAME", "ERROR_ONLY", "ROOT_TASK_ID", "GRAPH_RUN_GROUP_ID"];

export const HISTORY_FUNCTIONS: readonly TableFunction[] = [
  tableFunction("TASK_HISTORY", [...RANGE, "RESULT_LIMIT", ...FILTERS], TASK_RUN, taskHistory),
  tableFunction("CURRENT_TASK_GRAPHS", ["RESULT_LIMIT", "ROOT_TASK_NAME"], GRAPH_RUN, currentGraphs),
  tableFunction("COMPLETE_TASK_GRAPHS", ["RESULT_LIMIT", "ROOT_TASK_NAME", "ERROR_ONLY"], GRAPH_RUN, completeGraphs),
  tableFunction("TASK_DEPENDENTS", ["TASK_NAME", "RECURSIVE"], DEPENDENT, dependents),
];

async function taskHistory(session: Session, args: Arguments): Promise<TaskRecord[]> {
  const oldest = session.account.now() - 7 * DAY;
  const start = (await args.time("SCHEDULED_TIME_RANGE_START")) ?? oldest;
  const end = (await args.time("SCHEDULED_TIME_RANGE_END")) ?? Infinity;
  if (start < oldest) throw compilationError("Cannot retrieve data from more than 7 days ago.");
  const [database, schema] = ["DATABASE_NAME", "SCHEMA_NAME"]
    .map((name) => args.text(name))
    .map((text) => text && parseName(text)[0]);
  if (schema && !database) throw compilationError("SCHEMA_NAME needs DATABASE_NAME.");

  const records = [...(await runnerOf(session.account).log.tasks(start)), ...upcoming(session)].filter(
    ({ scheduled, path, rootId, groupId }) =>
      scheduled >= start &&
      scheduled <= end &&
      path[0] === (database ?? path[0]) &&
      path[1] === (schema ?? path[1]) &&
      rootId === (args.text("ROOT_TASK_ID") ?? rootId) &&
      groupId === (args.text("GRAPH_RUN_GROUP_ID") ?? groupId),
  );
  return newest(matching(session, records, args, "TASK_NAME"), "scheduled", args.limit(100));
}

function currentGraphs(session: Session, args: Arguments): RunRecord[] {
  const runs = runnerOf(session.account).log.graphsInFlight;
  return newest(matching(session, [...runs, ...upcoming(session)], args), "scheduled", args.limit(1000));
}

async function completeGraphs(session: Session, args: Arguments): Promise<RunRecord[]> {
  const now = session.account.now();
  const runs = await runnerOf(session.account).log.graphs(now - 7 * DAY);
  const complete = runs.filter(({ state, completed = 0 }) => state !== "SKIPPED" && completed >= now - HOUR);
  return newest(matching(session, complete, args), "completed", args.limit(1000));
}

function dependents(session: Session, args: Arguments): Task[] {
  const task = session.require(TASK, parseName(args.text("TASK_NAME") ?? ""));
  const graph = new Graph(session.account.catalog, task);
  return args.text("RECURSIVE") === "false" ? [task, ...graph.childrenOf(task)] : [...graph.members.values()];
}

/** The queued runs, and the next run of each resumed root that has a schedule and none queued. */
function upcoming({ account }: Session): TaskRecord[] {
  const queued = new Map(runnerOf(account).queued.map(({ attempt }) => [attempt.rootId, attempt]));
  return account.catalog.list(TASK).flatMap((root) => {
    const { path, schedule, resumedOn, uuid: rootId, config } = root;
    const isScheduled = isRoot(root) && schedule !== undefined && resumedOn !== undefined;
    const next = isScheduled ? parseSchedule(schedule)(account.now(), resumedOn) : undefined;
    const version = root.committed?.version ?? 1;
    const planned =
      next && ({ groupId: "", attempt: 1, rootId, version, origin: "SCHEDULE", runId: next, config } as const);
    const attempt = queued.get(rootId) ?? planned;
    return attempt
      ? [{ ...attempt, path, state: "SCHEDULED", scheduled: attempt.runId, text: root.body } as const]
      : [];
  });
}

function matching<T extends RunRecord>(
  session: Session,
  records: T[],
  args: Arguments,
  nameArgument = "ROOT_TASK_NAME",
): T[] {
  const name = args.text(nameArgument)?.toUpperCase();
  const errorsOnly = args.text("ERROR_ONLY") === "true";
  const isHidden = ({ path }: T): boolean =>
    Boolean(session.account.catalog.get(TASK, path)) && !session.find(TASK, path);
  const isNamed = (record: T): boolean =>
    [nameOf(record), displayName([nameOf(record)])].some((form) => form.toUpperCase() === name);
  return records.filter(
    (record) => (!name || isNamed(record)) && (!errorsOnly || hasFailed(record)) && !isHidden(record),
  );
}

function newest<T extends RunRecord>(records: T[], by: "scheduled" | "completed", limit: number): T[] {
  return records
    .reverse()
    .sort((left, right) => (right[by] ?? 0) - (left[by] ?? 0))
    .slice(0, limit);
}
