// The audit values of a row that a load would have written, and did not, or whose own are gone.

import { RUNS } from "../bookkeeping";
import type { Context } from "../context";
import { loadSteps } from "../graph/order";
import type { Versioned } from "../layout";
import { inUtilities } from "../names";
import { objectId, sql, text, type Sql } from "../sql";
import type { LoadedTable, Source, Vault } from "../vault";

export type Assignment = readonly [column: string, value: Sql];

export function runsByTime({ settings }: Context): Sql {
  return sql`(SELECT * FROM ${objectId(inUtilities(settings, RUNS))} WHERE RUN_ID = GRAPH_RUN_GROUP_ID)`;
}

export function tasksOf(vault: Vault, table: LoadedTable, source?: Source): string[] {
  return loadSteps(vault).flatMap((step) =>
    step.target === table && (!source || step.source === source) ? step.task : [],
  );
}

/** Over the row `run` of `runsByTime`. */
export function auditOfRun({ settings, vault }: Context, table: Versioned, applied: Sql, loaded: Sql): Assignment[] {
  const { audit, source } = table;
  const values = [
    [audit.tenant, text(settings.tenant)],
    [audit.task, text(tasksOf(vault, table)[0])],
    [audit.ticket, sql`run.TICKET`],
    [audit.user, sql`run.USER_ID`],
    [audit.recordSource, sql`COALESCE(run.RECORD_SOURCE, ${text(source.recordSource)})`],
    [audit.applied, applied],
    [audit.loaded, loaded],
  ] as const;
  return values.flatMap(([column, value]) => (column === undefined ? [] : [[column, value] as const]));
}
