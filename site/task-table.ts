import type { TaskPlan } from "../compiler/plan";
import { duration } from "../operations/format";
import { type Activity, stateOf, type TaskOutcome, type TaskState } from "./activity";
import { partLink, type Root, showIn, slug, sqlAddress, taskRow } from "./addresses";
import { type Content, folded, type Html, html, table } from "./html";

export const STATE_STYLES: Readonly<Record<TaskState, string>> = {
  succeeded: "succeeded",
  failed: "failed",
  running: "running",
  skipped: "skipped",
  "did not run": "absent",
  "no record": "absent",
  "not deployed": "absent",
};

export const timeOf = ({ milliseconds }: TaskOutcome): string =>
  milliseconds === null ? "" : milliseconds < 1000 ? `${milliseconds} ms` : duration(milliseconds);

export function taskTable(tasks: readonly TaskPlan[], activity: Activity | undefined, root: Root): Html {
  const outcomes = [...(activity?.lastRun?.tasks.values() ?? [])];
  const start = Math.min(...outcomes.map(({ startedAt }) => startedAt));
  const span = Math.max(1, ...outcomes.map(({ startedAt, milliseconds }) => startedAt + (milliseconds ?? 0) - start));
  const percent = (milliseconds: number): string => `${((100 * milliseconds) / span).toFixed(2)}%`;
  const bar = ({ status, startedAt, milliseconds }: TaskOutcome): Html =>
    html`<div class="timeline">
      <i class="${status}" style="left: ${percent(startedAt - start)}; width: ${percent(milliseconds ?? 0)}"></i>
    </div>`;
  const rows = tasks.map((task) => {
    const { name } = task.name;
    const outcome = activity?.lastRun?.tasks.get(name);
    const state = activity && stateOf(name, activity);
    const cells = [
      [
        html`<code>${name}</code>
          <div>
            <a class="action" href="${root}${sqlAddress(task)}">SQL</a>
            <a class="action" href="${root}${showIn("tasks.html", name)}">Show in the graph</a>
          </div>`,
        outcome?.error && html`<p class="error">${outcome.error}</p>`,
      ],
      task.step && partLink(task.step.target, root),
      runsAfter(task, root),
      state && html`<span class="key ${STATE_STYLES[state]}">${state}</span>`,
      outcome && new Date(outcome.startedAt).toISOString().slice(11, 19),
      outcome && [timeOf(outcome), bar(outcome)],
      outcome?.rows?.inserted,
      outcome?.rows?.updated,
      outcome?.rows?.quarantined,
    ];
    return { id: slug(name), cells };
  });
  const headings = [
    "Task",
    "Table",
    "Runs after",
    "State",
    "Start (UTC)",
    "Time",
    "Inserted",
    "Updated",
    "Quarantined",
  ];
  return table(headings, rows);
}

function runsAfter({ after, awaits = [], finalize }: TaskPlan, root: Root): Content {
  const link = (name: string): Html => html`<a class="task" href="${root}${taskRow(name)}"><code>${name}</code></a>`;
  return finalize ? ["the whole graph of ", link(finalize)] : folded([...after, ...awaits].map(link));
}
