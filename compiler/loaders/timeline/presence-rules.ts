// The load rules of status and effectivity satellites. They work a key's timeline out afresh from all the rows that
// were ever read for it, so the order in which they came does not matter.
import { and, countWhere, join, list, or, sql, where, type Part, type Sql } from "../../sql";
import { hasLostConflict, isOnlyVersion, observed, storedAndSighted, trackedSince } from "./evidence";
import type { Timeline } from "./timeline";

const SO_FAR = sql`ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW`;

/** `gone` is the state of a delete. `isRereading` holds where the batch has all the rows that ever landed. */
export function applyPresenceRules(timeline: Timeline, gone: Sql, isRereading?: Sql): Sql {
  const { columns, decisions, initialState } = timeline;
  const { firstKey, state } = columns;
  const steps = [
    observed(timeline),
    known(timeline),
    compared(timeline),
    weighed(timeline, gone, isRereading),
    outcome(timeline, gone),
  ];
  const before = [
    sql`s.${state}`,
    sql`LAG(r.${state}) OVER (PARTITION BY r.${firstKey} ORDER BY r.applied)`,
    initialState,
  ];
  const isContradicted = and([
    sql`o.${state} <> r.${state}`,
    columns.namesLinks && sql`COALESCE(o.closes = r.${state}, TRUE)`,
  ]);
  return sql`
    -- Put all that was read for the remaining keys in order.
    INSERT INTO ${decisions}
    WITH
    ${join(steps, ",\n")}
    -- A state is stored when it differs from what the table says.
    SELECT ${columns.all("r")}, 'NEW'
    FROM outcome r
    LEFT JOIN (
      SELECT ${firstKey}, applied, MAX_BY(${state}, loaded) AS ${state} FROM known WHERE is_stored GROUP BY ${firstKey}, applied
    ) s ON ${columns.sameInstant("s", "r")}
    QUALIFY r.${state} IS DISTINCT FROM COALESCE(${list(before)})
    UNION ALL
    SELECT ${columns.all("o")}, CASE
      ${columns.namesLinks && sql`WHEN o.is_conflict THEN 'CONFLICT'`}
      WHEN o.is_fresh THEN 'OVERRULED'
      WHEN ${and([isContradicted, isOnlyVersion(timeline)])} THEN 'SUPERSEDED'
      ELSE 'IGNORED' END
    FROM weighed o
    LEFT JOIN outcome r ON ${columns.sameInstant("r", "o")}
    WHERE ${or([sql`NOT o.is_fresh`, columns.namesLinks && sql`o.is_conflict`, sql`o.${state} <> r.${state}`])};`;
}

function known(timeline: Timeline): Sql {
  return sql`
    -- Stored rows follow from the sightings. Only those from before a key's first sighting speak for themselves.
    known AS (
      SELECT *, NOT is_stored OR loaded < ${trackedSince(timeline)} AS is_evidence
      FROM (
        ${storedAndSighted(timeline)}
      )
    )`;
}

function compared(timeline: Timeline): Sql {
  const { columns, sightings } = timeline;
  const { firstKey, state } = columns;
  const version = [columns.all("o"), sightings?.contested && sql`o.is_contested`, sightings?.held && sql`o.held`];
  const isSame = and([
    sql`k.${state} = o.${state}`,
    columns.namesLinks && sql`(k.is_stored OR EQUAL_NULL(k.closes, o.closes))`,
    columns.isOrdered && sql`COALESCE(k.sequence_no >= o.sequence_no, o.sequence_no IS NULL)`,
  ]);
  const facts = [
    sql`COUNT(*) OVER (PARTITION BY ${columns.instant("o")}) AS versions`,
    sql`${countWhere(isSame)} > 0 AS is_known`,
    sql`${countWhere(sql`k.is_stored`)} > 0 AS has_gaps`,
    sql`COUNT(k.${state}) > 0 AND MIN(u.since) < o.applied AS may_repeat`,
    columns.isOrdered && sql`MAX(${rankOf(timeline, sql`k.`)}) AS known_sequence`,
  ];
  return sql`
    compared AS (
      SELECT ${list([...version, ...facts])}
      FROM observed o
      LEFT JOIN known k ON ${columns.sameInstant("k", "o")} AND k.is_evidence
      LEFT JOIN (
        SELECT ${firstKey}, ${state}, MIN(applied) AS since FROM known WHERE is_stored AND is_evidence GROUP BY ${firstKey}, ${state}
      ) u ON u.${firstKey} = o.${firstKey} AND u.${state} = o.${state}
      GROUP BY ${list(version)}
    )`;
}

/** A delete that names a link may have no effect, so its sequence settles nothing. */
function rankOf({ columns }: Timeline, of?: Sql): Sql {
  return columns.namesLinks ? sql`IFF(${of}closes IS NULL, ${of}sequence_no, NULL)` : sql`${of}sequence_no`;
}

function weighed(timeline: Timeline, gone: Sql, isRereading?: Sql): Sql {
  const { columns } = timeline;
  const { state } = columns;
  const instant = sql`OVER (PARTITION BY ${columns.instant()})`;
  const isTied = columns.isOrdered && sql`EQUAL_NULL(sequence_no, known_sequence)`;
  const isBeside = (condition: Sql): Sql => sql`${countWhere(condition)} ${instant} > 0`;
  const isOld = or([
    sql`is_known`,
    hasLostConflict(timeline),
    and([
      sql`COALESCE(may_repeat, FALSE)`,
      columns.isOrdered && sql`COALESCE(sequence_no <= known_sequence, sequence_no IS NULL)`,
      sql`(${or([isRereading, sql`has_gaps AND ${isBeside(sql`is_known`)}`])})`,
    ]),
    and([
      sql`${state} = ${gone}`,
      sql`(${columns.isOrdered ? sql`${isTied} AND (has_gaps OR sequence_no IS NOT NULL)` : sql`has_gaps`})`,
      isBeside(sql`is_known AND ${state} <> ${gone}`),
    ]),
  ]);
  const fresh = sql`
    SELECT *, NOT (${isOld}) AS is_fresh
    FROM compared`;
  const isRival = and([
    sql`is_fresh AND ${state} <> ${gone}`,
    columns.isOrdered && sql`COALESCE(sequence_no >= known_sequence, known_sequence IS NULL)`,
  ]);
  const isGreatest = columns.isOrdered && sql`EQUAL_NULL(sequence_no, MAX(${rankOf(timeline)}) ${instant})`;
  const rivals = sql`${countWhere(isRival)} OVER (PARTITION BY ${list([columns.instant(), columns.isOrdered && sql`sequence_no`])})`;
  const withConflicts = sql`
    -- Two new partners at one instant are a conflict.
    SELECT *, ${and([isRival, isGreatest, sql`${rivals} > 1`])} AS is_conflict
    FROM (
      ${fresh}
    )`;
  return sql`
    -- A row counts once. From before the sightings, one that was read and not stored is told by its looks: it repeats
    -- an earlier state, or is a delete that lost to the row beside it.
    weighed AS (
      ${columns.namesLinks ? withConflicts : fresh}
    )`;
}

function outcome({ columns, sightings }: Timeline, gone: Sql): Sql {
  const { firstKey, state } = columns;
  const order = list([
    sql`applied`,
    columns.isOrdered && sql`sequence_no NULLS FIRST`,
    sql`loaded`,
    sql`${state} <> ${gone}`,
  ]);
  const inTurn = sql`PARTITION BY ${firstKey} ORDER BY ${order}`;
  const partner = sql`LAST_VALUE(NULLIF(${state}, ${gone})) IGNORE NULLS OVER (${inTurn} ${SO_FAR})`;
  const effect: Part = columns.namesLinks && sql`IFF(closes IS NULL OR closes = ${partner}, ${state}, NULL) AS effect`;
  const outcomeState = columns.namesLinks
    ? sql`COALESCE(LAST_VALUE(e.effect) IGNORE NULLS OVER (PARTITION BY e.${firstKey} ORDER BY e.turn ${SO_FAR}), ${gone})`
    : sql`e.${state}`;
  return sql`
    -- At each instant the ${columns.isOrdered && sql`greater sequence wins, then the `}later load${columns.isOrdered ? undefined : sql` wins`}, then the row that is no delete.
    ${columns.namesLinks && sql`-- A delete that names a link closes it only if it is the open one.`}
    outcome AS (
      SELECT ${list(columns.named([sql`e.${firstKey}`], sql`e.applied`, outcomeState, sql`e.sequence_no`))}
      FROM (
        SELECT ${list([sql`*`, sql`ROW_NUMBER() OVER (${inTurn}) AS turn`, effect])}
        FROM (
          SELECT ${columns.all()}, loaded FROM known WHERE is_evidence
          UNION ALL
          ${sightings?.held && sql`-- A row that has waited in the quarantine counts from when it came.`}
          SELECT ${columns.all()}, ${sightings?.held ? sql`COALESCE(held, :load_timestamp)` : sql`:load_timestamp`} FROM weighed ${where(and([sql`is_fresh`, columns.namesLinks && sql`NOT is_conflict`]))}
        )
      ) e
      QUALIFY e.turn = MAX(e.turn) OVER (PARTITION BY e.${firstKey}, e.applied)
    )`;
}
