// Neither tool says which hub a link points to, or what a satellite describes. Hash keys' names and columns tell.
import { meaningOf } from "./sources";
import type { Stage } from "./stage";
import type { LoadedSpec } from "./tables";
import { Unsupported } from "./values";

/** The columns of a stage that its hash key covers. */
export function hashedIn(stage: Stage, hashKey: string): readonly string[] {
  const hashed = stage.hashes.get(hashKey);
  if (hashed && !hashed.isExclusion && hashed.columns.length > 0) return hashed.columns;
  throw new Unsupported(
    `Nothing says which columns ${stage.name} hashes for ${hashKey}. List them in its hashed_columns.`,
  );
}

export function sameMeanings(stage: Stage, some: readonly string[], others: readonly string[]): boolean {
  const meanings = (names: readonly string[]): string => JSON.stringify(names.map((name) => meaningOf(stage, name)));
  return meanings(some) === meanings(others);
}

export interface Match {
  readonly parent: LoadedSpec;
  /** True where only the likeness of names points to it. */
  readonly isGuess: boolean;
}

/** The table whose keys a column points to. `stored` is its name in the table, and `staged` in the stage. */
export function findParent(
  candidates: readonly LoadedSpec[],
  stage: Stage,
  { stored, staged }: { readonly stored: string; readonly staged: string },
): Match | undefined {
  const columns = stage.hashes.get(staged)?.columns ?? [];
  const here = ({ feeds }: LoadedSpec): string[] =>
    feeds.filter((feed) => feed.stage === stage.name).map(({ hashKey }) => hashKey);
  const isAsLong = ({ type, keys }: LoadedSpec): boolean => type === "hub" && keys.length === columns.length;
  const sure: ((table: LoadedSpec) => boolean)[] = [
    (table) => table.hashKey === stored && here(table).includes(staged),
    (table) => table.hashKey === stored,
    (table) => here(table).includes(staged),
    (table) => table.hashKey === staged,
    (table) =>
      columns.length > 0 &&
      here(table).some((key) => sameMeanings(stage, stage.hashes.get(key)?.columns ?? [], columns)),
  ];
  const likely: ((table: LoadedSpec) => boolean)[] = [
    (table) => isAsLong(table) && stored.endsWith(`_${table.hashKey}`),
    (table) => isAsLong(table) && table.hashKey.split("_").every((word) => stored.split("_").includes(word)),
    (table) => isAsLong(table) && sameMeanings(stage, table.keys, columns),
  ];
  for (const [index, test] of [...sure, ...likely].entries()) {
    const [parent, rival] = candidates.filter(test).toSorted((a, b) => b.hashKey.length - a.hashKey.length);
    if (parent) return { parent, isGuess: index >= sure.length || rival !== undefined };
  }
  return undefined;
}
