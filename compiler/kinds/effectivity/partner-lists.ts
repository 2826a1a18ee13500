// With `partners: many`, each link has a timeline of its own. The rows of one driving key and instant are a list of its
// partners, and a list closes the links that it lacks.
import { inUtc } from "../../hashing/value-text";
import { DRIVING_KEY, deliveryOrder } from "../../layout";
import { runText } from "../../loaders/frame";
import type { Load } from "../../loaders/load";
import type { Lists } from "../../loaders/presence";
import { isLive, satelliteRows, stagedSequence, type SatelliteRows } from "../../loaders/satellite-rows";
import type { Timeline } from "../../loaders/timeline/timeline";
import { hasLostLandedRows } from "../../privacy/in-run";
import { and, columnOf, id, list, or, sql, unionAll, type Sql } from "../../sql";
import type { Satellite } from "../../vault";

/** In the batch `b`. */
export interface StagedRoles {
  readonly drivingKey: Sql;
  readonly keyIsUnknown: Sql;
  readonly namesNoPartner: Sql;
}

export class PartnerLists implements Lists {
  /** Those that name a partner are the usable ones. */
  readonly rows: SatelliteRows;
  /** No link is open under this state. */
  readonly marker: Sql;
  private readonly isListed: Sql;
  private readonly isMember: Sql;

  constructor(
    private readonly load: Load,
    private readonly satellite: Satellite,
    private readonly roles: StagedRoles,
  ) {
    const { drivingKey, keyIsUnknown, namesNoPartner } = roles;
    const namesPartner = sql`NOT (${namesNoPartner})`;
    this.isMember = and([isLive(load), namesPartner]);
    // A full extract needs no lists: it closes every link that it lacks, but for those that are held back.
    const setKey = satellite.source.extract === "full" ? undefined : drivingKey;
    const rows = satelliteRows(load, satellite, { keyIsUnknown, needsParent: this.isMember, setKey });
    const live = isLive(load);
    // A row without a partner, deleted or not, is an empty list.
    this.isListed = and([rows.usable, live && sql`(${or([live, namesNoPartner])})`]);
    this.rows = { ...rows, usable: and([rows.usable, namesPartner]) };
    this.marker = load.hashing.invalid;
  }

  /** A table of each `link` that is staged or has changed, and its `driving_key`. */
  drivingKeys(hasChanged: (key: Sql) => Sql): Sql {
    return sql`
      (
        SELECT link, MAX(driving_key) AS driving_key FROM (
          SELECT ${this.rows.parentKey} AS link, ${this.roles.drivingKey} AS driving_key FROM ${this.load.batch} b
          UNION ALL
          ${this.storedLinks(hasChanged(columnOf("t", this.satellite.hashKey)))}
        ) GROUP BY link
      )`;
  }

  implied({ columns, stored, sightings }: Timeline): Sql {
    const { load, satellite, roles, marker } = this;
    const { firstKey: key, state, isOrdered } = columns;
    const gone = load.hashing.unknown;
    const rank = isOrdered && sql`sequence_no`;
    const since = sql`(SELECT MIN(applied) FROM listed)`;
    const delivered = deliveryOrder(satellite);
    const ownRank = delivered ? inUtc(load.stagedValue(delivered)) : stagedSequence(load, satellite);
    // Each row of a list has a sequence of its own, so only a delivery or an empty list outranks a member.
    const listRank = isOrdered && (delivered ? sql`sequence_no` : sql`IFF(link IS NULL, sequence_no, NULL)`);
    const staged = list([
      sql`${roles.drivingKey} AS driving_key`,
      sql`IFF(${this.isMember}, ${this.rows.parentKey}, NULL) AS link`,
      sql`${load.applied} AS applied`,
      isOrdered && sql`${ownRank} AS sequence_no`,
    ]);
    // Without sightings, nothing holds the rest of a replayed row's list.
    const isWhole = !sightings && sql`${runText("tables")} IS NULL`;
    const sighted = (hasState: Sql, among: Sql): Sql | undefined =>
      sightings &&
      sql`
        SELECT ${list([key, sql`applied`, rank])} FROM (
          ${sightings.all((column) => sql`${column} IN (${among})`)}
        )
        WHERE applied >= ${since} AND ${state} = ${hasState}`;
    const drivingKeys = sql`SELECT driving_key FROM listed`;
    const closing = list([sql`s.link`, sql`l.applied`, isOrdered && sql`l.sequence_no`]);
    const isErased = !sightings && hasLostLandedRows(load, satellite);
    const said = (of: Sql, says: Sql): Sql =>
      list(columns.named([of], sql`t.applied`, says, isOrdered ? sql`t.sequence_no` : undefined));
    return sql`
      -- A list of a driving key's partners closes the links that it lacks.
      SELECT * FROM (
        WITH listed AS (
          SELECT ${staged}
          FROM ${load.batch} b WHERE ${and([this.isListed, isWhole])}
        ),
        lists AS (
          SELECT driving_key, applied${isOrdered && sql`, MAX(sequence_no) AS sequence_no`} FROM (
            ${unionAll([sql`SELECT driving_key, applied${listRank && sql`, ${listRank} AS sequence_no`} FROM listed`, sighted(marker, drivingKeys)])}
          ) GROUP BY driving_key, applied
        ),
        links AS (
          SELECT link, driving_key FROM listed WHERE link IS NOT NULL
          UNION
          ${this.storedLinks(sql`${columnOf("t", DRIVING_KEY)} IN (${drivingKeys})`)}
        ),
        members AS (
          ${unionAll([sql`SELECT ${list([sql`link`, sql`applied`, rank])} FROM listed WHERE link IS NOT NULL`, sighted(key, sql`SELECT link FROM links`)])}
        ),
        seen AS (
          SELECT s.link, k.driving_key, s.applied FROM (
            SELECT link, applied FROM members
            UNION
            -- Of the history before the first list, only the row in force counts.
            SELECT ${key}, applied FROM (
              ${stored((column) => sql`${column} IN (SELECT link FROM links)`)}
            )
            QUALIFY ${state} <> ${gone} AND (applied >= ${since}
              OR ROW_NUMBER() OVER (PARTITION BY ${key}, applied < ${since} ORDER BY applied DESC, loaded DESC) = 1)
          ) s JOIN links k ON k.link = s.link
        ),
        -- It is enough to look at the list of each time that a link was seen, and at the next one.
        lacking AS (
          SELECT ${list([sql`c.link AS ${id(satellite.hashKey)}`, sql`c.applied`, isOrdered && sql`c.sequence_no`])} FROM (
            SELECT ${closing} FROM seen s JOIN lists l ON l.driving_key = s.driving_key AND l.applied = s.applied
            UNION
            SELECT ${closing} FROM seen s
            ASOF JOIN lists l MATCH_CONDITION (s.applied < l.applied) ON s.driving_key = l.driving_key
          ) c
          LEFT JOIN members m ON ${and([
            sql`m.link = c.link AND m.applied = c.applied`,
            isOrdered && sql`COALESCE(m.sequence_no >= c.sequence_no, c.sequence_no IS NULL)`,
          ])}
          WHERE c.applied IS NOT NULL AND m.link IS NULL
        )
        SELECT ${said(columnOf("t", satellite.hashKey), gone)} FROM lacking t${isErased && sql` WHERE NOT (${isErased})`}
        ${
          sightings &&
          sql`
            UNION ALL
            -- Each list is itself remembered, as a sighting of its driving key.
            SELECT ${said(sql`t.driving_key`, marker)} FROM lists t`
        }
      )`;
  }

  private storedLinks(condition: Sql): Sql {
    const { load, satellite } = this;
    return sql`SELECT ${columnOf("t", satellite.hashKey)}, ${columnOf("t", DRIVING_KEY)} FROM ${load.target} t WHERE ${condition}`;
  }
}
