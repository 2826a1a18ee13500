import { VARCHAR } from "../../../syntax/data-types";
import type { Context } from "../../context";
import { inUtc } from "../../hashing/value-text";
import { DRIVING_KEY, END_DATE, END_OF_TIME } from "../../layout";
import { DATE_KEY, UNKNOWN_DATE, memberKey, memberOf, unknownMember } from "../../marts/keys";
import type { Calendar, Dimension, FactRole, FactTable, Hop } from "../../marts/types";
import { and, columnOf, id, join, lines, list, raw, sql, text, where, type Sql } from "../../sql";
import type { Column, Satellite } from "../../vault";
import { appliedTime, isLatest } from "../../views";
import { VALID_FROM } from "../dimension/columns";

/** Earlier than anything that a fact may be dated. */
const DAWN = sql`'0001-01-01'::TIMESTAMP_NTZ`;

export function linkChildKeys({ parent }: Satellite): Column[] {
  return parent.type === "link" ? parent.table.childKeys.map((name) => ({ name, type: VARCHAR })) : [];
}

/** What follows the select list, for the rows `t` that a fact has one each of. */
export function factRows(context: Context, satellite: Satellite): Sql {
  return sql`
    FROM ${context.table(satellite)} t
    WHERE ${context.hashing.isNoGhost(columnOf("t", satellite.hashKey))}
    ${!satellite.kind.storesEvents && sql`QUALIFY ${isLatest(satellite)}`}`;
}

/** When the row `t` happened. Null where its `at` is. */
export function timeOf({ satellite, at }: FactTable): Sql {
  return at ? inUtc({ type: at.type, sql: columnOf("t", at.name) }) : appliedTime("t", satellite);
}

export const isAmongDays = (day: Sql, { from, to }: Calendar): Sql =>
  sql`${day} BETWEEN ${text(from)}::DATE AND ${text(to)}::DATE`;

/** Always a member of the date dimension. */
function dateKey(fact: FactTable): Sql {
  const [day, [calendar]] = [sql`${timeOf(fact)}::DATE`, fact.calendars];
  if (calendar) return sql`IFF(${isAmongDays(day, calendar)}, ${day}, ${UNKNOWN_DATE})`;
  return fact.at ? sql`COALESCE(${day}, ${UNKNOWN_DATE})` : day;
}

export function factQuery(context: Context, fact: FactTable): Sql {
  const { satellite, measures, at } = fact;
  const { parent } = satellite;
  const applied = appliedTime("t", satellite);
  const time = timeOf(fact);
  const stored = [...satellite.childKeys.map(({ name }) => ({ name, from: name })), ...measures];
  const taken = [
    sql`${columnOf("t", satellite.hashKey)} AS dv_hash_key`,
    sql`${at ? sql`COALESCE(${time}, ${applied})` : time} AS dv_time`,
    sql`${dateKey(fact)} AS dv_date`,
    ...stored.map(({ from }, index) => sql`${columnOf("t", from)} AS dv_value_${index + 1}`),
  ];
  const joins = new Joins(context, fact.targetLag !== undefined);
  const selected = [
    sql`f.dv_date AS ${id(DATE_KEY.name)}`,
    ...fact.roles.map((role) => sql`COALESCE(${joins.keyOf(role)}, ${unknownMember(context)}) AS ${id(role.key)}`),
    ...linkChildKeys(satellite).map(({ name }) => columnOf("l", name)),
    ...stored.map(({ name }, index) => sql`f.dv_value_${index + 1} AS ${id(name)}`),
  ];
  const rows = sql`
    facts AS (
      SELECT ${list(taken)}
      ${factRows(context, satellite)}
    )`;
  const link = sql`LEFT JOIN ${context.table(parent.table)} l ON ${columnOf("l", parent.table.hashKey)} = f.dv_hash_key`;
  return sql`
    WITH ${join([rows, ...joins.commonTables], ",\n")}
    SELECT ${list(selected)}
    FROM facts f
    ${parent.type === "link" && link}
    ${lines(joins.clauses)}
    ${where(and(joins.filters))}`;
}

/** The joins from the rows `f` and their link `l` to the dimensions. Each finds one row or none. */
class Joins {
  readonly commonTables: Sql[] = [];
  readonly clauses: Sql[] = [];
  readonly filters: Sql[] = [];
  private readonly aliases = new Map<string, string>();

  constructor(
    private readonly context: Context,
    private readonly isDynamic: boolean,
  ) {}

  /** Null where the dimension has no such member. */
  keyOf({ dimension, start, hops }: FactRole): Sql {
    const { context } = this;
    const own = start ? columnOf("l", start.hashKey) : sql`f.dv_hash_key`;
    const hashKey = hops.reduce((from, hop) => this.partner(hop, from), own);
    const member = memberKey(context, hashKey);
    if (dimension.keepsHistory) {
      const found = this.asOf(dimension.table, versions(context, dimension), member);
      return sql`${raw(found)}.dv_key`;
    }
    const alias = `d${this.clauses.length + 1}`;
    const key = columnOf(alias, dimension.key);
    this.clauses.push(sql`LEFT JOIN ${context.table(dimension)} ${raw(alias)} ON ${key} = ${member}`);
    return key;
  }

  private partner(hop: Hop, from: Sql): Sql {
    const found = raw(this.asOf(hop.effectivity.table, periods(this.context, hop), from));
    return sql`IFF(f.dv_time >= ${found}.dv_closed, NULL, ${found}.${id(hop.leaves.hashKey)})`;
  }

  /**
   * Joins the row of `timeline` that has this `dv_owner` and the last `dv_start` up to the fact's time, or else its
   * first. A dynamic table refreshes incrementally only through joins on equality, so there a filter picks the row.
   */
  private asOf(name: string, timeline: Sql, owner: Sql): string {
    const known = this.aliases.get(`${name} ${owner}`);
    if (known) return known;
    const number = this.clauses.length + 1;
    const [alias, table] = [sql`d${number}`, sql`timeline_${number}`];
    const order = sql`OVER (PARTITION BY dv_owner ORDER BY dv_start)`;
    const since = sql`IFF(LAG(dv_start) ${order} IS NULL, ${DAWN}, dv_start) AS dv_since`;
    this.commonTables.push(sql`
      ${table} AS (
        SELECT ${list([sql`*`, since, this.isDynamic && sql`LEAD(dv_start) ${order} AS dv_until`])}
        FROM (
          ${timeline}
        )
      )`);
    const isOwn = sql`${alias}.dv_owner = ${owner}`;
    const hasBegun = sql`f.dv_time >= ${alias}.dv_since`;
    if (this.isDynamic) {
      this.clauses.push(sql`LEFT JOIN ${table} ${alias} ON ${isOwn}`);
      this.filters.push(sql`COALESCE(${hasBegun}, TRUE) AND COALESCE(f.dv_time < ${alias}.dv_until, TRUE)`);
    } else this.clauses.push(sql`ASOF JOIN ${table} ${alias} MATCH_CONDITION (${hasBegun}) ON ${isOwn}`);
    this.aliases.set(`${name} ${owner}`, String(alias));
    return String(alias);
  }
}

function versions(context: Context, dimension: Dimension): Sql {
  const key = columnOf("d", dimension.key);
  return sql`
    SELECT ${memberOf(context, key)} AS dv_owner, ${columnOf("d", VALID_FROM.name)} AS dv_start, ${key} AS dv_key
    FROM ${context.table(dimension)} d`;
}

/**
 * When each relationship was open; `dv_closed` is null while it is. A row that a later load has corrected ends at its
 * own start, and so drops out.
 */
function periods(context: Context, { link, effectivity, enters }: Hop): Sql {
  const [key, end] = [columnOf("t", effectivity.hashKey), columnOf("t", END_DATE.name)];
  const applied = appliedTime("t", effectivity);
  const order = list([applied, columnOf("t", effectivity.audit.loaded), end]);
  // The link may be missing or point at `INVALID`, and an adopted row may lack its driving key.
  const owner = sql`COALESCE(NULLIF(${columnOf("l", enters.hashKey)}, ${context.hashing.invalid}), p.dv_driver)`;
  const partners = link.roles.filter((role) => role !== enters).map(({ hashKey }) => columnOf("l", hashKey));
  return sql`
    SELECT ${list([sql`${owner} AS dv_owner`, sql`p.dv_start`, sql`p.dv_closed`, ...partners])}
    FROM (
      SELECT ${key} AS dv_link, ${columnOf("t", DRIVING_KEY)} AS dv_driver, ${applied} AS dv_start,
        LEAD(${applied}) OVER (PARTITION BY ${key} ORDER BY ${order}) AS dv_closed
      FROM ${context.table(effectivity)} t
      QUALIFY ${end} >= ${END_OF_TIME} AND dv_closed IS DISTINCT FROM dv_start
    ) p
    LEFT JOIN ${context.table(link)} l ON ${columnOf("l", link.hashKey)} = p.dv_link
    WHERE ${context.hashing.isReal(owner)}`;
}
