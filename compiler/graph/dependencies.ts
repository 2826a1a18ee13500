// Which table waits for which. The order of tasks and the check for cycles both follow from this.
import { tracksOf } from "../layout";
import type { Source, Vault, VaultTable } from "../vault";

export function allTables(vault: Vault): VaultTable[] {
  const { hubs, links, satellites, references, pits, bridges, dimensions, facts } = vault;
  const sections = { hubs, links, satellites, references, pits, bridges, dimensions, facts };
  return Object.values(sections satisfies Record<`${VaultTable["type"]}s`, unknown>).flat();
}

/** Each table by its stored name. A PIT or bridge is also found by the names of its daily, weekly and monthly tables. */
export function tablesByName(vault: Vault): Map<string, VaultTable> {
  return new Map(
    allTables(vault).flatMap((table) =>
      [table, ...("tables" in table ? table.tables : [])].map((stored) => [stored.table, table] as const),
    ),
  );
}

export function sourcesOf(table: VaultTable): Source[] {
  if ("feeds" in table) return table.feeds.map(({ source }) => source);
  if ("parent" in table) return [...new Set(tracksOf(table).map(({ source }) => source))];
  return "source" in table ? [table.source] : [];
}

/** The stored tables that a derived source reads. */
export function readsOf({ origin }: Source): readonly string[] {
  return origin.kind === "query" ? origin.reads : [];
}
