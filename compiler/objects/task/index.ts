import type { Notes } from "../../deployment/findings";
import { FRESHNESS_TASK, inUtilities, isTimer, ROOT_TASK } from "../../names";
import type { Plan, TaskPlan } from "../../plan";
import { objectId, sql } from "../../sql";
import { inSchema, partsOf } from "../ddl";
import type { Comparison, ObjectType } from "../object-type";
import { partOf } from "../outputs";
import { createTask, defineTasks, taskComment, type Task } from "./definition";
import { readTasks } from "./read";
import { taskResource } from "./resource";

const tasksOf = ({ graphs }: Plan): TaskPlan[] => graphs.flatMap((graph) => graph.tasks);

export const tasks: ObjectType<"task", Task> = {
  kind: "task",
  define: defineTasks,
  create: createTask,
  bodies: (plan) => tasksOf(plan).map((task) => [task, task.body + (task.when ?? "")]),
  fingerprint: createTask,
  grants: {
    loader: (plan) => [
      sql`MONITOR ON ALL TASKS ${inSchema(plan, "utilities")}`,
      ...plan.graphs
        .slice(0, 1)
        .map(({ root }) => sql`OPERATE ON TASK ${objectId(inUtilities(plan.vault.settings, root))}`),
    ],
  },
  outputs: (plan) =>
    tasksOf(plan).map(({ name, owner, step, role }) => ({
      name,
      scopes: ["graph", ...partOf(owner), ...partOf(step?.source)],
      group: "tasks",
      role: role === "root" ? "root task" : undefined,
    })),
  datasets: undefined,

  read: readTasks,
  compare,
  isReplaced: ({ comment }, found) => found.comment !== comment,
  additions: {},
  unshared: true,
  listedAtOnce: true,
  drops: { strays: true },

  provider: {
    types: ["Task"],
    names: (plan) => [
      ...tasksOf(plan).flatMap(({ name }) => partsOf(name)),
      ...tasksOf(plan).flatMap(({ compute }) => (compute.kind === "serverless" ? [] : compute.name)),
    ],
    resource: taskResource,
  },
};

const EDITS: Readonly<Record<string, string>> = {
  body: "was edited: its SQL differs",
  predecessors: "was rewired: its predecessors differ",
  condition: "was edited: its condition differs",
  schedule: "was edited: its schedule differs",
  warehouse: "was edited: its warehouse differs",
  config: "was edited: its config differs",
};

function compare({ subject, deployed, found, differing, live }: Comparison, notes: Notes): boolean {
  const { paused = false, generation = 0 } = live.manifest.deployment?.facts ?? {};
  const comment = taskComment(generation);
  for (const trait of differing) notes.drift(`${subject} ${EDITS[trait]}. It is restored.`);
  for (const [name, value] of Object.entries(deployed.settings ?? {})) {
    if (found.settings?.[name] !== value) notes.drift(`${subject} was edited: its ${name} differs. It is restored.`);
  }
  if (found.comment !== comment) notes.drift(`${subject} was edited: its comment differs. It is restored.`);
  const runsBySelf = deployed.name === ROOT_TASK ? "The root task" : isTimer(deployed.name) && subject;
  if (!runsBySelf) {
    // The roots of further graphs are never resumed.
    if (deployed.name !== deployed.root && !found.started) notes.drift(`${subject} is suspended. It is resumed.`);
  } else if (paused && found.started) {
    notes.drift(`${runsBySelf} was resumed, but the vault is paused. It is suspended again.`);
  } else if (!paused && !found.started) {
    const ofTimer = deployed.name === FRESHNESS_TASK ? "no late source is reported" : "its tables fall behind";
    const effect = isTimer(deployed.name) ? ofTimer : "nothing loads";
    notes.drift(`${runsBySelf} is suspended, so ${effect}. It is resumed.`);
  }
  // The provider itself mends all of a task but its body.
  return differing.includes("body") || !found.ours;
}
