// Pulumi adds tasks before it removes any, so for a moment the old graph and the new one exist together.
import { MOST_NEIGHBOURS, MOST_TASKS } from "../../graph/limits";
import type { Plan } from "../../plan";
import type { Live } from "../../deployment/live";
import { taskComment } from "./definition";

/** Whether every task has to be made anew. `planned` has the `objectKey` of all that the model calls for. */
export function needsNewGeneration(plan: Plan, live: Live, planned: ReadonlySet<string>): boolean {
  const expected = taskComment(live.manifest.deployment?.facts.generation ?? 0);
  // A changed comment replaces a task, which would cut off its children unless they are replaced too.
  const recommented = [...live.objects].some(
    ([key, { kind, comment }]) => kind === "task" && planned.has(key) && comment !== expected,
  );
  return recommented || cannotRewire(plan, live);
}

/** Whether that moment would break a limit of Snowflake's, or join two graphs. */
function cannotRewire(plan: Plan, live: Live): boolean {
  const liveTasks = [...live.objects.values()].filter(({ kind, ours }) => kind === "task" && ours);
  const existing = new Set(liveTasks.map(({ name }) => name));
  const deployed = live.manifest.objects.filter(({ kind, name }) => kind === "task" && existing.has(name));
  const planned = plan.graphs.flatMap(({ root, tasks }) =>
    tasks.map(({ name, after }) => ({ name: name.name, root, after })),
  );

  const memberships = [...deployed, ...planned].map(({ name, root = "" }): Pair => [name, root]);
  const edges = [...liveTasks, ...planned].flatMap(({ name, after = [] }) =>
    after.map((parent): Pair => [name, parent]),
  );
  return (
    mostPartners(memberships) > 1 ||
    mostPartners(reversed(memberships)) > MOST_TASKS ||
    mostPartners(edges) > MOST_NEIGHBOURS ||
    mostPartners(reversed(edges)) > MOST_NEIGHBOURS
  );
}

type Pair = readonly [string, string];

const reversed = (pairs: readonly Pair[]): Pair[] => pairs.map(([first, second]) => [second, first]);

/** The most different seconds that one first is paired with. */
function mostPartners(pairs: readonly Pair[]): number {
  const partners = new Map<string, Set<string>>();
  for (const [first, second] of pairs) partners.set(first, (partners.get(first) ?? new Set()).add(second));
  return [...partners.values()].reduce((most, { size }) => Math.max(most, size), 0);
}
