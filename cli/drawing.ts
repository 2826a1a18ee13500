// The task graph for people and for scripts.
import type { GraphPlan, Plan, TaskPlan } from "../compiler/plan";
import type { Settings } from "../compiler/settings";
import { count, oneLine } from "../operations/format";

export interface GraphOutline {
  readonly root: string;
  readonly tasks: readonly {
    readonly name: string;
    readonly after: readonly string[];
    readonly table: string | null;
    readonly source: string | null;
    /** Of a finalizer: the root whose runs it ends. */
    readonly finalizes?: string;
  }[];
}

export function outline({ graphs }: Plan): GraphOutline[] {
  return graphs.map(({ root, tasks }) => ({
    root,
    tasks: tasks.map(({ name, after, step, finalize }) => ({
      name: name.name,
      after,
      table: step?.target.table ?? null,
      source: step?.source?.name ?? null,
      finalizes: finalize,
    })),
  }));
}

export function mermaid(graphs: readonly GraphOutline[]): string {
  const tasks = graphs.flatMap((graph) => graph.tasks);
  const ids = new Map(tasks.map(({ name }, index) => [name, `t${index}`]));
  const asText = (name: string): string => name.replace(/[^\w .-]/gu, (character) => `#${character.codePointAt(0)};`);
  const nodes = tasks.map(({ name }) => `  ${ids.get(name)}["${asText(name)}"]`);
  const edges = tasks.flatMap(({ name, after, finalizes }) => [
    ...after.map((parent) => `  ${ids.get(parent)} --> ${ids.get(name)}`),
    ...(finalizes === undefined ? [] : [`  ${ids.get(finalizes)} -.-> ${ids.get(name)}`]),
  ]);
  return ["flowchart LR", ...nodes, ...edges].join("\n");
}

export function drawGraphs({ graphs, vault }: Plan): string {
  if (graphs.length === 0) return "No table of this vault has a task.";
  const loaders = graphs.flatMap(({ tasks }) => tasks).filter(({ step }) => step).length;
  const { name, mode } = vault.settings;
  const heading = `${name}: ${count(loaders, "loader")} in ${mode} mode, ${describeStart(vault.settings)}`;
  return [heading, ...graphs.map(drawTree)].join("\n\n");
}

function describeStart({ schedule, paused }: Settings): string {
  if (paused) return "paused";
  if (!schedule) return "whenever rows land";
  return "cron" in schedule ? `at ${schedule.cron}` : `every ${count(schedule.minutes, "minute")}`;
}

/** Long chains stop moving to the right here, so that the drawing grows no faster than the graph. */
const DEEPEST_INDENT = 16;

interface Tree {
  readonly depth: ReadonlyMap<string, number>;
  /** By the task that they hang under. The root hangs under none. */
  readonly children: ReadonlyMap<string | undefined, readonly TaskPlan[]>;
}

/** Each task hangs under its deepest predecessor. */
function asTree(tasks: readonly TaskPlan[]): Tree {
  const depth = new Map<string, number>();
  const children = new Map<string | undefined, TaskPlan[]>();
  for (const task of tasks) {
    const deepest = task.after.reduce<string | undefined>(
      (best, name) => (best === undefined || (depth.get(name) ?? 0) >= (depth.get(best) ?? 0) ? name : best),
      task.finalize,
    );
    depth.set(task.name.name, deepest === undefined ? 0 : (depth.get(deepest) ?? 0) + 1);
    const siblings = children.get(deepest) ?? [];
    children.set(deepest, siblings);
    siblings.push(task);
  }
  return { depth, children };
}

/** A task's line names the predecessors that the drawing does not show. */
function drawTree({ tasks }: GraphPlan): string {
  const { depth, children } = asTree(tasks);
  const lines: string[] = [];
  const pending = (children.get(undefined) ?? []).map((task) => ({ task, parent: "", branch: "", margin: "" }));
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { task, parent, branch, margin } = next;
    const name = task.name.name;
    const level = depth.get(name) ?? 0;
    const others = task.after.filter((other) => other !== parent || level > DEEPEST_INDENT);
    const notes = [
      task.step?.source && `from ${task.step.source.label}`,
      task.finalize && "last, even after a failure",
      others.length > 0 && `${level > DEEPEST_INDENT ? "" : "also "}after ${others.join(", ")}`,
    ].filter(Boolean);
    lines.push(branch + oneLine(notes.length > 0 ? `${name}  (${notes.join("; ")})` : name));
    (children.get(name) ?? []).toReversed().forEach((child, index) => {
      const deeper = level + 1 < DEEPEST_INDENT ? margin + (index === 0 ? "   " : "│  ") : margin;
      pending.push({ task: child, parent: name, branch: margin + (index === 0 ? "└─ " : "├─ "), margin: deeper });
    });
  }
  return lines.join("\n");
}
