import { once } from "node:events";
import { type Result, SqlError } from "../../syntax/connection";
import type { Cursor } from "../../syntax/cursor";
import { VARCHAR } from "../../syntax/data-types";
import { readObjectName } from "../../syntax/parse";
import { nameOf } from "../account/catalog";
import { displayName } from "../account/errors";
import type { Executable, Session } from "../account/extension";
import { status } from "../account/results";
import type { LocalSession } from "../account/session";
import { pathOf } from "../account/statements/grammar";
import { mergeConfig, parseConfig } from "./config";
import { Graph } from "./graph";
import { committed } from "./rules";
import { hasFailed, type RunRecord } from "./run-log";
import { firstAttempt, runnerOf, type RunRequest } from "./runner";
import { isRoot, TASK, type Task, taskError } from "./task";
import { runningTaskOf } from "./task-session";
import { DAY } from "../account/time";

const RETRY_WINDOW = 14 * DAY;

export function executeTask(cursor: Cursor): Executable<LocalSession> {
  cursor.expect("EXECUTE", "TASK");
  const written = readObjectName(cursor);
  const retries = cursor.accept("RETRY");
  let groupId: string | undefined;
  if (retries && !cursor.accept("LAST")) {
    cursor.expect("GRAPH", "RUN", "GROUP");
    groupId = cursor.string();
  }
  const config = !retries && cursor.accept("USING", "CONFIG", "=") ? cursor.string() : undefined;
  if (config !== undefined) parseConfig(config);
  const awaits = !retries && cursor.accept("AWAIT");

  return async (session, binds) => {
    const name = pathOf(written, session, binds);
    const graph = await commitGraph(session, session.require(TASK, name));
    const request = retries
      ? await retryRequest(session, graph, groupId)
      : {
          graph,
          attempt: firstAttempt(graph, "EXECUTE TASK", session.account.now(), mergeConfig(graph.root.config, config)),
        };
    if (awaits) return runAndWait(session, request);
    runnerOf(session.account).submit(request);
    return status(`Task ${nameOf(graph.root)} is scheduled to run immediately.`);
  };
}

async function commitGraph(session: Session, task: Task): Promise<Graph> {
  session.requirePrivilege("OPERATE", task);
  if (!isRoot(task)) {
    throw taskError(
      `Execute task cannot be called on non-root task ${displayName(task.path)}. Call EXECUTE TASK on the root task of its graph instead.`,
    );
  }
  const root = committed(session, task);
  const graph = new Graph(session.account.catalog, root);
  if (root !== task) await session.save({ put: [root] });
  return graph;
}

async function retryRequest({ account }: Session, graph: Graph, groupId: string | undefined): Promise<RunRequest> {
  const { root } = graph;
  const { log } = runnerOf(account);
  const since = account.now() - RETRY_WINDOW;
  const last = (await log.graphs(since)).findLast(
    (run) => run.rootId === root.uuid && run.state !== "SKIPPED" && run.groupId === (groupId ?? run.groupId),
  );
  const refuse = (reason: string, code: string): SqlError => taskError(`Cannot perform retry: ${reason}.`, code);
  const name = displayName(root.path);
  if (!last || last.runId < since) throw refuse(`no suitable run of graph with root task ${name} to retry`, "091457");
  if (!hasFailed(last)) throw refuse(`the last run of graph with root task ${name} had no failures`, "091456");
  if (last.version !== root.committed?.version) {
    throw refuse(`graph with root task ${name} has been modified since its last run`, "091458");
  }
  const records = (await log.tasks(last.runId)).filter((record) => record.groupId === last.groupId);
  const { rootId, version, runId, config } = last;
  return {
    graph,
    attempt: {
      groupId: last.groupId,
      attempt: last.attempt + 1,
      origin: "MANUAL RETRY",
      rootId,
      version,
      runId,
      config,
    },
    records: new Map(records.map((record) => [nameOf(record), record])),
  };
}

async function runAndWait(session: Session, request: RunRequest): Promise<Result> {
  const runner = runnerOf(session.account);
  const name = displayName(request.graph.root.path);
  if (!runner.canStart(request.graph.root)) {
    throw taskError(`Cannot execute task ${name} with AWAIT while another run of it is in progress.`);
  }
  const wait = (): Promise<RunRecord> => unlessCancelled(runner.start(request), session.signal);
  const { state, failure, groupId } = await (runningTaskOf(session)?.queue.stepAside(wait) ?? wait());
  if (failure) {
    const message = `Task graph '${name}' failed (graph run group ${groupId}). Task ${failure.task}: ${failure.message}`;
    throw new SqlError(message, failure.code, "22000");
  }
  return {
    columns: ["MESSAGE", "GRAPH_RUN_GROUP_ID", "STATUS"].map((column) => ({ name: column, type: VARCHAR })),
    rows: [[`Task graph '${name}' ${state === "SKIPPED" ? "was skipped" : "completed"}.`, groupId, state]],
  };
}

/** Cancelling ends the wait, and not the run. */
async function unlessCancelled<T>(run: Promise<T>, signal: AbortSignal): Promise<T> {
  signal.throwIfAborted();
  const done = new AbortController();
  const cancelled = once(signal, "abort", { signal: done.signal }).then(() => Promise.reject(signal.reason));
  return Promise.race([run, cancelled]).finally(() => done.abort());
}
