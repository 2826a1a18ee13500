// The rows and sightings of a satellite or reference table under the new model.

import { hashdiffOf } from "../../adopted/stored-rows";
import { QUARANTINE } from "../../bookkeeping";
import type { Context } from "../../context";
import { convert } from "../../hashing/value-text";
import {
  appliedColumn,
  DRIVING_KEY,
  hashedAttributes,
  hasHashKey,
  hasPartners,
  isChained,
  ownKey,
  versionKey,
  type Versioned,
} from "../../layout";
import { SIGHTED, sightingsColumns, timelineKey } from "../../loaders/sightings";
import { inUtilities, sightingsTable } from "../../names";
import { and, columnOf, id, lines, list, objectId, raw, sql, text, typeName, type Sql } from "../../sql";
import type { Column, Satellite } from "../../vault";
import type { NewTable, Obstacle, Scratch } from "../work";
import { withoutRepeats } from "./changes";
import type { ColumnMap } from "./columns";
import { role, type KeyMaps } from "./key-maps";
import { converts, type Pair, type Pairs } from "./pairs";
import { unstoredHashdiffs, unstoredKeys } from "./unstored";

export class Versions {
  readonly obstacles: Obstacle[] = [];
  /** Once `tables` has run: a query for how many held versions lose the note of when they came. */
  forgotten?: Sql;
  readonly pair: Pair<Versioned>;
  /** Of the parent, if its keys change. */
  private map?: Sql;

  constructor(
    private readonly pairs: Pairs,
    private readonly maps: KeyMaps,
    private readonly columns: ColumnMap,
  ) {
    this.pair = columns.pair as Pair<Versioned>;
  }

  /** Finds the obstacles. */
  async open(): Promise<void> {
    const { pairs, columns, pair } = this;
    const { table, old } = pair;
    if (hasHashKey(table) && hasHashKey(old) && pairs.isRekeyed(table)) {
      this.map = await this.maps.of(table.parent.table);
      this.obstacles.push({
        table: table.table,
        count: sql`SELECT COUNT(*) FROM ${columns.oldRows} t LEFT JOIN ${this.parentJoin(table, columnOf("t", old.hashKey))} WHERE m.old_key IS NULL`,
        explain: (found) =>
          `${found} row(s) are orphans, without a business key to hash. Load their keys into ${table.parent.table.table} first.`,
      });
    }
    const retyped = columns.planned.filter(
      ({ name, type }) =>
        versionKey(table).includes(name) && !columns.isHash(name) && converts(columns.origins.get(name)?.type, type),
    );
    if (retyped.length > 0) {
      const [then, now] = [
        versionKey(old).map((name) => columnOf("t", name)),
        versionKey(table).map((name) => this.keyValue(name)),
      ];
      this.obstacles.push({
        table: table.table,
        count: sql`
          SELECT COALESCE(SUM(alike), 0) FROM (
            SELECT COUNT(*) AS alike FROM (SELECT DISTINCT ${list(then)} FROM ${columns.oldRows} t) t GROUP BY ${list(now)}
          ) WHERE alike > 1`,
        explain: (found) => `${found} keys would merge with each other, and their histories cannot.`,
        ifItFails: "Some of its keys do not fit their new type.",
      });
    }
    if (pairs.losesDetail(pair) && isChained(table)) {
      this.obstacles.push({
        table: table.table,
        count: sql`SELECT COUNT(*) FROM ${columns.oldRows}`,
        explain: (found) => `Its ${found} row(s) came by several tasks a run, so it cannot be split or retyped.`,
      });
    }
  }

  private keyValue(name: string): Sql {
    const [origin, column] = [this.columns.origins.get(name), this.columns.planned.find((each) => each.name === name)];
    const value = columnOf("t", origin?.name ?? name);
    return origin && column && !this.columns.isHash(name)
      ? convert({ sql: value, type: origin.type }, column.type)
      : value;
  }

  private parentJoin({ parent }: Satellite, stored: Sql, alias = "m"): Sql {
    return sql`${this.map} ${raw(alias)} ON ${this.maps.joins(parent.table, parent.key, stored, alias)}`;
  }

  /** Of the link `l`, whose role's hash keys `roleKey` gives. */
  private drivingKey({ hashing }: Context, table: Satellite, link: Sql, roleKey: (index: number) => Sql): Sql {
    const roles = "roles" in table.parent.table ? table.parent.table.roles : [];
    if (table.drivingKey.length === 0 || table.drivingKey.length === roles.length) return link;
    const keys = table.drivingKey.map((each) => roleKey(roles.indexOf(each)));
    return keys.length === 1 && keys[0] ? keys[0] : hashing.combined(keys);
  }

  /** With the attributes that have left the model, whose changes stay. */
  private hashdiff(): Sql {
    const { table, facts } = this.pair;
    const { hashing } = this.pairs.after;
    const left = [...facts.columns, ...facts.retired].filter(
      ({ name, attribute }) => attribute && this.columns.carried.includes(name),
    );
    if (left.length === 0) return hashdiffOf(table, hashing);
    return hashing.hashdiff(
      [...hashedAttributes(table), ...left].map(({ name, type }) => ({ name, type, sql: id(name) })),
    );
  }

  /** Each old row with the planned and the carried columns, `dv_old_hashdiff`, and its own `dv_row_hashdiff`. */
  private converted(): Sql {
    const { columns, map, pairs } = this;
    const { table, old } = this.pair;
    const given = new Map<string, Sql>();
    if (map && hasHashKey(table)) {
      given.set(table.hashKey, sql`m.new_key`);
      given.set(
        DRIVING_KEY,
        this.drivingKey(pairs.after, table, sql`m.new_key`, (index) => sql`m.${role(index)}`),
      );
    }
    const others = columns.planned.filter(({ name }) => name !== table.hashdiff);
    const values = others.map(
      (column) => sql`${given.get(column.name) ?? columns.valueOf(column, convert)} AS ${id(column.name)}`,
    );
    const rows = sql`
      SELECT *, ${table.hashedColumns ? sql`dv_old_hashdiff` : this.hashdiff()} AS dv_row_hashdiff FROM (
        SELECT ${list([...values, ...columns.carried.map((name) => columnOf("t", name)), sql`${columnOf("t", old.hashdiff)} AS dv_old_hashdiff`])}
        FROM ${columns.oldRows} t
        ${map && hasHashKey(table) && hasHashKey(old) && sql`JOIN ${this.parentJoin(table, columnOf("t", old.hashKey))}`}
      )`;
    if (!table.kind.storesSets) return sql`SELECT *, dv_row_hashdiff AS ${id(table.hashdiff)} FROM (${rows})`;
    const set = [...new Set([...ownKey(table), appliedColumn(table), table.audit.loaded])];
    return sql`
      WITH members AS (${rows})
      SELECT m.*, s.${id(table.hashdiff)} FROM members m
      JOIN (
        SELECT ${list(set.map(id))}, ${pairs.after.hashing.setHashdiff(sql`dv_row_hashdiff`)} AS ${id(table.hashdiff)}
        FROM members GROUP BY ${list(set.map(id))}
      ) s ON ${and(set.map((name) => sql`${columnOf("m", name)} = ${columnOf("s", name)}`))}`;
  }

  async tables(scratch: Scratch): Promise<NewTable[]> {
    const { columns, pairs, pair } = this;
    const mayRepeat = pairs.losesDetail(pair) && pair.table.kind.keepsHistory;
    const rows = mayRepeat ? await scratch.table(this.converted()) : sql`(${this.converted()})`;
    const sightings = this.sightings(rows);
    const main = mayRepeat
      ? columns.newTable(await withoutRepeats(pairs.after, columns, rows, sightings?.rows, scratch), undefined)
      : columns.newTable(sql`SELECT * FROM ${rows}`, sql`SELECT COUNT(*) FROM ${columns.oldRows}`);
    return sightings ? [main, { ...sightings, oldStays: main.oldStays }] : [main];
  }

  /** A sighting that no stored or landed row explains is left out. It could never be matched again. */
  private sightings(rows: Sql): NewTable | undefined {
    const { before, after, plan } = this.pairs;
    const { table, old } = this.pair;
    const planned = plan.tables.find(({ role: purpose, owner }) => purpose === "sightings" && owner === table);
    const from = sightingsTable(before.settings, old.table);
    const found = this.pairs.find(from);
    if (!planned || !found) return undefined;

    const [then, now] = [timelineKey(old, before.hashing.type), timelineKey(table, after.hashing.type)];
    const had = new Map<string, Column>(
      sightingsColumns(old, before.hashing.type).map((column) => [column.name, column]),
    );
    const origins = new Map(
      planned.columns.map(({ name }) => [name, had.get(then[now.findIndex((key) => key.name === name)]?.name ?? name)]),
    );
    const { given, joins, isKnown } = this.sightedHashes(rows);
    const values = planned.columns.map(({ name, type }) => {
      const origin = origins.get(name);
      const own = origin
        ? convert({ sql: columnOf("t", origin.name), type: origin.type }, type)
        : sql`NULL::${typeName(type)}`;
      return sql`${given.get(name) ?? own} AS ${id(name)}`;
    });
    const times: readonly string[] = [SIGHTED.loaded, SIGHTED.held];
    const identity = planned.columns.map(({ name }) => (times.includes(name) ? sql`${id(name)} IS NULL` : id(name)));
    const order = planned.columns.flatMap(({ name }) => (times.includes(name) ? id(name) : []));
    const successors = new Map([...origins].map(([name, origin]) => [origin?.name, name]));
    const all = sql`
      SELECT ${list(values)} FROM ${objectId(from)} t
      ${lines(joins)}
      WHERE ${and(isKnown)}`;
    if (found.columns.some(({ name }) => name === SIGHTED.held)) {
      this.forgotten = sql`
        SELECT COUNT(*) FROM ${objectId(from)} t
        ${lines(joins)}
        WHERE NOT (${and([sql`TRUE`, ...isKnown])}) AND ${columnOf("t", SIGHTED.held)} IN (
          SELECT LOAD_TIMESTAMP FROM ${objectId(inUtilities(before.settings, QUARANTINE))} WHERE TARGET = ${text(old.table)})`;
    }
    return {
      name: planned.name,
      old: from,
      plan: planned,
      personal: planned.personal,
      renamed: new Map(found.columns.map(({ name }) => [name, successors.get(name) ?? null])),
      filled: planned.columns.map(({ name }) => name),
      rows: this.pairs.losesDetail(this.pair)
        ? sql`SELECT * FROM (${all}) QUALIFY ROW_NUMBER() OVER (PARTITION BY ${list(identity)} ORDER BY ${list(order)}) = 1`
        : all,
    };
  }

  /** The new hashes of the sighting `t`, by column. */
  private sightedHashes(rows: Sql): { given: Map<string, Sql>; joins: Sql[]; isKnown: Sql[] } {
    const { before, after } = this.pairs;
    const { table, old } = this.pair;
    const result = { given: new Map<string, Sql>(), joins: new Array<Sql>(), isKnown: new Array<Sql>() };
    const follow = (name: string, stored: Sql, mapped: Sql, ...joins: Sql[]): void => {
      const [then, now] = [before.hashing, after.hashing];
      const value = sql`CASE ${stored} WHEN ${then.unknown} THEN ${now.unknown} WHEN ${then.invalid} THEN ${now.invalid} ELSE ${mapped} END`;
      result.given.set(name, value);
      result.joins.push(...joins.map((join) => sql`LEFT JOIN ${join}`));
      result.isKnown.push(sql`(${stored} IS NULL OR ${value} IS NOT NULL)`);
    };
    const said = columnOf("t", SIGHTED.hashdiff);
    if (hasHashKey(table) && hasHashKey(old) && table.drivingKey.length > 0) {
      if (!this.map) return result;
      const [then = "", now = ""] = [old, table].map((each) => timelineKey(each, after.hashing.type)[0]?.name);
      const key = columnOf("t", then);
      // With many partners the key is a link's, but for a list, which is noted under its driving key.
      const mapped =
        then === DRIVING_KEY ? sql`d.new_key` : sql`IFF(${said} = ${before.hashing.invalid}, d.new_key, k.new_key)`;
      follow(
        now,
        key,
        mapped,
        sql`${this.drivingKeys(table, old)} d ON d.old_key = ${key}`,
        this.parentJoin(table, key, "k"),
      );
      follow(SIGHTED.hashdiff, said, sql`m.new_key`, this.parentJoin(table, said));
      const closes = columnOf("t", SIGHTED.closes);
      if (hasPartners(old)) follow(SIGHTED.closes, closes, sql`c.new_key`, this.parentJoin(table, closes, "c"));
      return result;
    }
    if (hasHashKey(table) && hasHashKey(old) && this.map) {
      const key = columnOf("t", old.hashKey);
      const held = unstoredKeys(this.pairs, this.pair);
      const mapped = held ? sql`COALESCE(m.new_key, q.dv_new)` : sql`m.new_key`;
      follow(table.hashKey, key, mapped, this.parentJoin(table, key));
      if (held) result.joins.push(sql`LEFT JOIN (${held}) q ON q.dv_old = ${key}`);
    }
    if (table.kind.recordsPresence) {
      const of = ({ hashing }: Context, status: string): Sql =>
        hashing.hashdiff(table.kind.ownColumns.map((column) => ({ ...column, sql: text(status) })));
      result.given.set(SIGHTED.hashdiff, sql`IFF(${said} = ${of(before, "D")}, ${of(after, "D")}, ${of(after, "I")})`);
      return result;
    }
    if (table.hashedColumns) return result;
    const key = versionKey(table);
    const stored = sql`SELECT ${list(key.map(id))}, dv_old_hashdiff, MIN(${id(table.hashdiff)}) AS dv_new FROM ${rows} GROUP BY ${list(key.map(id))}, dv_old_hashdiff`;
    const isSame = key.map(
      (name) => sql`EQUAL_NULL(${columnOf("p", name)}, ${result.given.get(name) ?? this.keyValue(name)})`,
    );
    result.joins.push(sql`LEFT JOIN (${stored}) p ON ${and([...isSame, sql`p.dv_old_hashdiff = ${said}`])}`);
    const landed = unstoredHashdiffs(this.pairs, this.columns);
    if (landed) result.joins.push(sql`LEFT JOIN (${landed}) l ON l.dv_old = ${said}`);
    const hashdiff = landed ? sql`COALESCE(p.dv_new, l.dv_new)` : sql`p.dv_new`;
    result.given.set(SIGHTED.hashdiff, hashdiff);
    result.isKnown.push(sql`${hashdiff} IS NOT NULL`);
    return result;
  }

  private drivingKeys(table: Satellite, old: Satellite): Sql {
    const { before, after } = this.pairs;
    const link = old.parent.table;
    const roles = "roles" in link ? link.roles : [];
    const then = this.drivingKey(before, old, sql`m.old_key`, (index) => columnOf("l", roles[index]?.hashKey ?? ""));
    const now = this.drivingKey(after, table, sql`m.new_key`, (index) => sql`m.${role(index)}`);
    return sql`
      (
        SELECT ${then} AS old_key, MIN(${now}) AS new_key
        FROM ${this.map} m JOIN ${before.table(link)} l ON ${columnOf("l", link.hashKey)} = m.old_key
        GROUP BY 1
      )`;
  }
}
