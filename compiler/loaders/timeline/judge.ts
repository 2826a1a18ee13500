// The load rules in full, for keys with several versions, a late row or a correction. Each step below is one rule.
import { and, countWhere, join, list, raw, sql, type Part, type Sql } from "../../sql";
import { keysIn, type Timeline } from "./timeline";

export function judge(timeline: Timeline): Sql {
  const { columns, verdicts, initialState } = timeline;
  const steps = [observed, known, compared, fresh, echoes, accepted, merged].map((step) => step(timeline));
  const before = [
    sql`stored_state`,
    sql`LAG(state) OVER (PARTITION BY ${columns.key()} ORDER BY applied)`,
    initialState,
  ];
  return sql`
    -- Put stored and staged versions of the remaining keys in applied order.
    INSERT INTO ${verdicts}
    WITH
    ${join(steps, ",\n")}
    -- A version is stored when it differs from the row before it.
    SELECT ${columns.all()}, IFF(is_staged, 'NEW', 'REPAIR')
    FROM merged
    QUALIFY state IS DISTINCT FROM COALESCE(${list(before)})
    UNION ALL
    SELECT ${columns.all("o")}, IFF(a.rivals IS NULL, 'IGNORED', 'CONFLICT')
    FROM observed o
    LEFT JOIN accepted a ON ${columns.sameVersion("a", "o")}
    WHERE a.rivals IS NULL OR a.rivals > 1;`;
}

function traits({ payload }: Timeline, alias?: string): Sql[] {
  return (payload?.traits ?? []).map((name) => raw(alias ? `${alias}.${name}` : name));
}

function resembles({ payload }: Timeline, staged: string, stored: string): Sql {
  return payload?.resembles(staged, stored) ?? raw(`${staged}.state = ${stored}.state`);
}

function observed(timeline: Timeline): Sql {
  const { columns, verdicts } = timeline;
  const version = [columns.instant("o"), sql`o.state`, ...traits(timeline, "o")];
  return sql`
    observed AS (
      SELECT ${list([...version, columns.isOrdered && sql`MAX(o.sequence_no) AS sequence_no`])}
      FROM (
        ${timeline.observed}
      ) o
      JOIN ${verdicts} v ON ${columns.sameKey("v", "o")} AND v.verdict = 'OPEN'
      GROUP BY ${list(version)}
    )`;
}

function known(timeline: Timeline): Sql {
  const { columns, verdicts, stored, sighted } = timeline;
  const isOpen = keysIn(verdicts, sql`verdict = 'OPEN'`);
  const from = (query: Sql, isStored: Sql): Sql => sql`
    SELECT ${list([columns.all(), ...traits(timeline), sql`loaded`, sql`${isStored} AS is_stored`])}
    FROM (
      ${query}
    )`;
  return sql`
    known AS (
      ${join([from(stored(isOpen), sql`TRUE`), sighted && from(sighted(isOpen), sql`FALSE`)], "\nUNION ALL\n")}
    )`;
}

function compared(timeline: Timeline): Sql {
  const { columns } = timeline;
  const version = [columns.all("o"), ...traits(timeline, "o")];
  const isAlike = resembles(timeline, "o", "k");
  const facts: Part[] = [
    sql`MIN(k.loaded) AS first_loaded`,
    sql`${countWhere(sql`k.state = o.state`)} > 0 AS is_known`,
    sql`MAX(IFF(${isAlike}, k.loaded, NULL)) AS alike_loaded`,
    sql`MAX(k.loaded) AS last_loaded`,
    columns.isOrdered && sql`MAX(k.sequence_no) AS known_sequence`,
  ];
  return sql`
    -- What is known of each staged version's own instant.
    compared AS (
      SELECT ${list([...version, ...facts])}
      FROM observed o
      LEFT JOIN known k ON ${columns.sameInstant("k", "o")}
      GROUP BY ${list(version)}
    )`;
}

function fresh({ columns }: Timeline): Sql {
  const instant = sql`OVER (PARTITION BY ${columns.instant()})`;
  const greatest = sql`
    (
      SELECT *, COALESCE(sequence_no > known_sequence, sequence_no IS NOT NULL AND known_sequence IS NULL) AS is_above
      FROM compared
      QUALIFY EQUAL_NULL(sequence_no, MAX(sequence_no) ${instant})
        AND COALESCE(sequence_no >= known_sequence, known_sequence IS NULL)
    )`;
  const isAbove = columns.isOrdered && sql`is_above`;
  return sql`
    ${columns.isOrdered && sql`-- The greatest sequence wins. One above the known sequence counts, whatever its payload.`}
    -- A payload is never stored twice for one instant.
    fresh AS (
      SELECT *, ${and([sql`COUNT(alike_loaded) ${instant} > 0`, isAbove && sql`NOT ${isAbove}`])} AS is_beside_known
      FROM ${columns.isOrdered ? greatest : sql`compared`}
      QUALIFY NOT is_known${isAbove && sql` OR ${isAbove}`}
    )`;
}

function echoes(timeline: Timeline): Sql {
  const { columns } = timeline;
  const version = list([columns.instant(), sql`state`, ...traits(timeline)]);
  return sql`
    -- Reading a whole table again must not undo a correction. So beside a known payload, ignore one that only
    -- repeats the row before, as that row has been at any time since the instant was first stored.
    echoes AS (
      SELECT DISTINCT ${columns.instant("f")}, f.state
      FROM fresh f
      JOIN (
        SELECT ${version}, loaded FROM known WHERE state IS NOT NULL
        UNION ALL
        SELECT ${version}, :load_timestamp FROM fresh WHERE NOT is_beside_known
        QUALIFY COUNT(*) OVER (PARTITION BY ${columns.instant()}) = 1
      ) e ON ${columns.sameKey("e", "f")} AND e.applied <= f.applied
      WHERE f.is_beside_known AND f.alike_loaded IS DISTINCT FROM f.last_loaded
      QUALIFY ${resembles(timeline, "f", "e")}
        AND (e.applied = f.applied OR e.applied = MAX(IFF(e.applied < f.applied, e.applied, NULL)) OVER (
          PARTITION BY ${columns.instant("f")}, f.state ORDER BY GREATEST(e.loaded, f.first_loaded)))
    )`;
}

function accepted({ columns }: Timeline): Sql {
  return sql`
    -- What is left is a conflict, unless it is alone at its instant.
    accepted AS (
      SELECT ${columns.all("f")}, COUNT(*) OVER (PARTITION BY ${columns.instant("f")}) AS rivals
      FROM fresh f
      LEFT JOIN echoes e ON ${columns.sameVersion("e", "f")}
      WHERE e.state IS NULL
    )`;
}

function merged({ columns }: Timeline): Sql {
  const facts: Part[] = [
    sql`MAX_BY(p.state, p.loaded) AS state`,
    columns.isOrdered && sql`MAX_BY(p.sequence_no, p.loaded) AS sequence_no`,
    sql`MAX_BY(p.state, IFF(p.is_stored, p.loaded, NULL)) AS stored_state`,
    sql`MAX(p.loaded) = :load_timestamp AS is_staged`,
  ];
  return sql`
    -- At each instant the later load wins.
    merged AS (
      SELECT ${list([columns.instant("p"), ...facts])}
      FROM (
        SELECT ${columns.all()}, loaded, is_stored FROM known WHERE state IS NOT NULL
        UNION ALL
        SELECT ${columns.all()}, :load_timestamp, FALSE FROM accepted WHERE rivals = 1
      ) p
      GROUP BY ${columns.instant("p")}
    )`;
}
