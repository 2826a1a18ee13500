// How a loader fills its batch. This is all that differs between standard and Kappa mode.
import { BOOLEAN, VARCHAR } from "../../syntax/data-types";
import { WAKE_CALLS } from "../bookkeeping";
import { inUtilities, loaderStream, stagingView } from "../names";
import { objectId, sql, text, type Sql } from "../sql";
import { option, type LoaderParts } from "./frame";
import type { Load } from "./load";

export const IS_REPLAY = sql`(${option("input")} IS NOT NULL)`;

interface Reading extends Pick<LoaderParts, "fromRun" | "checkForRows" | "afterCommit" | "afterFailure"> {
  /** Fills the batch, and sets `staged`. */
  readonly read: Sql;
}

export function readView(load: Load): Reading {
  const view = objectId(stagingView(load.settings, load.source));
  const { origin } = load.source;
  return {
    fromRun: { input_name: [VARCHAR, sql`COALESCE(${option("input")}, ${text(String(view))})`] },
    // Snowflake knows a table's row count without a scan. A query, or a view of somebody else's, would run twice.
    checkForRows:
      origin.kind === "table" && origin.owned
        ? checkForRows(sql`is_wanted AND NOT is_replay`, sql`COUNT(*) = 0 INTO :is_idle FROM ${objectId(origin.table)}`)
        : undefined,
    read: sql`
      -- Read once. Every later step sees these very rows.
      ${load.fill(sql`IDENTIFIER(:input_name)`)};
      staged := SQLROWCOUNT;
      ${readEarlierRows(load, sql`NOT is_replay`, load.earlierRows.query())}`,
  };
}

export function readStream(load: Load): Reading {
  const view = objectId(stagingView(load.settings, load.source));
  const name = loaderStream(load.settings, load.source, load.step.target.table);
  const stream = objectId(name);
  const consumeTheRest = sql`
    ${load.fill(stream)}
    EXCEPT
    SELECT * FROM ${load.batch};`;
  // One that lands again may be part of a set or of an extract, so it is not simply left out.
  const showsEarlierRows = sql`is_new_stream OR (NOT is_replay AND EXISTS (SELECT 1 FROM ${stream} WHERE NOT (${load.earlierRows.isOfToday})))`;
  return {
    fromRun: {
      input_name: [VARCHAR, sql`COALESCE(${option("input")}, ${text(String(stream))})`],
      is_new_stream: [BOOLEAN, sql`NOT ${IS_REPLAY} AND ARRAY_CONTAINS(${text(name.name)}::VARIANT, r.NEW_STREAMS)`],
    },
    checkForRows: checkForRows(
      sql`is_wanted AND NOT (is_replay OR is_new_stream)`,
      sql`NOT SYSTEM$STREAM_HAS_DATA(${text(String(stream))}) INTO :is_idle`,
    ),
    read: sql`
      -- Read once. Every later step sees these very rows, and the commit moves the stream's offset.
      IF (is_new_stream) THEN
        -- A new stream shows only the rows that it was created with. The view has those that landed since.
        ${load.fill(view)};
        staged := SQLROWCOUNT;
        ${consumeTheRest}
      ELSE
        ${load.fill(sql`IDENTIFIER(:input_name)`)};
      END IF;
      staged := staged + SQLROWCOUNT;
      ${readEarlierRows(load, showsEarlierRows, load.earlierRows.query({ shownBy: stream, isWhole: sql`:is_new_stream` }))}`,
    afterCommit: sql`
      IF (is_new_stream) THEN
        -- Pass over what landed since the stream was created, if all of it has just been loaded.
        BEGIN TRANSACTION;
        ${consumeTheRest}
        IF (SQLROWCOUNT = 0) THEN
          COMMIT;
        ELSE
          ROLLBACK;
        END IF;
      END IF;`,
    afterFailure: sql`
      IF (is_new_stream) THEN
        -- Initial rows may not fire the root again.
        INSERT INTO ${objectId(inUtilities(load.settings, WAKE_CALLS))} SELECT ${text(load.step.task)}, SYSDATE();
      END IF;`,
  };
}

function readEarlierRows(load: Load, when: Sql, query: Sql | undefined): Sql | undefined {
  if (!query) return undefined;
  const rows = sql`
    (
      ${query}
    )`;
  return sql`
    IF (${when}) THEN
      -- Rows that arrived before an edit of the model keep the meaning that they had.
      ${load.copy(rows)};
      staged := staged + SQLROWCOUNT;
    END IF;`;
}

function checkForRows(when: Sql, selection: Sql): Sql {
  return sql`
    IF (${when}) THEN
      SELECT ${selection};
    END IF;`;
}
