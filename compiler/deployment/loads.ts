// How far each loader has got, by the load log.
import { LOAD_LOG, WAS_REPLAY } from "../bookkeeping";
import { inUtilities } from "../names";
import { objectId, sql, type Sql } from "../sql";
import type { Place } from "./manifest";
import { question, type Question } from "./probes";

/** Backloads and replays read no source table, and do not count. Load times are texts that sort. */
export interface LastLoad {
  readonly table: string;
  readonly source: string;
  readonly succeededAt?: string;
  readonly failedAt?: string;
  /** The rows that the last load to succeed has read. */
  readonly staged?: number;
  /** Over all loads. */
  readonly quarantined?: number;
}

export const loadTimeText = (time: Sql): Sql => sql`TO_VARCHAR(${time}, 'YYYY-MM-DD HH24:MI:SS.FF3')`;

export function lastLoadsQuestion(place: Place): Question<LastLoad> {
  const time = loadTimeText(sql`"LOAD_TIMESTAMP"`);
  const isOwnInput = sql`NOT ${WAS_REPLAY}`;
  const succeededAt = sql`IFF("STATUS" = 'succeeded' AND ${isOwnInput}, ${time}, NULL)`;
  const fields = {
    table: sql`"TARGET"`,
    source: sql`"SOURCE"`,
    succeededAt: sql`MAX(${succeededAt})`,
    failedAt: sql`MAX(IFF("STATUS" = 'failed' AND ${isOwnInput}, ${time}, NULL))`,
    staged: sql`MAX_BY("STAGED", ${succeededAt})`,
    quarantined: sql`SUM("QUARANTINED")`,
  };
  const from = sql`${objectId(inUtilities(place, LOAD_LOG))} WHERE "SOURCE" IS NOT NULL GROUP BY "TARGET", "SOURCE"`;
  return question<LastLoad>("last-loads", [[fields, from]]);
}
