// One alert for each distinct error, until its task has succeeded again.
import { ALERTS, LOAD_LOG, RUNS } from "../bookkeeping";
import { ROOT_TASK, inUtilities } from "../names";
import type { Alert, Settings } from "../settings";
import { id, lines, objectId, sql, text, unionAll, type Sql } from "../sql";

/** A step of the finalizer. It needs the variables `run_id` and `message`. */
export function sendAlerts(settings: Settings): Sql {
  const table = (name: string): Sql => objectId(inUtilities(settings, name));
  const errors = table("NEW_ERRORS");
  const title = `The vault ${settings.name} in ${settings.database} failed to load`;
  return sql`
    -- Alert on this run's errors, but not on one that was sent since its task last succeeded.
    CREATE OR REPLACE TEMPORARY TABLE ${errors} (TASK VARCHAR, ERROR VARCHAR);
    INSERT INTO ${errors}
    ${unionAll([loggedErrors(settings), unloggedErrors(settings), suspension(settings)])}
    EXCEPT
    SELECT a.TASK, a.ERROR
    FROM ${table(ALERTS)} a
    LEFT JOIN ${table(LOAD_LOG)} l ON l.TASK = a.TASK AND l.STATUS = 'succeeded' AND l.FINISHED_AT > a.SENT_AT
    WHERE l.TASK IS NULL;

    IF (SQLROWCOUNT > 0) THEN
      SELECT ${text(`${title}.\n\n`)} || LEFT(LISTAGG(LEFT(ERROR, 2000), '\n\n') WITHIN GROUP (ORDER BY TASK), 60000)
      INTO :message FROM ${errors};
      ${lines(settings.alerts.map((alert) => send(alert, title)))}
      INSERT INTO ${table(ALERTS)} (TASK, ERROR, SENT_AT) SELECT TASK, ERROR, SYSDATE() FROM ${errors};
    END IF;`;
}

function loggedErrors(settings: Settings): Sql {
  return sql`
    SELECT TASK, ERROR FROM ${objectId(inUtilities(settings, LOAD_LOG))}
    WHERE RUN_ID = :run_id
    QUALIFY ROW_NUMBER() OVER (PARTITION BY TASK ORDER BY FINISHED_AT DESC) = 1 AND STATUS = 'failed'`;
}

function unloggedErrors(settings: Settings): Sql {
  return sql`
    -- A task that timed out or never started could not write to the log.
    SELECT h.NAME, h.NAME || ' failed: ' || COALESCE(h.ERROR_MESSAGE, h.STATE)
    FROM TABLE(${id(settings.database)}.INFORMATION_SCHEMA.TASK_HISTORY(ERROR_ONLY => TRUE, RESULT_LIMIT => 10000)) h
    WHERE h.GRAPH_RUN_GROUP_ID = :run_id
      AND h.NAME NOT IN (SELECT TASK FROM ${objectId(inUtilities(settings, LOAD_LOG))} WHERE RUN_ID = :run_id)`;
}

function suspension(settings: Settings): Sql | undefined {
  const limit = settings.suspendAfterFailures;
  if (limit === 0) return undefined;
  const failedRuns = sql`SELECT RUN_ID FROM ${objectId(inUtilities(settings, LOAD_LOG))} WHERE STATUS = 'failed' AND RUN_ID IS NOT NULL`;
  const runs = objectId(inUtilities(settings, RUNS));
  const advice = ` runs in a row have failed, so Snowflake suspends ${ROOT_TASK} and loading has stopped. Mend the cause, then deploy again to resume it.`;
  return sql`
    SELECT ${text(ROOT_TASK)}, COUNT(DISTINCT RUN_ID) || ${text(advice)}
    FROM ${runs}
    WHERE LOAD_TIMESTAMP > (
      SELECT COALESCE(MAX(LOAD_TIMESTAMP), '1900-01-01') FROM ${runs} WHERE RUN_ID NOT IN (${failedRuns}))
    HAVING COUNT(DISTINCT RUN_ID) > 0 AND MOD(COUNT(DISTINCT RUN_ID), ${limit}) = 0`;
}

export function send(alert: Alert, title: string): Sql {
  if (alert.kind === "email") {
    return sql`CALL SYSTEM$SEND_EMAIL(${text(alert.integration)}, ${text(alert.to.join(", "))}, ${text(title)}, :message);`;
  }
  return sql`
    -- Snowflake pastes the text into the webhook's JSON unescaped, and would put its secret in place of this word.
    CALL SYSTEM$SEND_SNOWFLAKE_NOTIFICATION(
      TO_JSON(OBJECT_CONSTRUCT('text/plain', REPLACE(
        TRANSLATE(REGEXP_REPLACE(:message, '[[:cntrl:]]+', ' '), '"\\', '''/'),
        'SNOWFLAKE_WEBHOOK_SECRET', 'REDACTED'))),
      ${text(JSON.stringify({ [alert.integration]: {} }))});`;
}
