// Derived sources: what each query reads, and whether it may.
import type { Query } from "../../syntax/ast";
import { isMart } from "../marts/types";
import { parseQuery } from "../../syntax/parse";
import { tablesRead, walk } from "../../syntax/references";
import { tokenize, type Token } from "../../syntax/tokens";
import { allTables, sourcesOf } from "../graph/dependencies";
import { asOfFunction, currentView, historyView, pitView, stagingView } from "../names";
import type { LoadedTable, ObjectName, QueryOrigin, Vault } from "../vault";
import { hasUnresolvedTables } from "./dependencies";
import { either, type Path, type Problems } from "./problems";
import { isPure } from "./pure-functions";
import { checkQueryColumns, checkQueryOutput } from "./query-columns";
import { tablePath, type Scope } from "./scope";
import type { ModelDraft } from "./shape";
import type { SourceEntry } from "./sources";
import { tableMentions } from "./table-mentions";
import { isToken, readUserSql } from "./user-sql";

interface Catalog {
  readonly vault: Vault;
  /** Each name in the vault's schema, with the stored tables behind it. */
  readonly readable: ReadonlyMap<string, readonly string[]>;
  /** The sources' tables and staging views. */
  readonly inputs: ReadonlyMap<string, readonly ObjectName[]>;
  /** Hubs, links, satellites and reference tables, by their stored names. */
  readonly loaded: ReadonlyMap<string, LoadedTable>;
  readonly complete: boolean;
}

export function resolveQueries(vault: Vault, draft: ModelDraft, { sources, problems }: Scope): void {
  const inputs = new Map<string, ObjectName[]>();
  for (const source of vault.sources) {
    const names = [
      stagingView(vault.settings, source),
      ...(source.origin.kind === "table" ? [source.origin.table] : []),
    ];
    for (const name of names) inputs.set(name.name, [...(inputs.get(name.name) ?? []), name]);
  }
  const loaded = new Map(
    allTables(vault).flatMap((table) => ("audit" in table ? [[table.table, table] as const] : [])),
  );
  const catalog = {
    vault,
    readable: readableNames(vault),
    inputs,
    loaded,
    complete: !hasUnresolvedTables(vault, draft),
  };
  for (const entry of sources.things) {
    const { query } = entry.given;
    if (query !== undefined)
      Object.assign(entry.source.origin, readQuery(withoutSemicolon(query), entry, catalog, problems));
  }
  checkWaitForAny(vault, problems);
}

function readableNames(vault: Vault): Map<string, readonly string[]> {
  const names = new Map<string, readonly string[]>();
  for (const table of allTables(vault)) {
    if (isMart(table)) continue;
    if ("tables" in table) {
      for (const { table: name } of table.tables) {
        names.set(name, [name]);
        if (!table.kind.hasView) continue;
        const joined = table.kind.parents(table).map((joined) => joined.table);
        names.set(pitView(vault.settings, name).name, table.targetLag === undefined ? [name] : [name, ...joined]);
      }
      continue;
    }
    names.set(table.table, [table.table]);
    if (!table.kind.keepsHistory) continue;
    for (const view of [currentView, historyView, asOfFunction])
      names.set(view(vault.settings, table.table).name, [table.table]);
  }
  return names;
}

function withoutSemicolon(query: string): string {
  try {
    const last = tokenize(query).at(-2);
    return (isToken(last, ";") ? query.slice(0, last?.start) : query).trim();
  } catch {
    return query;
  }
}

function readQuery(query: string, entry: SourceEntry, catalog: Catalog, problems: Problems): Partial<QueryOrigin> {
  const path = [...entry.path, "query"];
  const { tokens, tree } = readUserSql(query, "query", parseQuery, path, problems) ?? {};
  if (!tokens) return {};

  const found = tableMentions(tokens);
  const parsed = tree && tablesRead(tree);
  const isTable = (name: readonly string[]): boolean =>
    parsed?.some((read) => read.join() === name.join()) ?? (name.length > 1 || !namesItself(name[0], tokens));
  const mentions = found.filter(({ name, isCall }) =>
    isCall ? catalog.readable.has(name.at(-1) ?? "") : isTable(name),
  );
  const indirect = parsed?.filter((read) => !mentions.some(({ name }) => name.join() === read.join())) ?? [];
  for (const [name] of indirect.filter((read) => read.length === 1)) {
    problems.add("query", path, `The query names ${name} inside a string.`, "Write the table's name itself.");
  }

  const names = [...mentions.map(({ name }) => name), ...indirect];
  const behind = names.map((name) => storedTables(name, entry, catalog, problems));
  const reads = [...new Set(behind.flat())];
  if (tree) checkQueryOutput(tree, entry, problems);
  if (tree) checkFitsView(tree, path, problems);
  const tables = reads.flatMap((name) => catalog.loaded.get(name) ?? []);
  const columnsAreKnown = tables.length === reads.length && behind.every(({ length }) => length > 0);
  if (tree && columnsAreKnown) checkQueryColumns(tree, tables, path, problems);
  if (entry.given.waitFor === "any" && names.length === 0) {
    problems.add(
      "wait-for-any",
      [...entry.path, "waitFor"],
      "The query reads no table to wait for.",
      "Remove `waitFor`.",
    );
  }
  const unqualifiedAt = mentions.filter(({ name }) => name.length === 1).map(({ offset }) => offset);
  const isClosed = tree !== undefined && behind.every(({ length }) => length > 0) && !callsOutside(tree, catalog);
  return { query, reads, unqualifiedAt, isClosed };
}

/** Whether it reads the clock, or calls a function of somebody else's, which may read anything. */
function callsOutside(query: Query, { readable }: Catalog): boolean {
  let found = false;
  walk(query, (node) => {
    if (node.kind === "call") found ||= !isPure(node) && !readable.has(node.name.at(-1) ?? "");
  });
  return found;
}

/** The query becomes a view, which outlasts any session and writes nothing. */
function checkFitsView(query: Query, path: Path, problems: Problems): void {
  walk(query, (node) => {
    if (node.kind === "variable") {
      problems.add("query", path, `A view cannot hold the variable ${node.sigil}${node.name}.`, "Use ${NAME}.");
    } else if (node.kind === "select" && node.into) {
      problems.add("query", path, "A derived source's query may only read.", "Remove its INTO.");
    }
  });
}

/** Whether a name is that of a recursive common table, as far as tokens can tell. */
function namesItself(name: string | undefined, tokens: readonly Token[]): boolean {
  return tokens.some(({ value }, index) => value === name && isToken(tokens[index - 1], "RECURSIVE"));
}

function storedTables(
  parts: readonly string[],
  { path: source }: SourceEntry,
  catalog: Catalog,
  problems: Problems,
): readonly string[] {
  const { settings } = catalog.vault;
  const { landing, staging, vault } = settings.schemas;
  const [name = "", schema = vault, database = settings.database] = [...parts].reverse();
  const isOurs = database === settings.database;
  const stored = isOurs && schema === vault ? catalog.readable.get(name) : undefined;
  if (stored) return stored;

  const path = [...source, "query"];
  const written = parts.join(".");
  const isInput = catalog.inputs
    .get(name)
    ?.some((input) => parts.length === 1 || (input.schema === schema && input.database === database));
  if (isInput || (isOurs && schema !== vault && [landing, staging].includes(schema))) {
    const cause = `The query reads ${written}, but a derived source never reads landing or staging: it could not be rebuilt from the vault.`;
    problems.add("query", path, cause, "Load those rows into a satellite, and read that.");
  } else if (catalog.complete) {
    const meant = [...catalog.loaded.values()].filter((table) => table.name === name).map(({ table }) => table);
    const otherwise = "Read only the vault's tables and views, or lower the rule outside-table.";
    const fix =
      meant.length > 0
        ? `Write its stored name: ${either(meant)}.`
        : problems.suggest(name, catalog.readable.keys(), otherwise);
    problems.add("outside-table", path, `The query reads ${written}, which is no table or view of this vault.`, fix);
  }
  return [];
}

function checkWaitForAny(vault: Vault, problems: Problems): void {
  for (const table of allTables(vault)) {
    for (const { origin, label, orderBy } of sourcesOf(table)) {
      if (origin.kind !== "query" || origin.waitFor !== "any") continue;
      if (!("source" in table && table.kind.storesEvents)) {
        const cause = `\`waitFor: any\` is only for nonHistorized satellites, and source "${label}" feeds ${tablePath(table).join(".")}.`;
        problems.add("wait-for-any", ["sources", label, "waitFor"], cause, "Use `waitFor: all`.");
      }
      if (orderBy) {
        const cause = "Under `waitFor: any`, dv_sequence holds the task's place in its chain.";
        problems.add("wait-for-any", ["sources", label, "orderBy"], cause, "Remove `orderBy`.");
      }
    }
  }
}
