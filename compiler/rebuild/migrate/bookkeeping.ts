// What holds hashes or typed values beside the vault's tables: the erasures, the landed rows, the quarantine and the editions.

import { QUARANTINE } from "../../bookkeeping";
import type { SourceFacts } from "../../deployment/manifest";
import { EARLIER_ROWS, earlierRowsTable, isOfEdition, rowHash as editionHash } from "../../editions/editions";
import { widest } from "../../editions/user-sql";
import { rowHash } from "../../hashing/row-hash";
import { convert } from "../../hashing/value-text";
import { inUtilities } from "../../names";
import { ERASURES, erasuresTable } from "../../privacy/erasures";
import { keptText, quarantinedRows, restored } from "../../quarantined-rows";
import { columnOf, id, join, list, objectId, sql, text, typeName, unionAll, type Sql } from "../../sql";
import type { Column, ObjectName, Source } from "../../vault";
import type { NewTable, Obstacle } from "../work";
import { unconvertible } from "./conversions";
import type { KeyMaps } from "./key-maps";
import { converts, type Pairs } from "./pairs";

export interface Rebuilding {
  readonly table: NewTable;
  readonly obstacles: readonly Obstacle[];
}

/** A source with columns that change their type. */
export interface Retyped {
  readonly source: Source;
  readonly old: Source;
  readonly columns: ReadonlyMap<string, { readonly from: Column; readonly to: Column }>;
}

export function retypedSources({ before, after }: Pairs): Retyped[] {
  return after.vault.sources.flatMap((source) => {
    const old = before.vault.sources.find(({ name }) => name === source.name);
    const columns = source.columns.flatMap((to) => {
      const from = old?.columns.find(({ name }) => name === to.name);
      return from && converts(from.type, to.type) ? [[to.name, { from, to }] as const] : [];
    });
    return old && columns.length > 0 ? { source, old, columns: new Map(columns) } : [];
  });
}

const columnsOf = (pairs: Pairs, name: ObjectName): string[] =>
  pairs.find(name)?.columns.map((column) => column.name) ?? [];

function retyped({ columns }: Retyped, name: string): Sql {
  const change = columns.get(name);
  return change ? convert({ sql: id(name), type: change.from.type }, change.to.type) : id(name);
}

export function landingTable(pairs: Pairs, change: Retyped): Rebuilding | undefined {
  const plan = pairs.plan.tables.find(({ role, owner }) => role === "landing" && owner === change.source);
  if (!plan || !pairs.find(plan.name)) return undefined;
  const { name, personal } = plan;
  const filled = columnsOf(pairs, name);
  const rows = sql`SELECT ${list(filled.map((column) => sql`${retyped(change, column)} AS ${id(column)}`))} FROM ${objectId(name)}`;
  return {
    table: { name, old: name, plan, personal, filled, rows },
    obstacles: [...change.columns.values()].map(({ from, to }) =>
      unconvertible(
        `${name.schema}.${name.name}`,
        to.name,
        objectId(name),
        { sql: id(from.name), type: from.type },
        to.type,
      ),
    ),
  };
}

export async function erasures(pairs: Pairs, maps: KeyMaps): Promise<Rebuilding | undefined> {
  const { settings, vault, hashing } = pairs.after;
  const name = inUtilities(settings, ERASURES);
  const hubs = vault.hubs.flatMap((hub) => pairs.of(hub) ?? []);
  const changed = hubs.filter(({ table, old }) => pairs.isRekeyed(table) || table.table !== old.table);
  if (!pairs.find(name) || (changed.length === 0 && !pairs.isRehashed)) return undefined;
  const filled = columnsOf(pairs, name);
  const select = (hub: Sql, key: Sql): Sql => {
    const given = new Map([
      ["HUB", hub],
      ["HASH_KEY", key],
    ]);
    return sql`SELECT ${list(filled.map((column) => sql`${given.get(column) ?? columnOf("e", column)} AS ${id(column)}`))} FROM ${erasuresTable(settings)} e`;
  };
  const others = pairs.isRehashed ? sql`NULL::${typeName(hashing.type)}` : sql`e.HASH_KEY`;
  const parts = [
    sql`${select(sql`e.HUB`, others)} WHERE e.HUB NOT IN (${list([text(""), ...changed.map(({ old }) => text(old.table))])})`,
  ];
  for (const { table, old } of changed) {
    const join = pairs.isRekeyed(table) && sql`LEFT JOIN ${await maps.of(table)} m ON m.old_key = e.HASH_KEY`;
    parts.push(
      sql`${select(text(table.table), join ? sql`m.new_key` : sql`e.HASH_KEY`)} ${join} WHERE e.HUB = ${text(old.table)}`,
    );
  }
  const rows = unionAll(parts);
  const plan = pairs.plan.tables.find((table) => table.role === "bookkeeping" && table.name.name === ERASURES);
  const key = { name: "HASH_KEY", type: hashing.type, required: false };
  return {
    table: { name, old: name, plan: plan ?? { columns: [key], changeTracking: false }, filled, rows },
    obstacles: [
      {
        table: ERASURES,
        count: sql`SELECT COUNT(*) FROM (${rows}) WHERE HASH_KEY IS NULL`,
        explain: (found) =>
          `No hub has the business key of ${found} erased key(s), so their values would load again under another hash. Give them with --erased-keys.`,
      },
    ],
  };
}

/** Its rows follow a table that is split or renamed, and are written in a column's new type. */
export function quarantine(pairs: Pairs, sources: readonly Retyped[]): Rebuilding | undefined {
  const name = inUtilities(pairs.after.settings, QUARANTINE);
  const moved = pairs.all.filter(({ table, old }) => table.table !== old.table);
  if (!pairs.find(name)?.loaded || moved.length + sources.length === 0) return undefined;
  const filled = columnsOf(pairs, name);
  const isOf = ({ source }: Retyped): Sql => sql`q.SOURCE = ${text(source.name)}`;
  const bySource = (value: (change: Retyped) => Sql, otherwise: Sql): Sql =>
    sources.length === 0
      ? otherwise
      : sql`CASE ${join(
          sources.map((each) => sql`WHEN ${isOf(each)} THEN ${value(each)}`),
          " ",
        )} ELSE ${otherwise} END`;
  const data = ({ columns }: Retyped): Sql =>
    [...columns.values()].reduce(
      (object, { from, to }) => {
        const value = keptText({ sql: convert({ sql: restored(from), type: from.type }, to.type), type: to.type });
        return sql`OBJECT_INSERT(${object}, ${text(to.name)}, COALESCE(${value}::VARIANT, PARSE_JSON('null')), TRUE)`;
      },
      sql`q.ROW_DATA::OBJECT`,
    );
  const select = (target: Sql): Sql => {
    const given = new Map([
      ["TARGET", target],
      ["ROW_DATA", bySource((each) => sql`${data(each)}::VARIANT`, sql`q.ROW_DATA`)],
      [
        "ROW_HASH",
        bySource(
          (each) =>
            rowHash(
              data(each),
              each.old.columns.map((column) => column.name),
            ),
          sql`q.ROW_HASH`,
        ),
      ],
    ]);
    return sql`SELECT ${list(filled.map((column) => sql`${given.get(column) ?? columnOf("q", column)} AS ${id(column)}`))} FROM ${objectId(name)} q`;
  };
  const leaving = moved.filter(({ old }) => !pairs.all.some(({ table }) => table.table === old.table));
  const rows = unionAll([
    sql`${select(sql`q.TARGET`)} WHERE q.TARGET NOT IN (${list([text(""), ...leaving.map(({ old }) => text(old.table))])})`,
    ...moved.map(({ table, old }) => sql`${select(text(table.table))} WHERE q.TARGET = ${text(old.table)}`),
  ]);
  const obstacles = sources.flatMap((each) =>
    [...each.columns.values()].map(({ from, to }) =>
      unconvertible(
        QUARANTINE,
        `${each.source.label}.${to.name}`,
        sql`(SELECT * FROM ${objectId(name)} q WHERE ${isOf(each)}) q`,
        { sql: restored(from), type: from.type },
        to.type,
      ),
    ),
  );
  return { table: { name, old: name, filled, rows }, obstacles };
}

/** What the manifest says of a source whose landing table has the new types. */
export function retypedFacts(facts: SourceFacts, { columns }: Retyped): SourceFacts {
  const inList = (all: readonly Column[]): Column[] =>
    all.map(({ name, type }) => ({ name, type: widest(columns.get(name)?.to.type ?? type) }));
  return {
    ...facts,
    columns: inList(facts.columns),
    editions: facts.editions.map((edition) => ({ ...edition, columns: inList(edition.columns) })),
  };
}

/** A landed row is known to its edition by a hash of its values, so its hash in the new types joins that edition. */
export function earlierRows(pairs: Pairs, landed: readonly Retyped[]): NewTable | undefined {
  const { settings } = pairs.after;
  const hashes = landed.flatMap((change) => {
    const { source, old } = change;
    const facts = pairs.live.manifest.sources.get(source.name)?.facts;
    if (!facts || old.origin.kind !== "table") return [];
    const { table } = old.origin;
    return facts.editions.flatMap((edition, index) =>
      [objectId(table), quarantinedRows(settings, old, edition.columns, "TRUE")].map(
        (rows) => sql`
          SELECT ${text(source.name)}, ${edition.number}, ${editionHash(source, retypedFacts(facts, change).editions[index] ?? edition)}
          FROM (
            SELECT ${list(edition.columns.map(({ name }) => sql`${retyped(change, name)} AS ${id(name)}`))}
            FROM (SELECT * FROM ${rows} WHERE ${isOfEdition(settings, old, edition, editionHash(old, edition))})
          )`,
      ),
    );
  });
  if (hashes.length === 0) return undefined;
  const name = inUtilities(settings, EARLIER_ROWS);
  const rows = join([sql`SELECT SOURCE, EDITION, ROW_HASH FROM ${earlierRowsTable(settings)}`, ...hashes], "\nUNION\n");
  return { name, old: name, filled: ["SOURCE", "EDITION", "ROW_HASH"], rows };
}
