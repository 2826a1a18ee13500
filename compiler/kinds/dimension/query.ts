import type { Context } from "../../context";
import { BEGINNING_OF_TIME, END_OF_TIME } from "../../layout";
import { memberKey, unknownMember, versionKey } from "../../marts/keys";
import type { Dimension } from "../../marts/types";
import { columnOf, id, lines, list, sql, type Sql } from "../../sql";
import type { Column, Satellite } from "../../vault";
import { appliedTime, isLatest } from "../../views";
import { STATUS } from "../status";
import { IS_CURRENT, IS_DELETED, VALID_FROM, VALID_TO } from "./columns";
import { labelsOf } from "./lookups";
import { versionsOf, type Strand } from "./versions";

/** How the rows of the hub `h` get their attributes. */
interface Members {
  readonly commonTables?: Sql;
  readonly joins: readonly Sql[];
  /** By the dimension's column. */
  readonly values: readonly (readonly [string, Sql])[];
}

export function dimensionQuery(context: Context, dimension: Dimension): Sql {
  const { hub, columns } = dimension;
  const members = dimension.keepsHistory ? throughTime(context, dimension) : asOfNow(context, dimension);
  const values = new Map([...hub.keys.map((name) => [name, columnOf("h", name)] as const), ...members.values]);
  const valueOf = ({ name }: Column): Sql => values.get(name) ?? sql`NULL`;
  const labels = labelsOf(context, dimension, valueOf);
  for (const [name, label] of labels.values) values.set(name, label);
  if (dimension.status) values.set(IS_DELETED.name, sql`COALESCE(${valueOf(IS_DELETED)}, FALSE)`);

  const unknown = new Map([
    [dimension.key, unknownMember(context)],
    ...(dimension.status ? ([[IS_DELETED.name, sql`FALSE`]] as const) : []),
    ...(dimension.keepsHistory ? validity(BEGINNING_OF_TIME, END_OF_TIME, sql`TRUE`) : []),
  ]);
  return sql`
    ${members.commonTables}
    SELECT ${list(columns.map((column) => sql`${valueOf(column)} AS ${id(column.name)}`))}
    FROM ${context.table(hub)} h
    ${lines([...members.joins, ...labels.joins])}
    WHERE ${context.hashing.isReal(columnOf("h", hub.hashKey))}
    UNION ALL
    -- The unknown member.
    SELECT ${list(columns.map(({ name }) => unknown.get(name) ?? sql`NULL`))}`;
}

function validity(from: Sql, to: Sql, isCurrent: Sql): [string, Sql][] {
  return [
    [VALID_FROM.name, from],
    [VALID_TO.name, to],
    [IS_CURRENT.name, isCurrent],
  ];
}

/** What each satellite brings. Only a deleted key differs from one that has no status yet. */
function strandsOf({ parts, status }: Dimension): Strand[] {
  const deletion = (satellite: Satellite): Strand => ({
    satellite,
    values: [{ ...IS_DELETED, sql: sql`IFF(${columnOf("t", STATUS.name)} = 'D', TRUE, NULL)` }],
  });
  return [
    ...parts.map(({ satellite, attributes }) => ({
      satellite,
      values: attributes.map(({ name, type, from }) => ({ name, type, sql: columnOf("t", from) })),
    })),
    ...(status ? [deletion(status)] : []),
  ];
}

function asOfNow(context: Context, dimension: Dimension): Members {
  const hashKey = columnOf("h", dimension.hub.hashKey);
  const strands = strandsOf(dimension);
  const joins = strands.map(({ satellite, values }, part) => {
    const selected = values.map((value, index) => sql`${value.sql} AS dv_value_${index + 1}`);
    return sql`
      LEFT JOIN (
        SELECT ${list([sql`${columnOf("t", satellite.hashKey)} AS dv_hash_key`, ...selected])}
        FROM ${context.table(satellite)} t
        QUALIFY ${isLatest(satellite)}
      ) s${part + 1} ON s${part + 1}.dv_hash_key = ${hashKey}`;
  });
  const values = strands.flatMap((strand, part) =>
    strand.values.map(({ name }, index) => [name, sql`s${part + 1}.dv_value_${index + 1}`] as const),
  );
  return { joins, values: [[dimension.key, memberKey(context, hashKey)], ...values] };
}

function throughTime(context: Context, dimension: Dimension): Members {
  const { hub } = dimension;
  const hashKey = columnOf("h", hub.hashKey);
  const firstSeen = appliedTime("h", hub);
  const strands = strandsOf(dimension);
  const keyed = (from: Sql): [string, Sql] => [dimension.key, versionKey(context, hashKey, from)];
  if (strands.length === 0) {
    return { joins: [], values: [keyed(firstSeen), ...validity(firstSeen, END_OF_TIME, sql`TRUE`)] };
  }
  const from = sql`COALESCE(v.applied, ${firstSeen})`;
  return {
    commonTables: versionsOf(context, strands),
    joins: [sql`LEFT JOIN versions v ON v.hash_key = ${hashKey}`],
    values: [
      keyed(from),
      ...strands.flatMap(({ values }) => values).map(({ name }, index) => [name, sql`v.value_${index + 1}`] as const),
      ...validity(from, sql`COALESCE(v.ended, ${END_OF_TIME})`, sql`v.ended IS NULL`),
    ],
  };
}
