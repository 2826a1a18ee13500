import type { GraphPlan, Plan, TaskPlan } from "../compiler/plan";
import { count } from "../operations/format";
import { type Activity, stateOf } from "./activity";
import { slug } from "./addresses";
import { diagram, type Line, type Shape, type Stack } from "./diagram";
import type { Page } from "./frame";
import { type Html, html } from "./html";
import { STATE_STYLES, taskTable, timeOf } from "./task-table";

/** In a graph with more tasks, one that waits for a single loader and holds up nothing hangs under that loader. */
const MOST_LOOSE_TASKS = 16;
/** With more children, the root's lines would hide all others. */
const MOST_ROOT_LINES = 12;

export function tasksPage({ graphs }: Plan, activity: Activity | undefined): Page {
  const tasks = graphs.flatMap((graph) => graph.tasks);
  const counts = Object.entries(STATE_STYLES).map(([state, style]) => {
    const { length } = tasks.filter(({ name }) => activity && stateOf(name.name, activity) === state);
    return length > 0 && html`<span class="count ${style}"><b>${length}</b> ${state}</span>`;
  });
  const content = html`<div class="title">
      <h1>Tasks</h1>
      <div class="counts">${counts}</div>
    </div>
    <p>${count(tasks.length, "task")}. ${summary(activity)}</p>
    ${graphs.map((graph) => graphDiagram(graph, activity))}
    ${tasks.length > 0 && [html`<h2>${activity?.lastRun ? "Last run" : "All tasks"}</h2>`, taskTable(tasks, activity, "")]}`;
  return { title: "Tasks", root: "", content };
}

function summary(activity: Activity | undefined): string {
  if (!activity) return "The account was not read, so this page shows the model alone.";
  if (activity.lastRun)
    return `The last run has the load time ${activity.lastRun.loadTimestamp.replace("T", " ")} UTC.`;
  return activity.deployedTasks.size > 0 ? "No run has been recorded." : "None is deployed.";
}

function graphDiagram({ root, tasks }: GraphPlan, activity: Activity | undefined): Html {
  const showsRootLines = tasks.filter(({ after }) => after.includes(root)).length <= MOST_ROOT_LINES;
  const shape = (task: TaskPlan): Shape => {
    const { name } = task.name;
    const outcome = activity?.lastRun?.tasks.get(name);
    const state = activity?.lastRun && stateOf(name, activity);
    const inserted = state === "succeeded" && outcome?.rows && `+${count(outcome.rows.inserted, "row")}`;
    const style = state ? STATE_STYLES[state] : (task.step?.target.type ?? "source");
    return {
      label: task.step ? name.replace(/^TASK_LOAD_/, "") : name,
      note: state && [state, outcome && timeOf(outcome), inserted].filter(Boolean).join(" · "),
      style: name === root && showsRootLines ? `${style} start` : style,
      href: `#${slug(name)}`,
      key: slug(name),
      tooltip: [name, outcome?.error ?? ""].join("\n").trim(),
    };
  };
  const awaited = new Set(tasks.flatMap(({ after }) => after));
  const hangs = ({ name, after }: TaskPlan): boolean =>
    tasks.length > MOST_LOOSE_TASKS && after.length === 1 && after[0] !== root && !awaited.has(name.name);
  const heads = tasks.filter((task) => !hangs(task));
  const stacks = new Map<string, Stack & { members: Shape[] }>(
    heads.map((task) => [task.name.name, { ...shape(task), members: [] }]),
  );
  for (const task of tasks.filter(hangs)) stacks.get(task.after[0] ?? "")?.members.push(shape(task));
  const lines = heads.flatMap(({ name, after, finalize }) =>
    (finalize ? [finalize] : after.filter((task) => showsRootLines || task !== root)).flatMap((predecessor): Line[] => {
      const [from, to] = [stacks.get(predecessor), stacks.get(name.name)];
      return from && to ? [{ from, to, style: finalize && "dashed" }] : [];
    }),
  );
  const legend = [
    heads.length < tasks.length && "A task that hangs under another runs after it. ",
    !showsRootLines && "A task that no arrow leads to runs after the root.",
  ];
  return diagram({ title: `The graph of ${root}`, stacks: [...stacks.values()], lines, directed: true, legend });
}
