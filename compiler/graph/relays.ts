// Snowflake gives a task at most 100 predecessors and 100 children. Past that, tasks that do nothing pass the wait on.
import { digest } from "./digest";
import { MOST_NEIGHBOURS } from "./limits";

/** Each task with its predecessors. */
export type Edges = ReadonlyMap<string, readonly string[]>;

/**
 * The same order within Snowflake's limits. A relay stands either below one task or above one task, so it makes nothing
 * wait that did not wait before.
 */
export function withRelays(edges: Edges): Map<string, string[]> {
  const after = new Map([...edges].map(([task, predecessors]) => [task, new Set(predecessors)]));

  for (const [task, predecessors] of edges) {
    const direct = regroup([...predecessors], `${task}:before`, (relay, group) => after.set(relay, new Set(group)));
    after.set(task, new Set(direct));
  }

  const children = new Map([...after.keys()].map((task) => [task, [] as string[]]));
  for (const [task, predecessors] of after)
    for (const predecessor of predecessors) children.get(predecessor)?.push(task);
  for (const [task, waiting] of children) {
    regroup(waiting, `${task}:after`, (relay, group) => {
      after.set(relay, new Set([task]));
      for (const child of group) {
        after.get(child)?.delete(task);
        after.get(child)?.add(relay);
      }
    });
  }
  return new Map([...after].map(([task, predecessors]) => [task, [...predecessors]]));
}

/** Hands groups of `members` to relays until few enough are left, and gives those that are left. */
function regroup(members: string[], purpose: string, relay: (name: string, group: string[]) => unknown): string[] {
  if (members.length <= MOST_NEIGHBOURS) return members;
  const relays = [...split(members, "")].map(([prefix, group]) => {
    const name = `TASK_DV_RELAY_${digest(`${purpose}:${prefix}`).slice(0, 12)}`;
    relay(name, group);
    return name;
  });
  return regroup(relays, `${purpose}:again`, relay);
}

/** Groups by the first bits of each name's digest, so that one more member leaves the others with their relay. */
function* split(members: string[], prefix: string): Iterable<[string, string[]]> {
  if (members.length <= MOST_NEIGHBOURS) {
    if (members.length > 0) yield [prefix, members];
    return;
  }
  const halves: [string[], string[]] = [[], []];
  for (const member of members) {
    const digit = parseInt(digest(member).charAt(prefix.length >> 2), 16);
    halves[(digit >> (prefix.length % 4)) & 1]?.push(member);
  }
  yield* split(halves[0], `${prefix}0`);
  yield* split(halves[1], `${prefix}1`);
}
