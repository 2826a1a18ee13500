// How long ago each source last brought rows. A source that has stopped starts no run, so a timer sends the alerts.
import { ALERTS, LOAD_LOG, WAS_REPLAY } from "../bookkeeping";
import { manifestTable, sourceEntry } from "../deployment/manifest";
import { filled } from "../fill";
import { inLargestUnit } from "../model/time";
import { FRESHNESS_TASK, STAGING_PREFIX, inUtilities } from "../names";
import type { GraphPlan } from "../plan";
import { send } from "../run/alerts";
import { and, immediate, lines, list, objectId, or, sql, text, unionAll, type Sql } from "../sql";
import type { Source, Vault } from "../vault";

const MOST_MINUTES_BETWEEN_LOOKS = 60;
const LEAST_MINUTES_BETWEEN_LOOKS = 5;
const LOOKS_PER_LIMIT = 4;

export const watchedSources = ({ sources }: Vault): Source[] => sources.filter(({ freshness }) => freshness);

/** Seconds as the model would write them. */
export const limitText = (seconds: number): string => inLargestUnit(`${seconds} seconds`);

/** Only for a vault that has something to watch and somebody to tell. */
export const hasFreshnessTimer = (vault: Vault): boolean =>
  vault.settings.alerts.length > 0 && watchedSources(vault).length > 0;

/** A source's loads in the log, under its old name too. */
const isOf = ({ name, renamedFrom }: Source): Sql =>
  sql`SOURCE IN (${list([text(name), renamedFrom !== undefined && text(renamedFrom)])})`;

/**
 * Holds for a row of the load log that brought rows. A stream shows only new ones. A view shows the old ones too, so
 * reading that counts only if it changed a table, and one that rows without a time do not change on every read.
 */
export function broughtRows(vault: Vault): Sql {
  const untimed = watchedSources(vault).filter(({ appliedAt }) => !appliedAt);
  const restless = vault.satellites.filter(({ source, kind }) => untimed.includes(source) && !kind.hasTimeline);
  const isNews = or([
    sql`NOT CONTAINS(COALESCE("INPUT", ''), ${text(`."${STAGING_PREFIX}`)})`,
    sql`QUARANTINED > 0`,
    and([
      sql`INSERTED > 0`,
      restless.length > 0 && sql`TARGET NOT IN (${list(restless.map(({ table }) => text(table)))})`,
    ]),
    and([sql`UPDATED > 0`, ...untimed.map((source) => sql`NOT (${isOf(source)})`)]),
  ]);
  return and([sql`STATUS = 'succeeded' AND STAGED > 0 AND NOT ${WAS_REPLAY}`, sql`(${isNews})`]);
}

/** A row for each watched source. One that has brought no rows yet is as old as its deployment. */
export function freshnessQuery(vault: Vault): Sql {
  const { settings } = vault;
  const limits = watchedSources(vault).map((source) => {
    const limit = (level: "warn" | "fail"): Sql => {
      const seconds = source.freshness?.[level];
      return sql`${seconds ?? sql`NULL::INTEGER`} AS ${level === "warn" ? sql`WARN_AFTER` : sql`FAIL_AFTER`}`;
    };
    return sql`
      SELECT ${text(source.name)} AS SOURCE, ${limit("warn")}, ${limit("fail")},
        (SELECT MAX(LOADED_AT) FROM deliveries WHERE ${isOf(source)}) AS LOADED_AT,
        (SELECT MIN("RECORDED_AT") FROM ${manifestTable(settings)} WHERE "ENTRY" = ${text(sourceEntry(source.name))}) AS DEPLOYED_AT`;
  });
  return sql`
    WITH deliveries AS (
      SELECT SOURCE, LOAD_TIMESTAMP AS LOADED_AT FROM ${objectId(inUtilities(settings, LOAD_LOG))}
      WHERE ${broughtRows(vault)}
      -- A table that joins its source later is first back-filled with old rows.
      QUALIFY LOAD_TIMESTAMP > MIN(LOAD_TIMESTAMP) OVER (PARTITION BY SOURCE, TARGET)
        OR LOAD_TIMESTAMP = MIN(LOAD_TIMESTAMP) OVER (PARTITION BY SOURCE)
    ), ages AS (
      SELECT *, DATEDIFF(SECOND, COALESCE(LOADED_AT, DEPLOYED_AT), SYSDATE()) AS AGE FROM (
        ${unionAll(limits)}
      )
    )
    SELECT *, CASE WHEN AGE > FAIL_AFTER THEN 'fail' WHEN AGE > WARN_AFTER THEN 'warn' ELSE 'fresh' END AS STATE
    FROM ages`;
}

/** It is serverless, since a warehouse would bill a minute for each look. */
export function planFreshnessTimer(vault: Vault): GraphPlan[] {
  if (!hasFreshnessTimer(vault)) return [];
  const { settings } = vault;
  const limits = watchedSources(vault).map(({ freshness }) => freshness?.warn ?? freshness?.fail ?? Infinity);
  const wanted = Math.floor(Math.min(...limits) / 60 / LOOKS_PER_LIMIT);
  const timer = {
    name: inUtilities(settings, FRESHNESS_TASK),
    owner: "vault",
    role: "timer",
    comment: "Sends an alert when a source has brought no rows for too long",
    after: [],
    compute: { kind: "serverless", size: "XSMALL" },
    timeoutMs: settings.timeoutMs,
    schedule: { minutes: Math.max(LEAST_MINUTES_BETWEEN_LOOKS, Math.min(MOST_MINUTES_BETWEEN_LOOKS, wanted)) },
    paused: settings.paused,
    suspendAfterFailures: 0,
    errorIntegration: settings.errorIntegration,
    body: immediate(filled(alertOnLateSources(vault))),
  } as const;
  return [{ root: FRESHNESS_TASK, tasks: [timer] }];
}

/** An alert's text names the last load, so each silence is told once for each limit. */
function alertOnLateSources(vault: Vault): Sql {
  const { settings } = vault;
  const sent = objectId(inUtilities(settings, ALERTS));
  const title = `The vault ${settings.name} in ${settings.database} is not fresh`;
  const limits = new Set(
    watchedSources(vault).flatMap(({ freshness }) => [freshness?.warn ?? [], freshness?.fail ?? []].flat()),
  );
  const inWords = [...limits].map((seconds) => sql`${seconds}, ${text(limitText(seconds))}`);
  return sql`
    DECLARE
      news ARRAY;
      message VARCHAR;
    BEGIN
      SELECT ARRAY_AGG(line), ${text(`${title}.\n\n`)} || LEFT(LISTAGG(line, '\n') WITHIN GROUP (ORDER BY line), 60000)
      INTO :news, :message
      FROM (
        SELECT 'FRESHNESS_' || UPPER(STATE) || ': ' || SOURCE || ' has brought no rows for more than '
          || DECODE(IFF(STATE = 'fail', FAIL_AFTER, WARN_AFTER), ${list(inWords)}) || ', '
          || COALESCE('since ' || TO_VARCHAR(LOADED_AT, 'YYYY-MM-DD HH24:MI:SS') || ' UTC.', 'since it was deployed.') AS line
        FROM (
          ${freshnessQuery(vault)}
        )
        WHERE STATE <> 'fresh'
        EXCEPT SELECT ERROR FROM ${sent} WHERE TASK = ${text(FRESHNESS_TASK)}
      );
      IF (ARRAY_SIZE(news) > 0) THEN
        ${lines(settings.alerts.map((alert) => send(alert, title)))}
        INSERT INTO ${sent} (TASK, ERROR, SENT_AT)
        SELECT ${text(FRESHNESS_TASK)}, value::VARCHAR, SYSDATE() FROM TABLE(FLATTEN(INPUT => :news));
      END IF;
    END;`;
}
