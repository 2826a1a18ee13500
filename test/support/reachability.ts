/** For each task, all that run before it, directly or not, in alphabetical order. */
export function ancestors(edges: ReadonlyMap<string, readonly string[]>): Map<string, string[]> {
  const found = new Map<string, string[]>();
  const above = (task: string): string[] => {
    if (!found.has(task))
      found.set(task, [...new Set(edges.get(task)!.flatMap((before) => [before, ...above(before)]))].sort());
    return found.get(task)!;
  };
  for (const task of edges.keys()) above(task);
  return found;
}
