// A status satellite: the state is `I` or `D`.
import { STATUS } from "../../layout";
import { columnOf, sql, text, type Sql } from "../../sql";
import type { Satellite } from "../../vault";
import type { Load } from "../../loaders/load";
import { presenceLoader } from "../../loaders/presence";
import { satelliteRows } from "../../loaders/satellite-rows";
import { storedVersions, versionRow } from "../../loaders/timeline/rows";

export function statusLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite);
  const stateOf = (status: string): Sql => load.hashing.hashdiff([{ ...STATUS, sql: text(status) }]);
  const gone = stateOf("D");
  const row = versionRow(load, satellite, [[STATUS.name, sql`IFF(v.state = ${gone}, 'D', 'I')`]]);
  return presenceLoader(load, satellite, {
    rows,
    version: { key: [rows.parentKey], state: stateOf("I") },
    gone,
    stored: storedVersions(load, satellite, columnOf("t", satellite.hashdiff)),
    store: ({ verdicts }) => sql`
      -- Store each change of status.
      ${load.insert(row, sql`FROM ${verdicts} v WHERE v.verdict = 'NEW'`)}`,
  });
}
