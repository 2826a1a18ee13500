// The finalizer runs after everything else, failed or not. It does for all the loaders what would wake a warehouse for each.
import { LOAD_LOG, RECONCILIATION, RUNS, WAS_REPLAY } from "../bookkeeping";
import type { Context } from "../context";
import { filled } from "../fill";
import { GRAPH_RUN_ID, STAMP_COLUMNS } from "../loaders/frame";
import { stateDigest } from "../loaders/settled";
import { inUtilities } from "../names";
import type { LoadStep } from "../plan";
import { landingErasure } from "../privacy/in-run";
import { broughtRows, watchedSources } from "../quality/freshness";
import type { Settings } from "../settings";
import { hasSchedule, NOT_DUE } from "../snapshots/timers";
import { id, immediate, join, lines, list, objectId, paragraphs, sql, text, type Part, type Sql } from "../sql";
import type { Vault } from "../vault";
import { sendAlerts } from "./alerts";
import { option } from "./root";

/** `own` are the loaders of its graph. Only the finalizer that ends the run is given `all`. */
export function finalizerBody(context: Context, own: readonly LoadStep[], all?: readonly LoadStep[]): string {
  const { settings } = context;
  const alerts = all !== undefined && settings.alerts.length > 0;
  const settling = all && noteSettled(context, all);
  const block = sql`
    DECLARE
      run_id VARCHAR DEFAULT ${GRAPH_RUN_ID};
      root_id VARCHAR DEFAULT SYSTEM$TASK_RUNTIME_INFO('CURRENT_ROOT_TASK_UUID');
      ${alerts && sql`message VARCHAR;`}
      ${settling && sql`load_timestamp TIMESTAMP_NTZ; succeeded ARRAY; settled ARRAY DEFAULT ARRAY_CONSTRUCT();`}
    BEGIN
      ${paragraphs([own.length > 0 && logIdle(settings, own), alerts && sendAlerts(settings), settling, all && landingErasure(context, all), all && forget(context.vault)])}
      RETURN 'Done';
    END;`;
  return immediate(filled(block));
}

function logIdle(settings: Settings, steps: readonly LoadStep[]): Sql {
  const table = (name: string): Sql => objectId(inUtilities(settings, name));
  const loaders = steps.map(
    ({ task, target, source }) => sql`(${join([task, target.table, source?.name, source?.group].map(text), ", ")})`,
  );
  const isLeftOut = sql`
    l.source IS NOT NULL AND (${option("group")} <> COALESCE(l.source_group, '') OR ${option("source")} <> l.source
      OR NOT CONTAINS(${option("tables")}, TO_JSON(l.target::VARIANT)))`;
  const inUtc = (time: Sql): Sql => sql`CONVERT_TIMEZONE('UTC', ${time})::TIMESTAMP_NTZ`;
  return sql`
    -- A loader that ended well and wrote no row to the log was left out, or had nothing to do.
    INSERT INTO ${table(LOAD_LOG)} (${STAMP_COLUMNS},
      STATUS, STAGED, INSERTED, UPDATED, QUARANTINED, STARTED_AT, FINISHED_AT)
    SELECT r.RUN_ID, r.LOAD_TIMESTAMP, l.task, l.target, l.source,
      IFF(${isLeftOut}${steps.some(({ target }) => hasSchedule(target)) && sql` OR h.RETURN_VALUE = ${NOT_DUE}`}, 'skipped', 'succeeded'),
      0, 0, 0, 0, ${inUtc(sql`h.QUERY_START_TIME`)}, ${inUtc(sql`h.COMPLETED_TIME`)}
    FROM TABLE(${id(settings.database)}.INFORMATION_SCHEMA.TASK_HISTORY(ROOT_TASK_ID => :root_id, RESULT_LIMIT => ${Math.min(10_000, 4 * steps.length + 1000)})) h
    JOIN ${table(RUNS)} r ON r.GRAPH_RUN_GROUP_ID = h.GRAPH_RUN_GROUP_ID
    JOIN (VALUES
      ${join(loaders, ",\n")}
    ) l (task, target, source, source_group) ON l.task = h.NAME
    LEFT JOIN ${table(LOAD_LOG)} logged
      ON logged.LOAD_TIMESTAMP = r.LOAD_TIMESTAMP AND logged.TASK = l.task AND logged.STATUS <> 'failed'
    WHERE h.GRAPH_RUN_GROUP_ID = :run_id AND h.STATE = 'SUCCEEDED' AND logged.TASK IS NULL;`;
}

/** The root has to hand them down, and a task's return value holds 10 kB in all. */
const MOST_SETTLED = 100;

function noteSettled(context: Context, steps: readonly LoadStep[]): Sql | undefined {
  const table = (name: string): Sql => objectId(inUtilities(context.settings, name));
  const notes = steps.flatMap((step) => {
    const state = stateDigest(context, step);
    if (!state) return [];
    return sql`
      IF (ARRAY_CONTAINS(${text(step.task)}::VARIANT, succeeded)) THEN
        settled := ARRAY_APPEND(settled, ${state}::VARIANT);
      END IF;`;
  });
  if (notes.length === 0) return undefined;
  return sql`
    -- Note the state of each table without a stream that is now up to date. While that lasts, its loader is idle.
    SELECT MAX(LOAD_TIMESTAMP), ARRAY_AGG(TASK) INTO :load_timestamp, :succeeded
    FROM ${table(LOAD_LOG)} WHERE RUN_ID = :run_id AND STATUS = 'succeeded' AND NOT ${WAS_REPLAY};
    ${lines(notes.slice(0, MOST_SETTLED))}
    UPDATE ${table(RUNS)} SET SETTLED = :settled WHERE GRAPH_RUN_GROUP_ID = :run_id;`;
}

/** Deployments and `dv status` go by each loader's last attempts, so those stay however old they are. */
function forget(vault: Vault): Part {
  const { settings } = vault;
  if (settings.keepLogs === undefined) return false;
  const [log, runs, checks] = [LOAD_LOG, RUNS, RECONCILIATION].map((name) => objectId(inUtilities(settings, name)));
  const isOld = sql`LOAD_TIMESTAMP < DATEADD(SECOND, ${-settings.keepLogs}, SYSDATE())`;
  const sorts = [sql`TASK`, sql`SOURCE`, sql`STATUS`, sql`STAGED > 0`, sql`QUARANTINED > 0`];
  const isWatched = watchedSources(vault).length > 0;
  if (isWatched) sorts.push(sql`(${broughtRows(vault)})`);
  const ofSort = sql`OVER (PARTITION BY ${list([...sorts, WAS_REPLAY])})`;
  // Freshness tells a back-fill by its being a table's first load.
  const isNotFirst = isWatched && sql` AND LOAD_TIMESTAMP > MIN(LOAD_TIMESTAMP) ${ofSort}`;
  return sql`
    -- Forget old runs, but for the last of each sort that a loader had.
    DELETE FROM ${log} old USING (
      SELECT TASK, LOAD_TIMESTAMP, STATUS FROM ${log}
      QUALIFY LOAD_TIMESTAMP < MAX(LOAD_TIMESTAMP) ${ofSort}${isNotFirst}
    ) outdated
    WHERE old.${isOld} AND old.TASK = outdated.TASK AND old.LOAD_TIMESTAMP = outdated.LOAD_TIMESTAMP
      AND old.STATUS = outdated.STATUS;
    DELETE FROM ${checks} WHERE ${isOld};
    DELETE FROM ${runs} WHERE ${isOld} AND RUN_ID NOT IN (SELECT RUN_ID FROM ${log} WHERE RUN_ID IS NOT NULL);`;
}
