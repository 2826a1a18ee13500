// Which old column fills each column of a rebuilt table, and the table that results.

import { TIMESTAMP_NTZ } from "../../../syntax/data-types";
import { storedColumns, storedRow } from "../../adopted/stored-rows";
import { Context } from "../../context";
import { appliedColumn, DRIVING_KEY, hasHashKey, tableColumns, type Versioned } from "../../layout";
import { inVault } from "../../names";
import { columnOf, id, list, sql, text, typeName, type Sql } from "../../sql";
import type { Column, LoadedTable } from "../../vault";
import { tasksOf } from "../run-audit";
import type { NewTable } from "../work";
import type { Pair, Pairs } from "./pairs";

/** The names of a table's own columns, in an order that all tables of its kind share. */
function systemColumns(table: LoadedTable): (string | undefined)[] {
  const { tenant, task, ticket, user, recordSource, applied, loaded, lastSeen, collisionCode } = table.audit;
  return [
    ...[tenant, task, ticket, user, recordSource, applied, loaded, lastSeen, collisionCode],
    hasHashKey(table) ? table.hashKey : undefined,
    "hashdiff" in table ? table.hashdiff : undefined,
    ...("roles" in table ? table.roles.map(({ hashKey }) => hashKey) : []),
  ];
}

export class ColumnMap {
  /** By the name of a new column, the old one. */
  readonly origins = new Map<string, Column>();
  /** Old columns that the model does not have, and that stay as they are. */
  readonly carried: readonly string[];

  constructor(
    private readonly pairs: Pairs,
    readonly pair: Pair,
  ) {
    const { table, old, facts, found, isSplit } = pair;
    const had = new Map(tableColumns(old, pairs.before.hashing.type).map((column) => [column.name, column]));
    const [now, then] = [systemColumns(table), systemColumns(old)];
    const attributes =
      "source" in table ? [...("keys" in table ? table.keys : []), ...table.childKeys, ...table.attributes] : [];
    for (const { name } of this.planned) {
      const attribute = attributes.find((each) => each.name === name);
      const origin = attribute
        ? pairs.originOf(pair as Pair<Versioned>, attribute)
        : had.get(now.includes(name) ? (then[now.indexOf(name)] ?? "") : name);
      if (origin) this.origins.set(name, origin);
    }
    const gone = "source" in table ? pairs.givenAway(pair as Pair<Versioned>) : [];
    const used = new Set([
      ...[...this.origins.values()].map(({ name }) => name),
      ...this.planned.map(({ name }) => name),
      ...then,
      ...gone,
    ]);
    // Another tool's table is read through a query that has only the columns which the vault knows.
    const readable = old.layout
      ? [...had.keys(), ...facts.retired.map(({ name }) => name)]
      : found.columns.map(({ name }) => name);
    this.carried = isSplit
      ? []
      : found.columns.flatMap(({ name }) => (readable.includes(name) && !used.has(name) ? name : []));
  }

  isHash(name: string): boolean {
    const { table } = this.pair;
    const hashes = [hasHashKey(table) && table.hashKey, "hashdiff" in table && table.hashdiff, DRIVING_KEY];
    return [...hashes, ...("roles" in table ? table.roles.map(({ hashKey }) => hashKey) : [])].includes(name);
  }

  /** In the vault's own layout. */
  get planned(): Column[] {
    return tableColumns(this.pair.table, this.pairs.after.hashing.type);
  }

  /** For each column that the old table really has, its new name, or null if it goes. */
  get renamed(): Map<string, string | null> {
    const { found, table } = this.pair;
    const stored = new Set(storedColumns(table, this.pairs.after.hashing.type).map(({ name }) => name));
    const successor = (name: string): string | undefined =>
      [...this.origins].find(([to, from]) => from.name === name && stored.has(to))?.[0];
    return new Map(
      found.columns.map(({ name }) => [
        name,
        successor(name) ?? (this.carried.includes(name) || stored.has(name) ? name : null),
      ]),
    );
  }

  /** Of a column that is not a hash, over the old row `t`. */
  valueOf(
    { name, type }: Column,
    convert: (value: { sql: Sql; type: Column["type"] }, to: Column["type"]) => Sql,
  ): Sql {
    const { table, old, isSplit } = this.pair;
    const { audit } = table;
    const { settings, vault } = this.pairs.after;
    const origin = this.origins.get(name);
    if (name === audit.task && isSplit) return text(tasksOf(vault, table)[0]);
    if (name === audit.tenant && (!origin || settings.tenant !== this.pairs.before.settings.tenant))
      return text(settings.tenant);
    if (origin) return convert({ sql: columnOf("t", origin.name), type: origin.type }, type);
    if (name === audit.applied || name === audit.lastSeen)
      return sql`${columnOf("t", appliedColumn(old))}::${typeName(TIMESTAMP_NTZ)}`;
    return sql`NULL::${typeName(type)}`;
  }

  /** Holds for the old rows `t` that are no ghosts or sentinels. */
  get isReal(): Sql {
    const { old } = this.pair;
    const { hashing } = this.pairs.before;
    if (hasHashKey(old)) return hashing.isReal(columnOf("t", old.hashKey));
    return hashing.hasErrorGhosts ? sql`YEAR(${columnOf("t", old.audit.loaded)}) NOT IN (0, 1, 8888, 8889)` : sql`TRUE`;
  }

  get oldRows(): Sql {
    return sql`(SELECT * FROM ${this.pairs.before.table(this.pair.old)} t WHERE ${this.isReal})`;
  }

  /** `rows` has the planned and the carried columns. */
  newTable(rows: Sql, expected: Sql | undefined): NewTable {
    const { table, old, plan } = this.pair;
    const { after, before } = this.pairs;
    const own = storedRow(
      table,
      this.planned.map(({ name }) => [name, id(name)]),
    );
    const row = [...own, ...this.carried.map((name) => [name, id(name)] as const)];
    return {
      name: plan.name,
      old: inVault(before.settings, old.table),
      oldStays: this.pairs.plan.tables.some(({ role, name }) => role === "vault" && name.name === old.table),
      plan,
      renamed: this.renamed,
      personal: plan.personal,
      filled: row.map(([name]) => name),
      rows: sql`SELECT ${list(row.map(([, value]) => value))} FROM (${rows})`,
      expected,
      seeds(built) {
        const settings = { ...after.settings, schemas: { ...after.settings.schemas, vault: built.schema } };
        const there = new Context({ ...after.vault, settings });
        return table.kind.seeds(there, { ...table, table: built.name }).map(({ insert }) => insert);
      },
    };
  }
}
