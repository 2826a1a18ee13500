// A table that is updated in place says what is true now. So a key is gone only when no row of the table has it, and
// what the table says must never be filed behind what the vault has dated by a load.
import { INTEGER, TIMESTAMP_NTZ } from "../../syntax/data-types";
import { earlierReadings } from "../editions/editions";
import { readingOf } from "../editions/reading";
import { sameMeaning } from "../editions/user-sql";
import { stagingView } from "../names";
import { and, id, ifThen, lines, list, objectId, or, sql, unionAll, where, type Part, type Sql } from "../sql";
import { isAppliedAfter } from "./bad-rows";
import { ofRun, runText } from "./frame";
import type { Load } from "./load";
import { streamRows } from "./reading";
import type { KeyFilter, StagedVersion, Timeline } from "./timeline/timeline";

/** A backload or a replay says nothing of what the table holds. */
const unlessReplay = (steps: readonly Part[]): Sql => ifThen(sql`${ofRun("input")} IS NULL`, lines(steps));

/** The load time, unless a source's clock is ahead of it. */
const nowOrAfter = (...times: readonly Sql[]): Sql =>
  sql`GREATEST(:load_timestamp, ${list(times.map((time) => sql`DATEADD(MILLISECOND, 1, ${time})`))})`;

const isStaged =
  ({ batch }: Load, key: Sql): KeyFilter =>
  (each) =>
    sql`${each} IN (SELECT ${key} FROM ${batch} b)`;

/** For each `hash_key` of the batch: its `latest` time there, and the last that is `known` of it, stored or only seen. */
function stagedTimes(load: Load, { columns, stored, sightings }: Timeline, key: Sql): Sql {
  const times = [stored, sightings?.all].map(
    (rows) =>
      rows &&
      sql`
        SELECT ${columns.instant()} FROM (
          ${rows(isStaged(load, key))}
        )`,
  );
  return sql`
    SELECT n.hash_key, n.latest, MAX(k.applied) AS known
    FROM (SELECT ${key} AS hash_key, MAX(${load.applied}) AS latest FROM ${load.batch} b GROUP BY ${key}) n
    LEFT JOIN (
      ${unionAll(times)}
    ) k ON k.${columns.firstKey} = n.hash_key
    GROUP BY n.hash_key, n.latest`;
}

/** Whether an earlier `where` has let rows in whose removal the stream, which has today's, would not show. */
function hidesOldRows({ source, staging, step }: Load): boolean {
  const today = readingOf(source, { attributes: {}, heeds: [] }).where;
  const earlier = earlierReadings(staging.editions, step.target.table);
  return earlier.some(({ reading }) => !sameMeaning(reading.where ?? today, today));
}

/** For a multi-active satellite, whose batch has all the rows of each key that has changed. */
export function dateSets(load: Load, timeline: Timeline, key: Sql): Part {
  if (!load.source.updatedInPlace || !load.source.appliedAt) return false;
  const isOverdue = sql`s.latest <= s.known AND ${runText("input")} IS NULL`;
  // The quarantine holds such sets whole, but a backload's rows are dated as they are.
  return ifThen(
    sql`${ofRun("input")} IS NULL OR ${ofRun("tables")} IS NOT NULL`,
    sql`
      -- All the rows of a key are its set, from its latest row's time. If that is no later than the last set's, from now.
      UPDATE ${load.batch} b SET ${id(load.staging.applied.name)} = IFF(${isOverdue}, ${nowOrAfter(sql`s.known`)}, s.latest)
      FROM (
        ${stagedTimes(load, timeline, key)}
      ) s
      WHERE s.hash_key = ${key} AND ${load.applied} IS NOT NULL;`,
  );
}

/** A query for the keys whose set has lost a row that the stream does not show. Undefined if it shows them all. */
export function shrunkSets(load: Load, { columns }: Timeline, member: StagedVersion, stored: Sql): Sql | undefined {
  if (!load.source.updatedInPlace || !hidesOldRows(load)) return undefined;
  const [key, { firstKey }] = [list(member.key), columns];
  return sql`
    SELECT n.hash_key FROM (
      SELECT ${key} AS hash_key, COUNT(DISTINCT ${member.state}) AS members FROM (
        ${load.selectAgain(member.usable)}
      ) b GROUP BY ${key}
    ) n
    JOIN (
      SELECT ${firstKey} FROM (
        ${stored}
      )
      QUALIFY RANK() OVER (PARTITION BY ${firstKey} ORDER BY applied DESC, loaded DESC) = 1
    ) s ON s.${firstKey} = n.hash_key
    GROUP BY n.hash_key, n.members HAVING COUNT(*) > n.members`;
}

function inForce({ columns, stored }: Timeline, filter: KeyFilter): Sql {
  return sql`
    SELECT * FROM (
      ${stored(filter)}
    )
    QUALIFY ROW_NUMBER() OVER (PARTITION BY ${columns.key()} ORDER BY applied DESC, loaded DESC) = 1`;
}

/** For a table in which one row is one version. */
export function dateVersions(load: Load, timeline: Timeline, { key, state, usable }: StagedVersion): Part {
  const { columns, sightings } = timeline;
  const { source, batch, applied } = load;
  if (!source.updatedInPlace || !source.appliedAt || !sightings?.counted) return false;
  const firstKey = list(key.slice(0, 1));
  const overdue = load.scratch("OVERDUE", [
    ...columns.definitions.slice(0, key.length + 2),
    { name: "MOVED_AT", type: TIMESTAMP_NTZ },
  ]);
  load.declare({ overdue: INTEGER });
  const versions = list(columns.named(key, applied, state, undefined).slice(0, key.length + 2));
  const [differs, wasDatedByLoad] = [sql`s.hashdiff <> o.hashdiff`, sql`s.applied >= s.loaded`];
  // With `orderBy`, that says which row of an instant counts.
  const wasCorrected = !columns.isOrdered && sql`COUNT(IFF(${columns.sameVersion("t", "o")}, 1, NULL)) > 0`;
  return unlessReplay([
    sql`
      -- A row that goes back to an earlier time, or to what it said before, does so now.
      -- Read again, it repeats what is in force.
      INSERT INTO ${overdue}
      SELECT ${columns.version("o")}, IFF(${differs}, ${nowOrAfter(sql`s.applied`, sql`COALESCE(MAX(t.applied), s.applied)`)}, s.applied)
      FROM (SELECT DISTINCT ${versions} FROM ${batch} b ${where(usable)}) o
      JOIN (
        ${inForce(timeline, isStaged(load, firstKey))}
      ) s ON ${columns.sameKey("s", "o")} AND s.applied >= o.applied
      LEFT JOIN (
        ${sightings.counted(isStaged(load, firstKey))}
      ) t ON ${columns.sameKey("t", "o")}
      GROUP BY ${columns.version("o")}, s.hashdiff, s.applied, s.loaded
      HAVING IFF(${differs}, ${or([sql`o.applied < s.applied`, wasCorrected])}, o.applied < s.applied AND ${wasDatedByLoad});
      overdue := SQLROWCOUNT;
      IF (overdue > 0) THEN
        -- Unless the table has another version of the key that is as late.
        UPDATE ${batch} b SET ${id(load.staging.applied.name)} = o.moved_at
        FROM (
          SELECT ${columns.version("o")}, o.moved_at FROM ${overdue} o
          JOIN (
            SELECT ${versions} FROM (
              ${load.selectAgain(columns.keysIn(overdue)(firstKey))}
            ) b
          ) t ON ${columns.sameKey("t", "o")} AND t.applied >= o.applied
          GROUP BY ${columns.version("o")}, o.moved_at
          HAVING MAX(t.applied) = o.applied AND COUNT(DISTINCT t.hashdiff) = 1
        ) o
        WHERE ${and([columns.sameKey("o", key), sql`o.applied = ${applied} AND o.hashdiff = ${state}`, usable])};
      END IF;`,
  ]);
}

interface Sayings {
  readonly version: Omit<StagedVersion, "usable">;
  readonly gone: Sql;
  /** The hash key of the satellite's parent in the batch `b`, and whether that is a stored row's state and not its key. */
  readonly parentKey: Sql;
  readonly parentIsState: boolean;
  /** Holds for the rows of the batch that are no deletes. */
  readonly isLive?: Sql;
}

/** For a status or effectivity satellite. */
export class TablePresence {
  /** A table of the keys that have gone without a row to say so, and when. */
  readonly removed: Sql;
  private readonly key: Sql;

  constructor(
    private readonly load: Load,
    private readonly timeline: Timeline,
    private readonly sayings: Sayings,
  ) {
    this.key = list(sayings.version.key.slice(0, 1));
    load.declare({ removed: INTEGER });
    this.removed = load.scratch("REMOVED", [
      ...timeline.columns.definitions.slice(0, 1),
      { name: "APPLIED", type: TIMESTAMP_NTZ },
      { name: "PARENT", type: load.hashing.type },
    ]);
  }

  get steps(): Sql {
    return unlessReplay([this.dropMarkedRows(), this.dateByLoad(), this.findRemoved()]);
  }

  /** The parents that the table has a row for, which is no delete. */
  private stillThere(): Sql {
    const { settings, source, earlierRows } = this.load;
    const { parentKey, isLive } = this.sayings;
    const earlier = earlierRows.query();
    const places = [objectId(stagingView(settings, source)), earlier && sql`(${earlier})`];
    return unionAll(places.map((rows) => rows && sql`SELECT ${parentKey} FROM ${rows} b ${where(isLive)}`));
  }

  private dropMarkedRows(): Part {
    const { batch, applied } = this.load;
    const { parentKey, isLive } = this.sayings;
    if (!isLive) return false;
    const row = sql`HASH(${parentKey}, ${applied})`;
    return sql`
      IF (EXISTS (SELECT 1 FROM ${batch} b WHERE NOT (${isLive}))) THEN
        -- A row that is marked as deleted does not speak for a key that another row still has, or had for longer.
        DELETE FROM ${batch} b WHERE NOT (${isLive}) AND (${parentKey} IN (
          ${this.stillThere()}
        ) OR ${row} IN (SELECT ${row} FROM ${batch} b QUALIFY ${applied} < MAX(${applied}) OVER (PARTITION BY ${parentKey})));
      END IF;`;
  }

  private dateByLoad(): Part {
    const { load, key } = this;
    if (!load.source.appliedAt) return false;
    const { version, gone, isLive, parentIsState } = this.sayings;
    const { firstKey, state } = this.timeline.columns;
    const ends = and([
      sql`s.${state} <> ${gone}`,
      version.closes && sql`COALESCE(${version.closes} = s.${state}, TRUE)`,
    ]);
    const [isOther, wasGone] = [sql`s.${state} <> ${version.state}`, sql`s.${state} = ${gone}`];
    const differs = isLive ? sql`IFF(${isLive}, ${isOther}, ${ends})` : isOther;
    const comesOrGoes = isLive ? sql`IFF(${isLive}, ${wasGone}, ${ends})` : wasGone;
    const wasDatedByLoad = sql`s.applied >= s.loaded`;
    const isOverdue = and([
      sql`s.latest <= s.known AND (${wasDatedByLoad} OR ${comesOrGoes})`,
      parentIsState ? sql`${load.applied} = s.latest` : sql`${load.applied} IS NOT NULL`,
    ]);
    const isOldNews = sql`${load.applied} <= s.applied AND (${or([wasDatedByLoad, isLive && sql`NOT (${isLive})`])})`;
    return sql`
      -- A key that comes back or goes under an old time does so now. Read again, its row repeats what is in force.
      UPDATE ${load.batch} b SET ${id(load.staging.applied.name)} = IFF(${differs}, ${nowOrAfter(sql`s.known`)}, s.applied)
      FROM (
        SELECT f.*, n.latest, n.known FROM (
          ${inForce(this.timeline, isStaged(load, key))}
        ) f
        JOIN (
          ${stagedTimes(load, this.timeline, key)}
        ) n ON n.hash_key = f.${firstKey}
      ) s
      WHERE s.${firstKey} = ${key} AND IFF(${differs},
        ${isOverdue},
        ${isOldNews});`;
  }

  private findRemoved(): Sql {
    const { load, key, removed } = this;
    const deletes = sql`${streamRows(load)} b WHERE METADATA$ACTION = 'DELETE'`;
    const everyKey: KeyFilter = (each) => sql`${each} <> ${load.hashing.unknown}`;
    const deletedKeys: KeyFilter = (each) => sql`${everyKey(each)} AND ${each} IN (SELECT ${key} FROM ${deletes})`;
    const { maxFuture, appliedAt } = load.source;
    const wasHeldBack = maxFuture !== undefined && isAppliedAfter([load.applied], maxFuture);
    const lastTimes =
      appliedAt &&
      sql`
        SELECT ${key} AS hash_key, MAX(${load.applied}) AS applied
        FROM ${deletes}${wasHeldBack && sql` AND NOT (${wasHeldBack})`} GROUP BY ${key}`;
    return sql`
      -- Which keys have lost a row, and gained none. Without a stream, any key may have.
      IF (input_name IS NULL) THEN
        ${this.candidates(hidesOldRows(load) ? everyKey : deletedKeys, lastTimes)}
        removed := SQLROWCOUNT;
      ELSEIF (staged > 0 OR stream_state = 'new') THEN
        ${this.candidates(everyKey)}
        removed := SQLROWCOUNT;
      END IF;
      IF (removed > 0) THEN
        DELETE FROM ${removed} WHERE parent IN (
          ${this.stillThere()}
        );
        staged := staged + removed - SQLROWCOUNT;
      END IF;`;
  }

  /** `lastTimes` gives the times of the rows that were removed. */
  private candidates(filter: KeyFilter, lastTimes?: Sql): Sql {
    const { load, key } = this;
    const { gone, parentKey, parentIsState } = this.sayings;
    const { firstKey, state } = this.timeline.columns;
    const parent = parentIsState ? state : firstKey;
    const times = [sql`s.applied`, ...(lastTimes ? [sql`COALESCE(r.applied, s.applied)`] : [])];
    const speaksForIt = or([sql`${parentKey} = s.${parent}`, sql`COALESCE(${load.applied} >= s.applied, TRUE)`]);
    return sql`
      INSERT INTO ${this.removed}
      SELECT s.${firstKey}, ${nowOrAfter(...times)}, s.${parent}
      FROM (
        ${inForce(this.timeline, filter)}
      ) s
      ${
        lastTimes &&
        sql`
          LEFT JOIN (
            ${lastTimes}
          ) r ON r.hash_key = s.${firstKey}`
      }
      LEFT JOIN ${load.batch} b ON ${and([sql`${key} = s.${firstKey}`, parentIsState && sql`(${speaksForIt})`])}
      WHERE s.${state} <> ${gone} AND ${parentKey} IS NULL;`;
  }
}
