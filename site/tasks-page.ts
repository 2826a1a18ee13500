import type { GraphPlan, Plan, TaskPlan } from "../compiler/plan";
import { count, duration } from "../operations/format";
import { partLink, type Root, slug } from "./addresses";
import { diagram, type Line, type Shape, type Stack } from "./diagram";
import type { Page } from "./frame";
import { cells, type Html, html, table } from "./html";
import type { LastRun, TaskOutcome } from "./last-run";

/** In a graph with more tasks, one that waits for a single loader and holds up nothing hangs under that loader. */
const MOST_LOOSE_TASKS = 16;
/** With more children, the root's lines would hide all others. */
const MOST_ROOT_LINES = 12;
const STATUSES = ["succeeded", "failed", "running", "skipped"] as const;

export function tasksPage({ graphs }: Plan, run: LastRun | undefined): Page {
  const tasks = graphs.flatMap((graph) => graph.tasks);
  const counts = STATUSES.map((status) => {
    const { length } = tasks.filter((task) => statusOf(task, run) === status);
    return length > 0 && html`<span class="count ${status}"><b>${length}</b> ${status}</span>`;
  });
  const summary = run
    ? `The last run has the load time ${run.loadTimestamp.replace("T", " ")} UTC.`
    : "No run has been recorded.";
  const content = html`<div class="title">
      <h1>Tasks</h1>
      <div class="counts">${counts}</div>
    </div>
    <p>${count(tasks.length, "task")}. ${summary}</p>
    ${graphs.map((graph) => graphDiagram(graph, run))}
    ${tasks.length > 0 && [html`<h2>Last run</h2>`, taskTable(tasks, run, "")]}`;
  return { title: "Tasks", root: "", content };
}

function statusOf({ name }: TaskPlan, run: LastRun | undefined): TaskOutcome["status"] | undefined {
  return run && (run.tasks.get(name.name)?.status ?? "skipped");
}

const timeOf = ({ milliseconds }: TaskOutcome): string =>
  milliseconds === null ? "" : milliseconds < 1000 ? `${milliseconds} ms` : duration(milliseconds);

function graphDiagram({ root, tasks }: GraphPlan, run: LastRun | undefined): Html {
  const shape = (task: TaskPlan): Shape => {
    const { name } = task.name;
    const outcome = run?.tasks.get(name);
    const status = statusOf(task, run);
    const inserted = status === "succeeded" && outcome?.rows && `+${count(outcome.rows.inserted, "row")}`;
    return {
      label: task.step ? name.replace(/^TASK_LOAD_/, "") : name,
      note: status && [status, outcome && timeOf(outcome), inserted].filter(Boolean).join(" · "),
      style: status ?? task.step?.target.type ?? "source",
      href: `#${slug(name)}`,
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
  const showsRootLines = tasks.filter(({ after }) => after.includes(root)).length <= MOST_ROOT_LINES;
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
  return diagram(`The graph of ${root}`, [...stacks.values()], lines, true, legend);
}

export function taskTable(tasks: readonly TaskPlan[], run: LastRun | undefined, root: Root): Html {
  const outcomes = [...(run?.tasks.values() ?? [])];
  const start = Math.min(...outcomes.map(({ startedAt }) => startedAt));
  const span = Math.max(1, ...outcomes.map(({ startedAt, milliseconds }) => startedAt + (milliseconds ?? 0) - start));
  const percent = (milliseconds: number): string => `${((100 * milliseconds) / span).toFixed(2)}%`;
  const rows = tasks.map((task) => {
    const { name } = task.name;
    const outcome = run?.tasks.get(name);
    const status = statusOf(task, run);
    const bar =
      outcome &&
      html`<div class="timeline">
        <i
          class="${status}"
          style="left: ${percent(outcome.startedAt - start)}; width: ${percent(outcome.milliseconds ?? 0)}"
        ></i>
      </div>`;
    return html`<tr id="${slug(name)}">
      ${cells(
        [html`<code>${name}</code>`, outcome?.error && html`<p class="error">${outcome.error}</p>`],
        task.step && partLink(task.step.target, root),
        status ? html`<span class="key ${status}">${status}</span>` : "never ran",
        outcome && new Date(outcome.startedAt).toISOString().slice(11, 19),
        outcome && timeOf(outcome),
        outcome?.rows?.inserted,
        outcome?.rows?.updated,
        outcome?.rows?.quarantined,
        bar,
      )}
    </tr>`;
  });
  return table(
    ["Task", "Table", "State", "Start (UTC)", "Time", "Inserted", "Updated", "Quarantined", "Timeline"],
    rows,
  );
}
