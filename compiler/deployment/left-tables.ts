// `dv adopt --table` leaves the other tables to the tool that loads them. Until they follow, the vault only reads them.
import { compile } from "../compile";
import { allTables, readsOf, sourcesOf } from "../graph/dependencies";
import { checkForeignTable } from "../objects/table/compare";
import type { Plan, TablePlan } from "../plan";
import type { LoadedTable, Vault, VaultTable } from "../vault";
import { Notes, type Finding } from "./findings";
import { loadedTableOf } from "./identity";
import type { Live } from "./live";
import { keyOf, objectKey } from "./manifest";

/** The plan without loaders, DDL or ghosts for those tables. One that is not as modelled gets no views either. */
export function leaveForLater(written: Plan, live: Live): { plan: Plan; findings: Finding[] } {
  const isLeft = (table: TablePlan): boolean =>
    table.role === "vault" &&
    live.manifest.left.has(table.name.name) &&
    live.tables.has(objectKey(keyOf("table", table)));
  const names = written.tables.filter((table) => isLeft(table) && !table.readOnly).map(({ name }) => name.name);
  if (names.length === 0) return { plan: written, findings: [] };

  const plan = compile(withReadOnly(written.vault, new Set(names)));
  const unfit = plan.tables.filter((table) => isLeft(table) && checkForeignTable(table, live).length > 0);
  const unread = unneeded(plan.vault, new Set(unfit.flatMap((table) => loadedTableOf(table) ?? [])));
  const notes = new Notes(written.vault.settings.name);
  const waiting = `These tables are not adopted yet, so the vault does not load them: ${names.join(", ")}.`;
  notes.change("keep", `${waiting} Run dv adopt when their old loads have stopped.`, "warning");
  return { plan: unread.size > 0 ? compile(without(plan.vault, unread)) : plan, findings: notes.findings };
}

/** Tables point at each other, so the whole vault is copied. */
export function withReadOnly(vault: Vault, names: ReadonlySet<string>): Vault {
  if (names.size === 0) return vault;
  const copies = new Map<unknown, unknown>(
    [vault.settings, ...allTables(vault).map(({ kind }) => kind)].map((same) => [same, same]),
  );
  const copy = (value: unknown): unknown => {
    if (copies.has(value)) return copies.get(value);
    const isData =
      Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);
    if (!isData) return value;
    const twin = Array.isArray(value) ? [] : {};
    copies.set(value, twin);
    return Object.assign(twin, Object.fromEntries(Object.entries(value).map(([key, part]) => [key, copy(part)])));
  };
  const copied = copy(vault) as Vault;
  for (const table of allTables(copied)) {
    if ("audit" in table && names.has(table.table)) Object.assign(table, { readOnly: true });
  }
  return copied;
}

/** Those of the tables that no other one reads. */
function unneeded(vault: Vault, tables: ReadonlySet<LoadedTable>): ReadonlySet<LoadedTable> {
  const readers = allTables(vault).filter((table) => !("audit" in table && table.readOnly));
  const read = new Set(readers.flatMap(namesReadBy));
  return new Set([...tables].filter(({ table }) => !read.has(table)));
}

function namesReadBy(table: VaultTable): string[] {
  return [...table.kind.parents(table).map((parent) => parent.table), ...sourcesOf(table).flatMap(readsOf)];
}

function without(vault: Vault, tables: ReadonlySet<LoadedTable>): Vault {
  const kept = <Table extends LoadedTable>(all: readonly Table[]): Table[] => all.filter((table) => !tables.has(table));
  const { hubs, links, satellites, references } = vault;
  return { ...vault, hubs: kept(hubs), links: kept(links), satellites: kept(satellites), references: kept(references) };
}
