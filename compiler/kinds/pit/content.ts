import { DATE, TIMESTAMP_NTZ } from "../../../syntax/data-types";
import type { Context } from "../../context";
import { BEGINNING_OF_TIME, END_OF_TIME, appliedColumn } from "../../layout";
import { columnOf, id, join, list, sql, unionAll, where, type Sql } from "../../sql";
import type { Pit, Satellite } from "../../vault";
import { SNAPSHOT_DATE, date } from "../../snapshots/calendar";
import { SINCE, type Content, type Input, type Selection } from "../../snapshots/content";

type Pointer<T> = Readonly<Record<"hashKey" | "applied" | "loaded", T>>;

/** The three columns of a PIT that point at one version in a satellite. */
export function pointer({ name }: Satellite): Pointer<string> {
  return {
    hashKey: `${name}_DV_HASHKEY`,
    applied: `${name}_DV_APPLIED_TIMESTAMP`,
    loaded: `${name}_DV_LOAD_TIMESTAMP`,
  };
}

export function pitContent(context: Context, pit: Pit): Content {
  const { subject, satellites } = pit;
  const hash = context.hashing.type;
  const inputs = [subject, ...satellites];
  return {
    columns: [
      { name: subject.hashKey, type: hash },
      { name: SNAPSHOT_DATE, type: DATE },
      ...satellites.map(pointer).flatMap(({ hashKey, applied, loaded }) => [
        { name: hashKey, type: hash },
        { name: applied, type: TIMESTAMP_NTZ },
        { name: loaded, type: TIMESTAMP_NTZ },
      ]),
    ],
    subject: [subject.hashKey],
    inputs,
    touched: (changes) => sql`
      SELECT hash_key, MIN(since)
      FROM (
        ${unionAll(inputs.map(changes))}
      )
      GROUP BY hash_key`,
    rows: (calendar, only) => pitRows(context, pit, calendar, only),
    incrementalRows: (calendar) => pitSpans(context, pit, calendar),
    advance: (snapshot, isNews) => advancePointers(context, pit, snapshot, isNews),
  };
}

/** The versions in a table `i`. The hub or link is part 0, and the satellites follow. */
function versionsIn(context: Context, table: Input, part: number, condition?: Sql): Sql {
  const [key, applied, loaded] = [table.hashKey, appliedColumn(table), table.audit.loaded].map(id);
  return sql`
    SELECT ${part} AS part, i.${key} AS hash_key, i.${applied} AS applied, i.${loaded} AS loaded
    FROM ${context.table(table)} i
    ${where(condition)}`;
}

/** A select list of `applied_1`, `loaded_1`, `applied_2`… */
function eachTime({ satellites }: Pit, value: (time: Sql, part: number) => Sql): Sql {
  const columns = satellites.flatMap((_, index) =>
    [sql`applied`, sql`loaded`].map((time) => sql`${value(time, index + 1)} AS ${time}_${index + 1}`),
  );
  return join(columns, ",\n");
}

const timeOfPart = (time: Sql, part: number): Sql => sql`MAX(IFF(part = ${part}, ${time}, NULL))`;

/** The pointers that the columns of `eachTime` give in the table `n`. Where they are null, `otherwise` holds. */
function pointers({ satellites }: Pit, otherwise: (pointer: Pointer<string>) => Pointer<Sql>): Sql[] {
  return satellites.map(pointer).flatMap((names, index) => {
    const { hashKey, applied, loaded } = otherwise(names);
    return [
      sql`IFF(n.applied_${index + 1} IS NULL, ${hashKey}, n.hash_key) AS ${id(names.hashKey)}`,
      sql`COALESCE(n.applied_${index + 1}, ${applied}) AS ${id(names.applied)}`,
      sql`COALESCE(n.loaded_${index + 1}, ${loaded}) AS ${id(names.loaded)}`,
    ];
  });
}

function advancePointers(context: Context, pit: Pit, snapshot: Sql, isNews: (satellite: Satellite) => Sql): Sql {
  const key = columnOf("s", pit.subject.hashKey);
  const moved = pointers(pit, ({ hashKey, applied, loaded }) => ({
    hashKey: columnOf("s", hashKey),
    applied: columnOf("s", applied),
    loaded: columnOf("s", loaded),
  }));
  const news = pit.satellites.map((satellite, index) => versionsIn(context, satellite, index + 1, isNews(satellite)));
  return sql`
    SELECT ${list([key, ...moved])}
    FROM (
      ${snapshot}
    ) s
    LEFT JOIN (
      SELECT hash_key,
        ${eachTime(pit, timeOfPart)}
      FROM (
        SELECT * FROM (
          ${unionAll(news)}
        )
        QUALIFY ROW_NUMBER() OVER (PARTITION BY hash_key, part ORDER BY applied DESC, loaded DESC) = 1
      )
      GROUP BY hash_key
    ) n ON n.hash_key = ${key}`;
}

/** The last version of each key, part and day. */
function dailyVersions(context: Context, { subject, satellites, from }: Pit, only?: Selection): Sql {
  const key = id(subject.hashKey);
  const versions = [
    versionsIn(context, subject, 0, context.hashing.isReal(sql`i.${key}`)),
    ...satellites.map((satellite, index) => versionsIn(context, satellite, index + 1)),
  ];
  return sql`
    -- Each day's last version.
    versions AS (
      SELECT v.part, v.hash_key, v.applied, v.loaded,
        GREATEST(v.applied::DATE, ${date(from)}${only && sql`, t.${id(SINCE)}`}) AS on_day
      FROM (
        ${unionAll(versions)}
      ) v
      ${only && sql`JOIN ${only.touched} t ON t.${key} = v.hash_key AND v.loaded <= ${only.loadedBy}`}
      QUALIFY ROW_NUMBER() OVER (PARTITION BY v.hash_key, v.part, on_day ORDER BY v.applied DESC, v.loaded DESC) = 1
    )`;
}

const lastKnown = (time: Sql, part: number): Sql => sql`
  LAST_VALUE(d.${time}_${part}) IGNORE NULLS OVER (
    PARTITION BY d.hash_key ORDER BY d.on_day ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)`;

/** A PIT's columns, from the table `n`. */
function pitColumns({ hashing }: Context, pit: Pit, day: Sql): Sql {
  const ghost = { hashKey: hashing.unknown, applied: BEGINNING_OF_TIME, loaded: BEGINNING_OF_TIME };
  const keyAndDay = [sql`n.hash_key AS ${id(pit.subject.hashKey)}`, sql`${day} AS ${id(SNAPSHOT_DATE)}`];
  return list([...keyAndDay, ...pointers(pit, () => ghost)]);
}

/**
 * Finds the spans in which a key's pointers stay the same, and joins the calendar last. A refresh computes again each
 * window partition that holds a change, so no window may see the calendar: a new day would change every key.
 */
function pitSpans(context: Context, pit: Pit, calendar: Sql): Sql {
  const day = sql`c.${id(SNAPSHOT_DATE)}`;
  return sql`
    WITH ${dailyVersions(context, pit)},
    change_days AS (
      SELECT hash_key, on_day, MIN(part) AS first_part,
        ${eachTime(pit, timeOfPart)}
      FROM versions
      GROUP BY hash_key, on_day
    ),
    spans AS (
      SELECT d.hash_key, d.on_day AS valid_from,
        COALESCE(LEAD(d.on_day) OVER (PARTITION BY d.hash_key ORDER BY d.on_day), ${END_OF_TIME}::DATE) AS valid_until,
        ${eachTime(pit, lastKnown)}
      FROM change_days d
      -- Only the keys that the hub or link has.
      QUALIFY MIN(d.first_part) OVER (PARTITION BY d.hash_key) = 0
    ),
    calendar AS (
      ${calendar}
    )
    SELECT ${pitColumns(context, pit, day)}
    FROM spans n
    JOIN calendar c ON ${day} >= n.valid_from AND ${day} < n.valid_until`;
}

/**
 * Makes one row for each key and day that has a version or a snapshot, and then fills each satellite's gaps from the
 * days before. No version is joined to a date, and the history before the first snapshot is a single row.
 */
function pitRows(context: Context, pit: Pit, calendar: Sql, only?: Selection): Sql {
  const day = id(SNAPSHOT_DATE);
  return sql`
    WITH calendar AS (
      ${calendar}
    ),
    ${dailyVersions(context, pit, only)},
    first_days AS (
      SELECT hash_key, MIN(on_day) AS first_day
      FROM versions
      GROUP BY hash_key
      HAVING MIN(part) = 0
    ),
    key_days AS (
      SELECT hash_key, on_day, MIN(part) = 0 AS is_snapshot,
        ${eachTime(pit, timeOfPart)}
      FROM (
        SELECT hash_key, on_day, part, applied, loaded FROM versions WHERE part > 0
        UNION ALL
        SELECT f.hash_key, c.${day}, 0, NULL, NULL FROM first_days f JOIN calendar c ON c.${day} >= f.first_day
      )
      GROUP BY hash_key, on_day
    ),
    pointers AS (
      SELECT d.hash_key, d.on_day,
        ${eachTime(pit, lastKnown)}
      FROM key_days d
      QUALIFY d.is_snapshot
    )
    SELECT ${pitColumns(context, pit, sql`n.on_day`)}
    FROM pointers n`;
}
