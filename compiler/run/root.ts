// The root opens a run: it fixes the one load time and the options that all loaders then read.
import { quoteName } from "../../syntax/quoting";
import { LOAD_LOG, OPTION_COLUMNS, RUNS, WAKE_CALLS, WAKE_STREAM } from "../bookkeeping";
import { chunks } from "../deployment/blocks";
import { BEGINNING_OF_TIME } from "../layout";
import { GRAPH_RUN_ID, option } from "../loaders/frame";
import { ROOT_TASK, inUtilities } from "../names";
import type { LoadStep, StreamPlan } from "../plan";
import type { Settings } from "../settings";
import { id, immediate, lines, list, objectId, raw, sql, text, unionAll, type Sql } from "../sql";

const RUN_FACTS = list(["LOAD_TIMESTAMP", "NEW_STREAMS", "OPTIONS", ...Object.values(OPTION_COLUMNS)].map(raw));

export function rootBody(settings: Settings, hasStreams: boolean): string {
  const table = (name: string): Sql => objectId(inUtilities(settings, name));
  const options = Object.keys(OPTION_COLUMNS).map((name) => sql`NULLIF(config:${id(name)}::VARCHAR, '')`);
  return immediate(sql`
    -- Opens a run.
    DECLARE
      new_streams VARCHAR;
    BEGIN
      ${hasStreams && findNewStreams(settings)}
      BEGIN TRANSACTION;
      -- The load time is now, or a millisecond after the last run's if that is later.
      INSERT INTO ${table(RUNS)} (RUN_ID, GRAPH_RUN_GROUP_ID, ${RUN_FACTS})
      SELECT ${GRAPH_RUN_ID},
        ${GRAPH_RUN_ID},
        GREATEST(DATE_TRUNC('MILLISECOND', SYSDATE()), DATEADD('MILLISECOND', 1, last_load)),
        ${list([sql`PARSE_JSON(:new_streams)::ARRAY`, sql`config`, ...options])}
      FROM (SELECT COALESCE(MAX(LOAD_TIMESTAMP), ${BEGINNING_OF_TIME}) AS last_load FROM ${table(RUNS)})
      CROSS JOIN (SELECT PARSE_JSON(SYSTEM$GET_TASK_GRAPH_CONFIG()) AS config)
      WHERE NOT EXISTS (SELECT 1 FROM ${table(RUNS)} WHERE GRAPH_RUN_GROUP_ID = ${GRAPH_RUN_ID});

      INSERT INTO ${table(LOAD_LOG)} (RUN_ID, LOAD_TIMESTAMP, TASK, STATUS, STAGED, INSERTED, UPDATED, QUARANTINED,
        STARTED_AT, FINISHED_AT)
      SELECT RUN_ID, LOAD_TIMESTAMP, ${text(ROOT_TASK)}, 'succeeded', 0, 0, 0, 0, LOAD_TIMESTAMP, GREATEST(LOAD_TIMESTAMP, SYSDATE())
      FROM ${table(RUNS)} WHERE GRAPH_RUN_GROUP_ID = ${GRAPH_RUN_ID};
      ${hasStreams && answerWakeCalls(settings)}
      COMMIT;
    END;`);
}

/** The root of a further graph joins the run that started it, which is the newest since runs never overlap. */
export function subRootBody(settings: Settings): string {
  const runs = objectId(inUtilities(settings, RUNS));
  return String(sql`
    INSERT INTO ${runs} (RUN_ID, GRAPH_RUN_GROUP_ID, ${RUN_FACTS})
    SELECT RUN_ID, ${GRAPH_RUN_ID}, ${RUN_FACTS}
    FROM ${runs}
    WHERE RUN_ID = GRAPH_RUN_GROUP_ID
    QUALIFY ROW_NUMBER() OVER (ORDER BY LOAD_TIMESTAMP DESC) = 1`);
}

function findNewStreams(settings: Settings): Sql {
  const schema = quoteName(settings.database, settings.schemas.staging);
  return sql`
    -- A stream is new until a load has read it. Its loader must then read more than its initial rows.
    SHOW STREAMS IN SCHEMA ${raw(schema)};
    SELECT TO_JSON(ARRAY_AGG(s."name")) INTO :new_streams
    FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) s
    LEFT JOIN (
      SELECT LOAD_TIMESTAMP, NEW_STREAMS FROM ${objectId(inUtilities(settings, RUNS))} ORDER BY LOAD_TIMESTAMP DESC LIMIT 1
    ) last_run ON TRUE
    LEFT JOIN ${objectId(inUtilities(settings, LOAD_LOG))} done
      ON done.LOAD_TIMESTAMP = last_run.LOAD_TIMESTAMP AND done.STATUS = 'succeeded'
        AND done.INPUT = ${text(`${schema}."`)} || REPLACE(s."name", '"', '""') || '"'
    WHERE COALESCE(last_run.LOAD_TIMESTAMP <= CONVERT_TIMEZONE('UTC', s."created_on")::TIMESTAMP_NTZ, TRUE)
      OR (ARRAY_CONTAINS(s."name"::VARIANT, last_run.NEW_STREAMS) AND done.INPUT IS NULL);
    `;
}

function answerWakeCalls(settings: Settings): Sql {
  const table = (name: string): Sql => objectId(inUtilities(settings, name));
  return sql`
    -- Only DML moves a stream's offset. This writes no row, and stops the wake calls from firing the root again.
    INSERT INTO ${table(RUNS)} (RUN_ID) SELECT REASON FROM ${table(WAKE_STREAM)} WHERE FALSE;
    IF (EXISTS (
      SELECT 1 FROM ${table(RUNS)} r
      WHERE r.GRAPH_RUN_GROUP_ID = ${GRAPH_RUN_ID}
        AND ARRAY_SIZE(r.NEW_STREAMS) > 0 AND COALESCE(${option("group")}, ${option("source")}) IS NOT NULL
    )) THEN
      -- This run may leave a new stream unread, whose initial rows may not fire the root.
      INSERT INTO ${table(WAKE_CALLS)} SELECT ${text(ROOT_TASK)}, SYSDATE();
    END IF;`;
}

const STREAMS_PER_LOOK = 10;

/**
 * Fires the root after a deployment, if any stream has rows. A PIT, a bridge or a derived source has no stream to show
 * that it is new or rebuilt, so with one of those it is enough that the vault has ever run.
 */
export function wakeStatement(settings: Settings, steps: readonly LoadStep[], streams: readonly StreamPlan[]): string {
  const signs = [
    ...(steps.some(({ source }) => !source?.streamed) ? [inUtilities(settings, RUNS)] : []),
    ...streams.filter(({ source }) => source).map(({ name }) => name),
  ];
  const looks = chunks(signs.map(objectId), STREAMS_PER_LOOK).map(
    (some) => sql`
      IF (NOT has_rows) THEN
        SELECT COUNT(*) > 0 INTO :has_rows FROM (
          ${unionAll(some.map((stream) => sql`(SELECT 1 FROM ${stream} LIMIT 1)`))}
        );
      END IF;`,
  );
  return immediate(sql`
    DECLARE
      has_rows BOOLEAN DEFAULT FALSE;
    BEGIN
      ${lines(looks)}
      IF (has_rows) THEN
        INSERT INTO ${objectId(inUtilities(settings, WAKE_CALLS))} SELECT 'deployment', SYSDATE();
      END IF;
    END;`);
}
