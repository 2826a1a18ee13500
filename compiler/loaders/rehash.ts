// Once attributes have come or gone, stored hashdiffs cannot be compared with staged ones. Stored values can.
import { TIMESTAMP_NTZ } from "../../syntax/data-types";
import type { Versioned } from "../layout";
import { and, columnOf, raw, sql, where, type Sql } from "../sql";
import type { Load } from "./load";
import type { Payload } from "./payload";
import { storedVersions, timelineColumns } from "./timeline/rows";
import type { StagedVersion, Timeline } from "./timeline/timeline";

export interface Rehashed {
  readonly step: Sql;
  /** The staged keys' stored rows. `hashdiff` is the one that each would get today, and `stored_hashdiff` the one it has. */
  readonly table: Sql;
  readonly before: Timeline["stored"];
  /** The rows that this load has written, in the same shape. */
  readonly written: Timeline["stored"];
}

export function rehash(load: Load, target: Versioned, payload: Payload, { key, usable }: StagedVersion): Rehashed {
  const columns = timelineColumns(load, target);
  const table = load.scratch("REHASHED", [
    ...columns.definitions,
    { name: "LOADED", type: TIMESTAMP_NTZ },
    { name: "STORED_HASHDIFF", type: load.hashing.type },
    ...payload.traitColumns,
  ]);
  const hashdiff = columnOf("t", target.hashdiff);
  const named = sql`${hashdiff} AS stored_hashdiff`;
  const stored = storedVersions(load, target, payload.recomputed, [named, ...payload.storedTraits]);
  const own = storedVersions(load, target, hashdiff, [named, ...payload.traits.map((name) => raw(`NULL AS ${name}`))]);
  return {
    table,
    step: sql`
      -- Hash the staged keys' stored rows again, on the attributes in force.
      INSERT INTO ${table}
      ${stored((first) => sql`${first} IN (SELECT ${key[0]} FROM ${load.batch} b ${where(usable)})`)};`,
    before: (filter) => sql`SELECT * FROM ${table} ${where(filter?.(columns.firstKey))}`,
    written: (filter) => own((first) => and([load.isOwnRow("t"), filter?.(first)])),
  };
}
