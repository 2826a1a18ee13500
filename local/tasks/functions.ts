/** The SYSTEM$ functions of tasks. */
import type { Cell } from "../../syntax/connection";
import { VARCHAR } from "../../syntax/data-types";
import { parseName } from "../../syntax/parse";
import { nameOf } from "../account/catalog";
import { compilationError, displayName } from "../account/errors";
import type { Session } from "../account/extension";
import type { Procedure } from "../scripting";
import { configValue } from "./config";
import { Graph, requireSuspendedRoot } from "./graph";
import { resumed } from "./rules";
import type { Attempt } from "./run-log";
import { runnerOf } from "./runner";
import { isStarted, TASK, taskError } from "./task";
import { requireRunningTask, type RunningTask } from "./task-session";

const LONGEST_RETURN_VALUE = 10_000;

function inTask(
  name: string,
  call: (running: RunningTask, given: Cell | undefined, session: Session) => Cell | Promise<Cell>,
): Procedure {
  return {
    name,
    returns: VARCHAR,
    call: (session, [given]) => call(requireRunningTask(session, name), given?.value, session),
  };
}

export const TASK_FUNCTIONS: readonly Procedure[] = [
  inTask("SYSTEM$TASK_RUNTIME_INFO", runtimeInfo),
  inTask("SYSTEM$CURRENT_USER_TASK_NAME", ({ task }) => displayName(task.path)),
  inTask("SYSTEM$GET_PREDECESSOR_RETURN_VALUE", predecessorValue),
  inTask("SYSTEM$GET_TASK_GRAPH_CONFIG", ({ attempt: { config } }, path) => {
    if (config === undefined) return null;
    return path ? configValue(config, path) : config;
  }),
  { ...inTask("SYSTEM$SET_RETURN_VALUE", setReturnValue), constantsOnly: true },
  {
    name: "SYSTEM$TASK_DEPENDENTS_ENABLE",
    returns: VARCHAR,
    call: (session, [name]) => enable(session, name?.value ?? ""),
  },
];

async function runtimeInfo(
  { task, graph, attempt }: RunningTask,
  given: Cell | undefined,
  { account }: Session,
): Promise<Cell> {
  const key = given?.toUpperCase();
  if (key === "CURRENT_TASK_NAME") return displayName(task.path);
  if (key === "CURRENT_ROOT_TASK_NAME") return displayName(graph.root.path);
  if (key === "CURRENT_ROOT_TASK_UUID") return graph.root.uuid;

  const [, which, what] =
    /^(CURRENT|LAST_SUCCESSFUL)_TASK_GRAPH_(RUN_GROUP_ID|ORIGINAL_SCHEDULED_TIMESTAMP)$/.exec(key ?? "") ?? [];
  if (!which) throw compilationError(`Invalid argument '${given}' for SYSTEM$TASK_RUNTIME_INFO.`);
  let run: Attempt | undefined = attempt;
  if (which === "LAST_SUCCESSFUL") {
    const runs = await runnerOf(account).log.graphs(0);
    run = runs.findLast(({ rootId, state }) => rootId === attempt.rootId && state === "SUCCEEDED");
  }
  if (!run) return null;
  return what === "RUN_GROUP_ID"
    ? run.groupId
    : new Date(run.runId).toISOString().replace("T", " ").replace("Z", "000000Z");
}

function setReturnValue(running: RunningTask, value: Cell | undefined): Cell {
  if (Buffer.byteLength(value ?? "") > LONGEST_RETURN_VALUE) throw taskError("A task's return value is at most 10 kB.");
  running.returnValue = value ?? undefined;
  return value ?? null;
}

function predecessorValue({ task, graph, records }: RunningTask, given: Cell | undefined): Cell {
  const ancestors = new Set(task.finalize === undefined ? graph.predecessorsOf(task) : []);
  if (!given && ancestors.size !== 1) {
    throw taskError(
      `Task ${nameOf(task)} has ${ancestors.size} resumed predecessors, so the function needs the name of one.`,
    );
  }
  for (const ancestor of ancestors) {
    if (!given || nameOf(ancestor) === given) return records.get(nameOf(ancestor))?.returnValue ?? null;
    for (const above of graph.predecessorsOf(ancestor)) ancestors.add(above);
  }
  throw taskError(`Task ${given} is not a resumed predecessor of ${nameOf(task)}.`);
}

async function enable(session: Session, name: string): Promise<Cell> {
  const { catalog } = session.account;
  const root = session.require(TASK, parseName(name));
  const stopped = [...new Graph(catalog, root).members.values()].filter((task) => !isStarted(task));
  if (stopped.length > 0) requireSuspendedRoot(catalog, root);
  await session.save({ put: stopped.map((task) => resumed(session, task)) });
  return `Successfully resumed ${stopped.length} task(s) in the graph of ${displayName(root.path)}.`;
}
