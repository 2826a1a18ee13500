import { allTables, readsOf, sourcesOf, tablesByName } from "../graph/dependencies";
import { TABLE_SECTIONS, type TableSection } from "../kinds";
import { isMart } from "../marts/types";
import type { Vault, VaultTable } from "../vault";
import { storedName } from "./identifiers";
import type { Path, Problems } from "./problems";
import { tablePath } from "./scope";
import type { Draft, ModelDraft } from "./shape";

/** Whether some table of the model could not be resolved, so that a name which is not found may be its name. */
export function hasUnresolvedTables(vault: Vault, draft: ModelDraft): boolean {
  return TABLE_SECTIONS.some((section) => vault[section].length < draft[section].length);
}

/** Fills in each table's `after`. It may name a table as stored, as `hubs.customer`, or by a name that only one has. */
export function resolveAfter(vault: Vault, draft: ModelDraft, problems: Problems): void {
  const stored = tablesByName(vault);
  const byPath = new Map(allTables(vault).map((table) => [storedPath(tablePath(table)), table]));

  function find(written: string, path: Path): VaultTable[] {
    const exact = stored.get(storedName(written)) ?? byPath.get(storedPath(written.split(/\.(.*)/s, 2)));
    const found = exact
      ? [exact]
      : TABLE_SECTIONS.flatMap((section) => byPath.get(storedPath([section, written])) ?? []).filter(
          (table) => !isMart(table),
        );
    if (exact && isMart(exact)) {
      problems.add(
        "mart",
        path,
        `No task loads ${exact.table}, so none can wait for it.`,
        "Name the tables that it reads.",
      );
      return [];
    }
    if (found.length > 1) {
      const fix = `Write ${found.map(({ table }) => table).join(" or ")}.`;
      problems.add("unknown-name", path, `Several tables are named "${written}".`, fix);
      return [];
    }
    if (found.length === 0 && !hasUnresolvedTables(vault, draft)) {
      const known = (function* (): Iterable<string> {
        for (const { table, label } of byPath.values()) yield* [table, label];
      })();
      const fix = problems.suggest(written, known, "Name a table as it is stored, such as HUB_CUSTOMER.");
      problems.add("unknown-name", path, `No table is named "${written}".`, fix);
    }
    return found;
  }

  for (const { path, given } of TABLE_SECTIONS.flatMap<Draft<TableSection>>((section) => draft[section])) {
    const after = (("after" in given && given.after) || []).flatMap((written, index) =>
      find(written, [...path, "after", index]),
    );
    Object.assign(byPath.get(storedPath(path)) ?? {}, { after: [...new Set(after.map(({ table }) => table))] });
  }
}

function storedPath(path: Path): string {
  return path.map((part) => storedName(String(part))).join(".");
}

interface Wait {
  readonly table: VaultTable;
  /** What the user wrote to cause the wait, where it is not the vault's own structure. */
  readonly chosen?: { readonly path: Path; readonly note: string };
}

const MOST_CYCLES = 20;

export function checkCycles(vault: Vault, problems: Problems): void {
  const stored = tablesByName(vault);
  const named = (names: readonly string[], path: Path, note: string): Wait[] =>
    names.flatMap((name) => stored.get(name) ?? []).map((table) => ({ table, chosen: { path, note } }));
  const waitsOf = (table: VaultTable): Wait[] => [
    ...table.kind.parents(table).map((parent) => ({ table: parent })),
    ...sourcesOf(table).flatMap((source) =>
      named(readsOf(source), ["sources", source.label, "query"], `as the input of source "${source.label}"`),
    ),
    ...named(table.after, [...tablePath(table), "after"], "by `after`"),
  ];

  // Depth first, on a stack of its own: a chain of thousands of tables would overflow the call stack.
  const finished = new Set<VaultTable>();
  const positions = new Map<VaultTable, number>();
  const trail: (Wait & { readonly pending: Wait[] })[] = [];
  let cycles = 0;
  const visit = (wait: Wait): void => {
    const position = positions.get(wait.table);
    if (finished.has(wait.table)) return;
    if (position === undefined) positions.set(wait.table, trail.push({ ...wait, pending: waitsOf(wait.table) }) - 1);
    else if (cycles++ < MOST_CYCLES) reportCycle([...trail.slice(position + 1), wait], problems);
  };
  for (const table of allTables(vault)) {
    visit({ table });
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const next = top.pending.pop();
      if (next) visit(next);
      else {
        finished.add(top.table);
        trail.pop();
      }
    }
  }
}

function reportCycle(cycle: readonly Wait[], problems: Problems): void {
  const names = [...cycle.slice(-1), ...cycle].map(({ table }) => table.table);
  const reasons = cycle.flatMap(({ table, chosen }) => (chosen ? `${table.table} is awaited ${chosen.note}` : []));
  const cause = `These tables wait for each other in a cycle: ${names.join(" -> ")}. ${reasons.join("; ")}.`;
  const fix = "Remove an `after`, or load the derived source into a table that it does not depend on.";
  problems.add("cycle", cycle.find(({ chosen }) => chosen)?.chosen?.path ?? [], cause, fix);
}
