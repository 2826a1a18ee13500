import { readObjectName } from "../../syntax/parse";
import { nameOf } from "../account/catalog";
import { displayName } from "../account/errors";
import type { Session } from "../account/extension";
import { tabulate, timeColumn } from "../account/results";
import { IDENTITY, type ObjectLayout, showStatement } from "../account/show";
import { type Handler, pathOf } from "../account/statements/grammar";
import { dependentsOf } from "./graph";
import { INTEGRATION, type Integration } from "./integrations";
import { isRoot, isStarted, siblingPath, TASK, type Task } from "./task";

const fullName = (task: Task, name: string | undefined): string | undefined =>
  name && displayName(siblingPath(task, name));

export function predecessorsText(task: Task): string {
  return JSON.stringify(
    task.after.map((name) => fullName(task, name)),
    null,
    2,
  );
}

function relations(task: Task, { account }: Session): string {
  const finalizer = isRoot(task) ? dependentsOf(account.catalog, task).find(({ finalize }) => finalize) : undefined;
  return JSON.stringify({
    FinalizedRootTask: fullName(task, task.finalize),
    Predecessors: task.after.map((name) => fullName(task, name)),
    FinalizerTask: finalizer && displayName(finalizer.path),
  });
}

const COLUMNS: ObjectLayout<Task> = {
  ...IDENTITY,
  id: ({ uuid }) => uuid,
  owner: ({ owner }) => owner,
  comment: ({ comment }) => comment ?? "",
  warehouse: ({ warehouse }) => warehouse,
  schedule: ({ schedule }) => schedule,
  predecessors: predecessorsText,
  state: (task) => (isStarted(task) ? "started" : "suspended"),
  definition: ({ body }) => body,
  condition: ({ when }) => when,
  allow_overlapping_execution: (task) =>
    // For a child it is the word, and not NULL.
    isRoot(task) ? (task.overlapPolicy ?? "NO_OVERLAP") !== "NO_OVERLAP" : "null",
  error_integration: ({ errorIntegration }) => errorIntegration,
  last_committed_on: timeColumn(({ committed }) => committed?.on ?? null),
  last_suspended_on: timeColumn(({ lastSuspended }) => lastSuspended?.on ?? null),
  owner_role_type: () => "ROLE",
  config: ({ config }) => config,
  task_relations: relations,
  last_suspended_reason: ({ lastSuspended }) => lastSuspended?.reason,
  success_integration: ({ successIntegration }) => successIntegration,
  target_completion_interval: ({ targetCompletionInterval }) => targetCompletionInterval,
  overlap_policy: (task) => (isRoot(task) ? (task.overlapPolicy ?? "NO_OVERLAP") : null),
};

export const SHOW_STATEMENTS: readonly Handler[] = [
  showStatement({
    starts: ["SHOW TASKS"],
    kind: TASK,
    columns: COLUMNS,
    readFilter: (cursor) => (cursor.accept("ROOT", "ONLY") ? isRoot : undefined),
  }),
  {
    starts: ["DESCRIBE TASK"],
    parse(cursor) {
      cursor.next();
      cursor.expect("TASK");
      const written = readObjectName(cursor);
      return async (session, binds) =>
        tabulate(COLUMNS, [[session.require(TASK, pathOf(written, session, binds)), session]]);
    },
  },
  showStatement<Integration>({
    starts: ["SHOW INTEGRATIONS", "SHOW NOTIFICATION INTEGRATIONS"],
    kind: INTEGRATION,
    columns: {
      name: nameOf,
      type: ({ type }) => type,
      category: () => "NOTIFICATION",
      enabled: ({ enabled }) => enabled,
      comment: ({ comment }) => comment,
      created_on: timeColumn(({ createdOn }) => createdOn),
    },
  }),
];
