// Sources and source columns under new names. The rest of a deployment sees the account as if they had them already.
import { quoteName } from "../../syntax/quoting";
import { replaceColumns } from "../editions/user-sql";
import type { Reading } from "../editions/reading";
import { allTables } from "../graph/dependencies";
import type { Plan, TablePlan } from "../plan";
import type { Source, Vault } from "../vault";
import { refusal, type Finding } from "./findings";
import type { Live, LiveTable } from "./live";
import { keyOf, landingEntry, objectKey, type Identity, type SourceFacts, type Traits } from "./manifest";

/** What a deployment renames of one source. */
export interface Renaming {
  /** The source's name in the account, if that is not the model's. */
  readonly from?: string;
  /** The new name of each column, by its old one. */
  readonly columns: ReadonlyMap<string, string>;
  /** Whether its landing table has yet to get the new name. */
  readonly movesTable: boolean;
}

export interface Renamed {
  readonly live: Live;
  /** The plan's tables, in which a landing table knows what it and its columns were called. */
  readonly tables: readonly TablePlan[];
  /** By source name. */
  readonly renamings: ReadonlyMap<string, Renaming>;
  readonly findings: readonly Finding[];
}

export function followRenames({ vault, tables }: Plan, found: Live): Renamed {
  const renamings = new Map(vault.sources.map((source) => [source.name, renamingOf(source, vault, found)]));
  const live = vault.sources.reduce((soFar, source) => follow(source, renamings.get(source.name), soFar), found);
  return {
    live,
    renamings,
    tables: tables.map((table) => {
      const renaming = table.role === "landing" && table.owner !== "vault" && renamings.get(table.owner.name);
      if (!renaming) return table;
      const oldNames = new Map([...renaming.columns].map(([from, to]) => [to, from]));
      const columns = table.columns.map((column) => ({
        ...column,
        renamedFrom: oldNames.get(column.name) ?? column.renamedFrom,
      }));
      return { ...table, columns, renamedFrom: renaming.movesTable ? renaming.from : undefined };
    }),
    findings: vault.sources.flatMap((source) => checkRenaming(source, found)),
  };
}

/** Whether the account knows a source by this name, in the model or out of it. */
function isKnown(name: string, { manifest }: Live): boolean {
  const facts = manifest.sources.get(name)?.facts;
  if (facts) return facts.renamedTo === undefined;
  const wasDeployed = manifest.deployment?.facts.sources.some((source) => source.name === name) ?? false;
  return wasDeployed || manifest.tables.has(landingEntry(name));
}

function landingKey({ origin }: Source, name: string): string | undefined {
  if (origin.kind !== "table" || !origin.owned) return undefined;
  return objectKey(keyOf("table", { name: { ...origin.table, name } }));
}

function renamingOf(source: Source, vault: Vault, live: Live): Renaming {
  const { name, renamedFrom } = source;
  const from = renamedFrom !== undefined && isKnown(renamedFrom, live) ? renamedFrom : undefined;
  const landing = (called: string): LiveTable | undefined => live.tables.get(landingKey(source, called) ?? "");
  const known = live.manifest.sources.get(from ?? name)?.facts.columns ?? landing(from ?? name)?.columns;
  const had = (column: string): boolean | undefined => known?.some((candidate) => candidate.name === column);
  const declared = new Set(source.columns.map((column) => column.name));

  // An attribute that is renamed together with its column needs to say so only once.
  const implied = allTables(vault)
    .filter((table) => "source" in table)
    .filter((table) => table.source.name === name)
    .flatMap(({ attributes }) => attributes.map(({ from: column, renamedFrom: old }) => ({ to: column.name, old })))
    .filter(({ to, old }) => declared.has(to) && !declared.has(old ?? ""));
  const stated = source.columns.map(({ name: to, renamedFrom: old }) => ({ to, old }));
  const columns = [...implied, ...stated].flatMap(({ to, old }): [string, string][] =>
    old !== undefined && had(old) !== false && had(to) !== true ? [[old, to]] : [],
  );
  const movesTable = from !== undefined && landing(from) !== undefined && landing(name) === undefined;
  return { from, columns: new Map(columns), movesTable };
}

function checkRenaming(source: Source, live: Live): Finding[] {
  const { name, label, renamedFrom: from } = source;
  if (from === undefined || !live.manifest.deployment) return [];
  const object = `sources.${label}`;
  if (!isKnown(from, live)) {
    const reason = `It is renamed from ${from}, which this vault never had, so it starts as a new source.`;
    return isKnown(name, live) ? [] : [{ action: "create", object, reason, severity: "warning" }];
  }
  const bothHaveTables = [name, from].every((called) => live.tables.has(landingKey(source, called) ?? ""));
  if (bothHaveTables || (live.manifest.sources.has(name) && isKnown(name, live))) {
    const reason = `It cannot take over from ${from}: both exist already. Remove its renamedFrom, or choose a name that no source has had.`;
    return [refusal(object, reason)];
  }
  return [{ action: "update", object, reason: `Source ${from} is renamed to ${name}.`, severity: "note" }];
}

function follow(source: Source, renaming: Renaming | undefined, live: Live): Live {
  const { name } = source;
  const { from, columns = new Map<string, string>(), movesTable } = renaming ?? {};
  const facts = live.manifest.sources.get(from ?? name)?.facts;
  const formerNames = [...(facts?.formerNames ?? []), ...(from === undefined ? [] : [from])];
  const renames = [...(facts?.renamedColumns ?? []), ...columns];
  if (formerNames.length === 0 && renames.length === 0) return live;

  // A former name that a new source has taken is no longer this one's.
  const isFormer = (other: string): boolean => other === from || (formerNames.includes(other) && !isKnown(other, live));
  const renamed = (other: string): string => (isFormer(other) ? name : other);
  const declared = new Set(source.columns.map((column) => column.name));
  const identityOf = ({ table, sources }: Identity): Identity => ({
    table,
    sources: Object.fromEntries(
      Object.entries(sources).map(([other, traits]) => [
        renamed(other),
        renamed(other) === name ? renameInKeys(traits, renames, columns, declared) : traits,
      ]),
    ),
  });
  const entries = new Map(
    [...live.manifest.tables].map(([key, entry]) => [
      key,
      { ...entry, facts: { ...entry.facts, identity: identityOf(entry.facts.identity) } },
    ]),
  );
  const tables = new Map(live.tables);
  if (from !== undefined) {
    const [old, own] = [entries.get(landingEntry(from)), entries.get(landingEntry(name))];
    const revision = Math.max(old?.revision ?? 0, own?.revision ?? 0);
    if (old && (movesTable || !own)) entries.set(landingEntry(name), { ...old, entry: landingEntry(name), revision });
    const [oldKey = "", newKey = ""] = [landingKey(source, from), landingKey(source, name)];
    const table = tables.get(oldKey);
    if (table && movesTable) tables.set(newKey, table).delete(oldKey);
  }
  return {
    ...live,
    tables,
    manifest: { ...live.manifest, tables: entries },
    feeders: new Map([...live.feeders].map(([table, names]) => [table, new Set([...names].map(renamed))])),
    loads: live.loads.map((load) => ({ ...load, source: renamed(load.source) })),
  };
}

/** A table that was out of the model when a column was renamed still knows that by its old name. */
function renameInKeys(
  traits: Traits,
  all: readonly (readonly [string, string])[],
  pending: ReadonlyMap<string, string>,
  declared: ReadonlySet<string>,
): Traits {
  const renames = all.filter(([from]) => pending.has(from) || !declared.has(from));
  // Texts, types and functions are matched whole, so that none is taken for a column.
  const words = /'(?:[^'\\]|\\.|'')*'|"(?:[^"]|"")*"|AS \w+|[\p{L}\p{N}_$]+(?: \()?/gu;
  const rename = (text: string, [from, to]: readonly [string, string]): string =>
    text === from
      ? to
      : text.replace(words, (word) => (word === from ? to : word === quoteName(from) ? quoteName(to) : word));
  return Object.fromEntries(
    Object.entries(traits).map(([trait, value]) => [
      trait,
      trait.includes("expression") ? renames.reduce(rename, value) : value,
    ]),
  );
}

/** What the manifest says of a source, in the names that it is about to get. */
export function renamedFacts(facts: SourceFacts, { from, columns }: Renaming): SourceFacts {
  const formerNames = from === undefined ? facts.formerNames : [...facts.formerNames, from];
  if (columns.size === 0) return { ...facts, formerNames };
  const renamed = (name: string): string => columns.get(name) ?? name;
  const inSql = (text: string): string =>
    replaceColumns(text, (name) => (columns.has(name) ? quoteName(renamed(name)) : undefined));
  const inList = (list: SourceFacts["columns"]): SourceFacts["columns"] =>
    list.map(({ name, type }) => ({ name: renamed(name), type }));
  const inReading = (reading: Reading): Reading => mapValues(reading, inSql);
  return {
    ...facts,
    formerNames,
    renamedColumns: [...facts.renamedColumns, ...columns],
    columns: inList(facts.columns),
    where: inSql(facts.where),
    checks: facts.checks && inSql(facts.checks),
    editions: facts.editions.map((edition) => ({
      ...edition,
      columns: inList(edition.columns),
      where: inSql(edition.where),
      checks: edition.checks && inSql(edition.checks),
    })),
    tables: mapValues(facts.tables, (fed) => ({
      ...fed,
      uptake: { ...fed.uptake, attributes: mapValues(fed.uptake.attributes, renamed) },
      reading: inReading(fed.reading),
      earlier: fed.earlier.map(({ through, reading }) => ({ through, reading: inReading(reading) })),
    })),
  };
}

export function mapValues<From, To>(
  record: Readonly<Record<string, From>>,
  map: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value, key)]));
}
