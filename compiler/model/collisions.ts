// Names that differ in the model can still meet once they are put together, as in STR_A_TO_B or TASK_LOAD_A__B.
import { bookkeepingTables } from "../bookkeeping";
import { allTables } from "../graph/dependencies";
import { loadersOf } from "../graph/order";
import { isMart, type Mart } from "../marts/types";
import { currentView, historyView, inMarts, inVault, pitView, sightingsTable, stagingView } from "../names";
import { streamOf } from "../streams";
import type { ObjectName, Vault, VaultTable } from "../vault";
import { Namespace } from "./identifiers";
import type { Path, Problems } from "./problems";
import { tablePath } from "./scope";

export function checkObjectNames(vault: Vault, problems: Problems): void {
  const { settings } = vault;
  const schemas = new Map<string, Namespace>();
  const tasks = new Namespace(problems, "the task graph");
  const storedTables = new Set<string>();
  const readable = new Set<string>();

  function claim({ schema, name }: ObjectName, owner: string, path: Path): void {
    const namespace = schemas.get(schema) ?? new Namespace(problems, `the schema ${schema}`);
    schemas.set(schema, namespace);
    namespace.claim(name, owner, path);
  }

  for (const { name } of bookkeepingTables(settings)) claim(name, "a bookkeeping table", ["vault"]);
  for (const source of vault.sources) {
    const path = ["sources", source.label];
    claim(stagingView(settings, source), `the staging view of ${path.join(".")}`, path);
    if (source.origin.kind === "table" && source.origin.owned) claim(source.origin.table, path.join("."), path);
  }
  for (const table of allTables(vault)) {
    const path = tablePath(table);
    const owner = path.join(".");
    claim(inVault(settings, table.table), owner, path);
    // Lineage and the site know a mart by its name alone, so it has taken that in the vault's schema too.
    if (isMart(table)) {
      if (settings.schemas.marts !== settings.schemas.vault && !storedTables.has(table.table))
        claim(inMarts(settings, table.table), owner, path);
      storedTables.add(table.table);
      continue;
    }
    // Once two tables collide, so does everything that is named after them.
    if (storedTables.has(table.table)) continue;
    storedTables.add(table.table);
    readable.add(table.table);
    for (const companion of companionsOf(table, vault)) {
      claim(companion, `a table or view of ${owner}`, path);
      if (companion.schema === settings.schemas.vault) readable.add(companion.name);
    }
    for (const { task, work } of loadersOf(table)) {
      const loader = work.source ? `${owner} from "${work.source.label}"` : owner;
      tasks.claim(task, `the loader of ${loader}`, path);
      const stream = streamOf(settings, work);
      if (stream) claim(stream.name, `the stream of ${loader}`, path);
    }
  }

  for (const { label, origin } of vault.sources) {
    if (origin.kind !== "table" || origin.owned) continue;
    const { database, schema, name } = origin.table;
    if (database === settings.database && schema === settings.schemas.vault && readable.has(name)) {
      const fix = "Read it with a `query`, so that the source waits for its loaders.";
      problems.add("query", ["sources", label, "table"], `${name} is a table or view of this vault.`, fix);
    }
  }
}

function companionsOf(table: Exclude<VaultTable, Mart>, { settings }: Vault): ObjectName[] {
  if ("tables" in table) {
    return table.tables.flatMap(({ table: name }) => [
      inVault(settings, name),
      ...(table.kind.hasView ? [pitView(settings, name)] : []),
    ]);
  }
  if (!table.kind.keepsHistory) return [];
  return [currentView, historyView, sightingsTable].map((name) => name(settings, table.table));
}
