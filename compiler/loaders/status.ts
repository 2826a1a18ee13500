// A status satellite: the state is `I` or `D`.
import { STATUS } from "../layout";
import { and, columnOf, sql, text, type Sql } from "../sql";
import type { Satellite } from "../vault";
import type { Load } from "./load";
import { limitDeletes, observePresence, type Presence } from "./presence";
import { isLive, satelliteRows } from "./satellite-rows";
import { recordSightings, withSightings } from "./sightings";
import { decide, ifChanged } from "./timeline/decide";
import { reconcile } from "./timeline/reconcile";
import { verdictsTable } from "./timeline/timeline";
import { observedVersions, storedVersions, timelineColumns, versionIdentity, versionRow } from "./timeline/rows";

export function statusLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite);
  const columns = timelineColumns(load, satellite);
  const stateOf = (status: string): Sql => load.hashing.hashdiff([{ ...STATUS, sql: text(status) }]);
  const gone = stateOf("D");
  const observations = load.scratch("OBSERVED", columns.definitions);
  const timeline = withSightings(load, satellite, {
    columns,
    verdicts: verdictsTable(load, columns),
    observed: sql`SELECT * FROM ${observations}`,
    stored: storedVersions(load, satellite, columnOf("t", satellite.hashdiff)),
  });

  const key = [rows.parentKey];
  const { deleted } = load.staging;
  const presence: Presence = {
    satellite,
    timeline,
    observations,
    gone,
    wellFormed: rows.wellFormed,
    present: { key, state: stateOf("I"), usable: and([rows.usable, isLive(load)]) },
    deletes:
      deleted &&
      observedVersions(load, satellite, { key, state: gone, usable: and([rows.usable, load.staged(deleted)]) }),
  };
  const store = load.insert(
    versionRow(load, satellite, [[STATUS.name, sql`IFF(v.state = ${gone}, 'D', 'I')`]]),
    sql`FROM ${timeline.verdicts} v WHERE v.verdict = 'NEW'`,
  );
  return load.body([
    rows.screen,
    observePresence(load, presence),
    decide(load, timeline),
    ifChanged([
      sql`
        -- Store each change of status.
        ${store}`,
      limitDeletes(load, presence),
      reconcile(load, timeline, { identity: versionIdentity(satellite), orphans: rows.orphans }),
    ]),
    recordSightings(load, satellite, timeline),
  ]);
}
