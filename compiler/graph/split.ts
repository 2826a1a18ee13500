// A graph holds at most 1,000 tasks. A larger vault is cut into graphs that run one after another.
import type { LoadStep } from "../plan";
import { digest } from "./digest";
import { MOST_TASKS } from "./limits";
import { withRelays, type Edges } from "./relays";

/** Below the limit, since a deployment adds a graph's new tasks before it removes the old ones. */
const MOST_IN_PART = 0.9 * MOST_TASKS;

export interface GraphShape {
  readonly root: string;
  /** Every task but the root, with its predecessors. */
  readonly edges: Edges;
  /** The relays that stand for loaders of earlier graphs, each with those loaders. */
  readonly awaits: ReadonlyMap<string, readonly string[]>;
}

/** One graph of the given steps. What they wait for outside it becomes a relay that checks the log. */
export function shapeGraph(root: string, steps: readonly Pick<LoadStep, "task" | "after">[]): GraphShape {
  const inside = new Set(steps.map(({ task }) => task));
  const edges = new Map<string, readonly string[]>([[root, []]]);
  const awaits = new Map<string, readonly string[]>();
  for (const { task, after } of steps) {
    const predecessors = after.filter((before) => inside.has(before));
    const outside = after.filter((before) => !inside.has(before)).sort();
    if (outside.length > 0) {
      const relay = `TASK_DV_AWAIT_${digest(JSON.stringify([root, outside])).slice(0, 12)}`;
      awaits.set(relay, outside);
      edges.set(relay, [root]);
      predecessors.push(relay);
    }
    edges.set(task, predecessors.length > 0 ? predecessors : [root]);
  }
  const relayed = withRelays(edges);
  relayed.delete(root);
  return { root, edges: relayed, awaits };
}

/** Graphs within the limit, in which no step comes before one that it waits for. */
export function splitGraphs(root: string, steps: readonly LoadStep[]): GraphShape[] {
  const ordered = familiesTogether(steps);
  const graphs: GraphShape[] = [];
  for (let start = 0; start < ordered.length;) {
    for (let most = Math.floor(0.95 * MOST_IN_PART); ; most = Math.floor(0.8 * most)) {
      // How many relays the steps need shows only once they are shaped.
      const end = cut(ordered, start, most);
      const graph = shapeGraph(`${root}_${graphs.length + 1}`, ordered.slice(start, end));
      if (graph.edges.size >= MOST_IN_PART) continue;
      graphs.push(graph);
      start = end;
      break;
    }
  }
  return graphs;
}

/** Each step as soon after its predecessors as can be, so that few waits cross from one graph to another. */
function familiesTogether(steps: readonly LoadStep[]): LoadStep[] {
  const children = new Map(steps.map(({ task }) => [task, [] as LoadStep[]]));
  for (const step of steps.toReversed()) for (const before of step.after) children.get(before)?.push(step);
  const unmet = new Map(steps.map(({ task, after }) => [task, after.length]));
  const ready = steps.filter(({ after }) => after.length === 0).reverse();
  const ordered: LoadStep[] = [];
  for (let step = ready.pop(); step; step = ready.pop()) {
    ordered.push(step);
    for (const child of children.get(step.task) ?? []) {
      const left = (unmet.get(child.task) ?? 0) - 1;
      unmet.set(child.task, left);
      if (left === 0) ready.push(child);
    }
  }
  return ordered;
}

/** Cuts before a step that is chosen by its name and not by its number, so that one more table seldom moves the cut. */
function cut(ordered: readonly LoadStep[], start: number, most: number): number {
  if (ordered.length - start <= most) return ordered.length;
  const first = start + Math.ceil(most * 0.7);
  const ranks = ordered
    .slice(first, start + most + 1)
    .map(({ task, after }) => `${after.length === 0 ? 0 : 1}${digest(task)}`);
  return first + ranks.indexOf(ranks.reduce((least, rank) => (rank < least ? rank : least)));
}
