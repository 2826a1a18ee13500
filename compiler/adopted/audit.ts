// A hash over chosen columns can be computed again where the vault stores them all, if need be in the parents.
import type { Check, Scope } from "../audit/scope";
import type { NamedValue } from "../hashing";
import { hasHashKey, hashedAttributes, type Versioned } from "../layout";
import { and, columnOf, lines, raw, sql, type Sql } from "../sql";
import type { Column, Hub, HubKey, Link, LinkKey, Parent } from "../vault";
import { chosenHashdiff } from "./stored-rows";

/** Where a query over the row `t` finds the values of a source's columns. */
class StoredValues {
  readonly joins: Sql[] = [];
  private readonly values = new Map<Column, Sql>();

  constructor(private readonly scope: Scope) {}

  add(column: Column | undefined, value: Sql): void {
    if (column && !this.values.has(column)) this.values.set(column, value);
  }

  /** Rows whose parent is missing drop out, and are left to the check for orphans. */
  join(parent: Hub | Link, pointer: Sql): string {
    const alias = `p${this.joins.length}`;
    const on = and([sql`${columnOf(alias, parent.hashKey)} = ${pointer}`, this.scope.hashing.isReal(pointer)]);
    this.joins.push(sql`JOIN ${this.scope.table(parent)} ${raw(alias)} ON ${on}`);
    return alias;
  }

  addHub(hub: Hub, key: HubKey | undefined, pointer: Sql): void {
    const alias = this.join(hub, pointer);
    hub.keys.forEach((name, index) => this.add(key?.columns[index], columnOf(alias, name)));
  }

  addLink(link: Link, key: LinkKey, alias: string): void {
    link.childKeys.forEach((name, index) => this.add(key.childKeys[index], columnOf(alias, name)));
    link.roles.forEach(({ hub, hashKey }, index) => this.addHub(hub, key.roles[index], columnOf(alias, hashKey)));
  }

  addParent({ table, key }: Parent, pointer: Sql): void {
    if ("roles" in table && "roles" in key) this.addLink(table, key, this.join(table, pointer));
    if ("keys" in table && "columns" in key) this.addHub(table, key, pointer);
  }

  /** Undefined unless all of them are stored. */
  of(columns: readonly Column[]): NamedValue[] | undefined {
    const found = columns.flatMap((column) => {
      const value = this.values.get(column);
      return value ? { ...column, sql: value } : [];
    });
    return found.length === columns.length ? found : undefined;
  }
}

export function chosenHashdiffChecks(scope: Scope, table: Versioned, columns: readonly Column[]): Check[] {
  const stored = new StoredValues(scope);
  const own = [...(hasHashKey(table) ? [] : table.keys), ...hashedAttributes(table)];
  for (const { name, from } of own) stored.add(from, columnOf("t", name));
  if (hasHashKey(table) && !stored.of(columns)) {
    stored.addParent(table.parent, columnOf("t", table.hashKey));
  }
  const values = stored.of(columns);
  if (!values) return [];
  const hashdiff = columnOf("t", table.hashdiff);
  const isReal = scope.hashing.isReal(hasHashKey(table) ? columnOf("t", table.hashKey) : hashdiff);
  const query = sql`
    SELECT ${scope.key(table)} AS KEY FROM ${scope.table(table)} t
    ${lines(stored.joins)}
    WHERE ${isReal} AND ${hashdiff} <> ${chosenHashdiff(table, scope.hashing, values)}`;
  return [{ name: "hash", fault: "the hashdiff does not match its hashedColumns", query }];
}

/** A row may come from any of the link's sources, so it is wrong if none of them gives its key. */
export function chosenKeyChecks(scope: Scope, link: Link): Check[] {
  const stored = new StoredValues(scope);
  const hashKey = columnOf("t", link.hashKey);
  const differences = link.feeds.flatMap(({ keys, payload }) =>
    keys.map((key) => {
      link.payload.forEach(({ name }, index) => stored.add(payload[index], columnOf("t", name)));
      stored.addLink(link, key, "t");
      const parts = stored.of(key.hashedColumns ?? link.kind.keyColumns(key));
      return parts && sql`${hashKey} <> ${scope.hashing.keyOver(parts)}`;
    }),
  );
  if (differences.length === 0 || differences.includes(undefined)) return [];
  const query = sql`
    SELECT ${scope.key(link)} AS KEY FROM ${scope.table(link)} t
    ${lines(stored.joins)}
    WHERE ${and([scope.hashing.isReal(hashKey), ...differences])}`;
  return [{ name: "hash", fault: "the hash key does not match its hashedColumns", query }];
}
