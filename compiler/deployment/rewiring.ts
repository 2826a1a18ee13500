// Pulumi adds tasks before it removes any, so for a moment the old graph and the new one exist together.
import type { Live } from "./live";
import type { DeployedObject } from "./manifest";
import type { Plan } from "../plan";

const MOST_NEIGHBOURS = 100;
const MOST_TASKS = 1000;

/** Whether that moment would break a limit of Snowflake's, or join two graphs. Every task is then made anew. */
export function cannotRewire(plan: Plan, live: Live): boolean {
  const liveTasks = [...live.objects.values()].filter(({ kind, ours }) => kind === "task" && ours);
  const existing = new Set(liveTasks.map(({ name }) => name));
  const deployed = live.manifest.objects.filter(({ kind, name }) => kind === "task" && existing.has(name));
  const planned = plan.graphs.flatMap(({ root, tasks }) =>
    tasks.map(({ name, after }) => ({ name: name.name, root, after })),
  );

  const roots = grouped([...deployed, ...planned].map(({ name, root }) => [name, root]));
  const members = grouped(
    [...deployed, ...planned].map(({ name, root }: Pick<DeployedObject, "name" | "root">) => [root, name]),
  );
  const edges = [...liveTasks, ...planned].flatMap(({ name, after = [] }) =>
    after.map((parent): Pair => [name, parent]),
  );
  const reversed = edges.map(([child, parent]): Pair => [parent, child]);
  return (
    largest(roots) > 1 ||
    largest(members) > MOST_TASKS ||
    Math.max(largest(grouped(edges)), largest(grouped(reversed))) > MOST_NEIGHBOURS
  );
}

type Pair = readonly [string | undefined, string | undefined];

function grouped(pairs: readonly Pair[]): Set<unknown>[] {
  const groups = new Map<unknown, Set<unknown>>();
  for (const [key, value] of pairs) groups.set(key, (groups.get(key) ?? new Set()).add(value));
  return [...groups.values()];
}

function largest(groups: readonly Set<unknown>[]): number {
  return groups.reduce((most, { size }) => Math.max(most, size), 0);
}
