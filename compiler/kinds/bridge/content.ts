import { DATE } from "../../../syntax/data-types";
import type { Context } from "../../context";
import { END_DATE, END_OF_TIME, appliedColumn } from "../../layout";
import { SNAPSHOT_DATE } from "../../snapshots/calendar";
import { SINCE, extreme, type Content, type Selection } from "../../snapshots/content";
import { and, id, join, lines, list, or, sql, unionAll, type Sql } from "../../sql";
import type { Bridge, BridgeStep, Satellite } from "../../vault";

export function bridgeContent(context: Context, bridge: Bridge): Content {
  const { path } = bridge;
  const keys = [...keyColumns(bridge).keys()].map((name) => ({ name, type: context.hashing.type }));
  return {
    columns: [...keys, { name: SNAPSHOT_DATE, type: DATE }],
    subject: path.map(({ link }) => link.hashKey),
    inputs: path.flatMap(({ link, effectivity }) => [link, ...effectivity]),
    touched: (changes) => {
      const changesOf = ({ link, effectivity }: BridgeStep, step: number): Sql => sql`
        LEFT JOIN (
          SELECT hash_key, MIN(since) AS since
          FROM (
            ${unionAll([link, ...effectivity].map(changes))}
          )
          GROUP BY hash_key
        ) c${step + 1} ON c${step + 1}.hash_key = ${inLink(step, link.hashKey)}`;
      const since = path.map((_, step) => sql`COALESCE(c${step + 1}.since, ${END_OF_TIME}::DATE)`);
      return sql`
        SELECT ${list([...path.map(({ link }, step) => inLink(step, link.hashKey)), extreme(sql`LEAST`, since)])}
        ${fromLinks(context, bridge)}
        ${lines(path.map(changesOf))}
        WHERE ${or(path.map((_, step) => sql`c${step + 1}.hash_key IS NOT NULL`))}`;
    },
    rows: (calendar, only) => bridgeRows(context, bridge, calendar, only),
  };
}

const inLink = (step: number, column: string): Sql => sql`l${step + 1}.${id(column)}`;

/** Each hash key of a path, with the first link that has it. */
function keyColumns({ path }: Bridge): Map<string, Sql> {
  const columns = new Map<string, Sql>();
  path.forEach(({ link }, step) => {
    for (const { hashKey } of [...link.roles, link])
      if (!columns.has(hashKey)) columns.set(hashKey, inLink(step, hashKey));
  });
  return columns;
}

function fromLinks(context: Context, { path }: Bridge): Sql {
  return lines(
    path.map(({ link, joins }, step) => {
      const table = sql`${context.table(link)} l${step + 1}`;
      const matches = joins.map(
        ({ role, step: earlier, equals }) => sql`${inLink(step, role.hashKey)} = ${inLink(earlier, equals.hashKey)}`,
      );
      return step === 0 ? sql`FROM ${table}` : sql`JOIN ${table} ON ${and(matches)}`;
    }),
  );
}

/** The spans of days, from `opened` to before `closed`, at whose ends a satellite shows a relationship as open. */
function openSpans(context: Context, satellite: Satellite, only?: Selection): Sql {
  const [key, end] = [id(satellite.hashKey), id(END_DATE.name)];
  const [applied, loaded] = [id(appliedColumn(satellite)), id(satellite.audit.loaded)];
  const order = list([applied, satellite.audit.applied !== undefined && loaded, end]);
  const next = sql`LEAD(${applied}) OVER (PARTITION BY ${key} ORDER BY ${order})`;
  const linkKey = id(satellite.parent.table.hashKey);
  return sql`
    SELECT ${key} AS hash_key, ${applied}::DATE AS opened,
      COALESCE(${next}, ${END_OF_TIME})::DATE AS closed
    FROM ${context.table(satellite)}
    ${only && sql`WHERE ${loaded} <= ${only.loadedBy} AND ${key} IN (SELECT t.${linkKey} FROM ${only.touched} t)`}
    QUALIFY ${end} >= ${END_OF_TIME} AND opened < closed`;
}

/** A path holds for as long as all its links do. A link without effectivity holds from its applied time on. */
function bridgeRows(context: Context, bridge: Bridge, calendar: Sql, only?: Selection): Sql {
  const { path } = bridge;
  const columns = keyColumns(bridge);
  const day = id(SNAPSHOT_DATE);
  const timed = path.flatMap((part, step) =>
    part.effectivity.length > 0 ? { ...part, step, spans: sql`open_${step + 1}` } : [],
  );
  const starts = path.map(({ link, effectivity }, step) =>
    effectivity.length > 0 ? sql`open_${step + 1}.opened` : sql`${inLink(step, appliedColumn(link))}::DATE`,
  );
  const selected = [
    ...[...columns].map(([name, value]) => sql`${value} AS ${id(name)}`),
    sql`${extreme(sql`GREATEST`, only ? [...starts, sql`t.${id(SINCE)}`] : starts)} AS dv_opened`,
    timed.length > 0 &&
      sql`${extreme(
        sql`LEAST`,
        timed.map(({ spans }) => sql`${spans}.closed`),
      )} AS dv_closed`,
  ];
  const conditions = path.flatMap(({ link }, step) => [
    context.hashing.isReal(inLink(step, link.hashKey)),
    only && sql`${inLink(step, link.audit.loaded)} <= ${only.loadedBy}`,
  ]);
  const isTouched = and(path.map(({ link }, step) => sql`t.${id(link.hashKey)} = ${inLink(step, link.hashKey)}`));
  const definitions = timed.map(
    ({ spans, effectivity }) => sql`
    ${spans} AS (
      ${unionAll(effectivity.map((satellite) => openSpans(context, satellite, only)))}
    ),`,
  );
  // Two satellites of one link may both show it as open.
  const overlaps = timed.some(({ effectivity }) => effectivity.length > 1);

  return sql`
    WITH calendar AS (
      ${calendar}
    ),
    ${lines(definitions)}
    paths AS (
      SELECT ${list(selected)}
      ${fromLinks(context, bridge)}
      ${only && sql`JOIN ${only.touched} t ON ${isTouched}`}
      ${lines(timed.map(({ link, step, spans }) => sql`JOIN ${spans} ON ${spans}.hash_key = ${inLink(step, link.hashKey)}`))}
      WHERE ${and(conditions)}
    )
    SELECT ${overlaps && sql`DISTINCT `}${list([...[...columns.keys()].map((name) => sql`p.${id(name)}`), sql`c.${day}`])}
    FROM paths p
    JOIN calendar c ON ${join([sql`c.${day} >= p.dv_opened`, timed.length > 0 && sql`c.${day} < p.dv_closed`], " AND ")}`;
}
