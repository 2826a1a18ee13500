// An effectivity satellite is a timeline per driving key, whose state is the one open link. So two are never open.
import { periodsToStore, storedRoles } from "../../adopted/periods";
import { DRIVING_KEY, END_DATE, END_OF_TIME, START_DATE, isDrivenByRoles } from "../../layout";
import { and, columnOf, list, sql, type Sql } from "../../sql";
import type { Satellite } from "../../vault";
import type { Load } from "../../loaders/load";
import { hasOnlySharedParts } from "../../loaders/partial-rows";
import { presenceLoader } from "../../loaders/presence";
import { decidedRecordSource, type StagedKeys } from "../../loaders/record-source";
import { isDelete, isLive, satelliteRows, sequenceAssignment, type SatelliteRows } from "../../loaders/satellite-rows";
import { storedVersions, timelineColumns } from "../../loaders/timeline/rows";
import type { Timeline } from "../../loaders/timeline/timeline";
import { PartnerLists, type StagedRoles } from "./partner-lists";

export function effectivityLoader(load: Load, satellite: Satellite): string {
  const staged = roles(load, satellite);
  if (staged && satellite.partners === "many") return manyPartnersLoader(load, satellite, staged);
  const { drivingKey, keyIsUnknown, namesNoPartner } = staged ?? {};
  const rows = satelliteRows(load, satellite, { keyIsUnknown, needsParent: isLive(load) });
  const gone = load.hashing.unknown;
  // A delete closes its own link if that is the open one, and any link if it names no partner.
  const closes = namesNoPartner && sql`IFF(${namesNoPartner}, NULL, ${rows.parentKey})`;
  return presenceLoader(load, satellite, {
    rows,
    version: { key: [drivingKey ?? rows.parentKey], state: rows.parentKey, closes },
    gone,
    // AutomateDV stores a relationship that has ended when it is first seen.
    initialState: satellite.layout?.period && !drivingKey ? undefined : gone,
    stored: storedPartners(load, satellite),
    store: (timeline) =>
      storePeriods(load, satellite, timeline, { stagedKey: drivingKey ?? rows.parentKey, usable: rows.usable }, rows),
  });
}

function manyPartnersLoader(load: Load, satellite: Satellite, staged: StagedRoles): string {
  const lists = new PartnerLists(load, satellite, staged);
  const { rows } = lists;
  const gone = load.hashing.unknown;
  return presenceLoader(load, satellite, {
    rows,
    version: { key: [rows.parentKey], state: rows.parentKey },
    gone,
    initialState: gone,
    lists,
    stored: storedPartners(load, satellite),
    store: (timeline) =>
      storePeriods(load, satellite, timeline, { stagedKey: staged.drivingKey, usable: rows.wellFormed }, rows, lists),
  });
}

/** Where every role drives, the link's own key is the driving key, and there is no partner. */
function roles(load: Load, satellite: Satellite): StagedRoles | undefined {
  const { parent, drivingKey } = satellite;
  if (parent.type !== "link" || !isDrivenByRoles(satellite)) return undefined;
  const roleKeys = load.staging.roleKeys(parent.table, parent.key).map((column) => load.staged(column));
  const drives = parent.table.roles.map((role) => drivingKey.some(({ name }) => name === role.name));
  const driving = roleKeys.filter((_, index) => drives[index]);
  const allUnknown = (keys: readonly Sql[]): Sql => and(keys.map((key) => sql`${key} = ${load.hashing.unknown}`));
  const deleted = isDelete(load);
  const isBare = deleted ? hasOnlySharedParts(load, parent.table, parent.key) : [];
  const unnamed = roleKeys.map((key, index) =>
    isBare[index] ? sql`(${allUnknown([key])} OR ${deleted} AND ${isBare[index]})` : allUnknown([key]),
  );
  return {
    drivingKey: (driving.length === 1 && driving[0]) || load.hashing.combined(driving),
    keyIsUnknown: allUnknown(driving),
    namesNoPartner: and(unnamed.filter((_, index) => !drives[index])),
  };
}

/** The satellite's rows, with the link as their state. */
function storedRows(load: Load, satellite: Satellite): Timeline["stored"] {
  return storedVersions(load, satellite, columnOf("t", satellite.hashKey), [
    sql`${columnOf("t", START_DATE.name)} AS start_date`,
    sql`${columnOf("t", END_DATE.name)} AS end_date`,
  ]);
}

function storedPartners(load: Load, satellite: Satellite): Timeline["stored"] {
  const columns = timelineColumns(load, satellite);
  const key = columns.firstKey;
  const partner = sql`COALESCE(MAX(IFF(e.end_date = ${END_OF_TIME}, e.open_link, NULL)), ${load.hashing.unknown})`;
  return (filter) => sql`
    SELECT ${list([...columns.named([sql`e.${key}`], sql`e.applied`, partner, sql`MAX(e.sequence_no)`), sql`e.loaded`])}
    FROM (
      SELECT * FROM (
        ${storedRows(load, satellite)(filter)}
      )
      -- A row that only puts the dates of a closed link right says nothing of who the partner is.
      QUALIFY end_date = ${END_OF_TIME}
        OR loaded = MIN(loaded) OVER (PARTITION BY ${key}, applied)
        OR LAG(end_date) OVER (PARTITION BY ${key}, applied, open_link ORDER BY loaded) = ${END_OF_TIME}
    ) e
    GROUP BY e.${key}, e.applied, e.loaded`;
}

function storePeriods(
  load: Load,
  satellite: Satellite,
  { columns, decisions, stored }: Timeline,
  staged: StagedKeys,
  rows: SatelliteRows,
  lists?: PartnerLists,
): Sql {
  const gone = load.hashing.unknown;
  const key = columns.firstKey;
  const hasChanged = columns.keysIn(decisions, sql`decision = 'NEW'`);
  const byKey = sql`PARTITION BY ${key} ORDER BY applied`;
  const sequence = satellite.source.orderBy && sql`sequence_no`;
  const dates = [
    { ...START_DATE, sql: sql`r.start_date` },
    { ...END_DATE, sql: sql`r.end_date` },
  ];
  const drivingKey = lists ? sql`d.driving_key` : sql`r.${key}`;
  const ofLink = lists && sql` LEFT JOIN ${lists.drivingKeys(hasChanged)} d ON d.link = r.link`;
  const origin = decidedRecordSource(load, staged, drivingKey, sql`r.applied`);
  const roles = storedRoles(load, satellite, rows);
  const differing = satellite.layout?.period
    ? periodsToStore(load, satellite, rows, key)
    : sql`
      SELECT * FROM (SELECT * FROM wanted UNION ALL SELECT * FROM restated)
      EXCEPT
      SELECT * FROM in_force`;
  const insert = load.insert(
    [
      [satellite.hashKey, sql`r.link`],
      [satellite.hashdiff, load.hashing.hashdiff(dates)],
      ...dates.map(({ name, sql: value }) => [name, value] as const),
      [DRIVING_KEY, drivingKey],
      ...roles.values,
      ...sequenceAssignment(satellite.source.orderBy && sql`r.sequence_no`),
      ...load.audit(sql`r.applied`, origin.value),
    ],
    sql`
      FROM (
        WITH partners AS (
          SELECT * FROM (
            SELECT ${columns.all()}, loaded FROM (
              ${stored(hasChanged)}
            )
            UNION ALL
            SELECT ${columns.all()}, :load_timestamp FROM ${decisions} WHERE decision = 'NEW'
          )
          QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key}, applied ORDER BY loaded DESC) = 1
        ),
        periods AS (
          SELECT *, MAX(IFF(open_link IS DISTINCT FROM link_before, applied, NULL)) OVER (${byKey}) AS since
          FROM (SELECT *, LAG(open_link) OVER (${byKey}) AS link_before FROM partners)
        ),
        wanted AS (
          SELECT ${key}, open_link AS link, applied, since AS start_date, ${END_OF_TIME} AS end_date
          FROM periods WHERE open_link <> ${gone}
          UNION ALL
          SELECT ${key}, link_before, applied, LAG(since) OVER (${byKey}), applied
          FROM periods QUALIFY link_before <> ${gone} AND link_before <> open_link
        ),
        in_force AS (
          SELECT ${key}, open_link AS link, applied, start_date, end_date FROM (
            ${storedRows(load, satellite)(hasChanged)}
          )
          QUALIFY ROW_NUMBER() OVER (PARTITION BY open_link, applied ORDER BY loaded DESC) = 1
        ),
        -- A late row or a correction can leave a stored row with nothing to open or close. That row then repeats
        -- the link's last period, or shows an empty one if the link was never open.
        restated AS (
          SELECT f.${key}, f.link, f.applied, COALESCE(w.start_date, f.start_date), COALESCE(w.end_date, f.start_date)
          FROM in_force f
          ASOF JOIN wanted w MATCH_CONDITION (f.applied >= w.applied) ON f.link = w.link
          WHERE w.applied IS DISTINCT FROM f.applied
        )
        SELECT ${list([sql`c.*`, sequence && sql`p.${sequence}`])}
        FROM (
          ${differing}
        ) c
        ${sequence && sql`JOIN partners p ON p.${key} = c.${key} AND p.applied = c.applied`}
      ) r${ofLink}${origin.joins}
      ${roles.join}`,
  );
  return sql`
    -- Work out the periods of each changed driving key, and store the rows that differ from those in force.
    ${insert}`;
}
