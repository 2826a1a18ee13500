import toposort from "toposort";
import { isChained } from "../layout";
import type { LoadStep, LoadWork } from "../plan";
import type { Vault, VaultTable } from "../vault";
import { allTables, readsOf, sourcesOf, tablesByName } from "./dependencies";

export interface Loader {
  readonly work: LoadWork;
  readonly task: string;
  /** The stored tables that this loader waits for because its source reads them. */
  readonly reads: readonly string[];
  readonly place?: number;
}

/**
 * Every loader of the vault, each after those that it waits for. A table's loaders form a chain, so to wait for all of
 * them is to wait for the last.
 */
export function loadSteps(vault: Vault): LoadStep[] {
  const byName = tablesByName(vault);
  const chains = new Map(allTables(vault).map((table) => [table, loadersOf(table)]));
  const lastLoader = (table: VaultTable | undefined): string[] =>
    ((table && chains.get(table)) ?? []).slice(-1).map(({ task }) => task);

  const steps = new Map<string, LoadStep>();
  for (const [table, chain] of chains) {
    const awaited = [...table.kind.parents(table), ...table.after.map((name) => byName.get(name))].flatMap(lastLoader);
    chain.forEach(({ work, task, reads, place }, index) => {
      const before = chain[index - 1];
      const after = [
        ...(before ? [before.task] : []),
        ...awaited,
        ...reads.flatMap((name) => lastLoader(byName.get(name))),
      ];
      steps.set(task, { ...work, task, after: [...new Set(after)], place });
    });
  }
  return inOrder([...steps.values()]);
}

/** Tasks by depth, and within one depth as they are given. Predecessors that are not among them do not count. */
export function inOrder<Step extends Pick<LoadStep, "task" | "after">>(steps: readonly Step[]): Step[] {
  const byTask = new Map(steps.map((step) => [step.task, step]));
  const edges = steps.flatMap(({ task, after }) =>
    after.filter((before) => byTask.has(before)).map((before): [string, string] => [before, task]),
  );
  const depths = new Map<string, number>();
  const depthOf = (task: string): number => depths.get(task) ?? 0;
  for (const task of toposort.array([...byTask.keys()], edges)) {
    depths.set(task, 1 + (byTask.get(task)?.after ?? []).reduce((most, before) => Math.max(most, depthOf(before)), 0));
  }
  return [...steps].sort((a, b) => depthOf(a.task) - depthOf(b.task));
}

/** A table's loaders, in chain order. */
export function loadersOf(target: VaultTable): Loader[] {
  const task = `TASK_LOAD_${target.table}`;
  if (!target.load || ("tables" in target ? target.targetLag !== undefined : target.readOnly)) return [];
  if ("source" in target && target.kind.storesEvents && isChained(target)) {
    const work = { target, source: target.source };
    return readsOf(target.source).map((read, index) => ({
      work,
      task: `${task}__AFTER_${read}`,
      reads: [read],
      place: index + 1,
    }));
  }
  const works: LoadWork[] = "tables" in target ? [{ target }] : sourcesOf(target).map((source) => ({ target, source }));
  return works.map((work) => ({
    work,
    task: works.length > 1 ? `${task}__${work.source?.name}` : task,
    reads: work.source ? readsOf(work.source) : [],
  }));
}
