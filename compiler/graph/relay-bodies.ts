// What the tasks do that only pass the order on.
import { LOAD_LOG, RUNS } from "../bookkeeping";
import { GRAPH_RUN_ID } from "../loaders/frame";
import { inUtilities } from "../names";
import type { Settings } from "../settings";
import { immediate, lines, list, objectId, sql, text, type Sql } from "../sql";

export const PASS_ON = "SELECT 1";

/** Fails, and so stops what comes after it, unless some loaders of earlier graphs have succeeded in this run. */
export function awaitLoaders(settings: Settings, loaders: readonly string[]): string {
  const named = loaders.slice(0, 3).join(", ").replaceAll('"', "") + (loaders.length > 3 ? " and others" : "");
  const message = `BLOCKED: the tasks after this one need ${named}, of which one did not succeed in this run.`;
  return immediate(sql`
    DECLARE
      finished INTEGER;
      blocked EXCEPTION (-20002, ${text(message)});
    BEGIN
      SELECT COUNT(DISTINCT l.TASK) INTO :finished
      FROM ${objectId(inUtilities(settings, LOAD_LOG))} l
      JOIN ${objectId(inUtilities(settings, RUNS))} r ON r.RUN_ID = l.RUN_ID
      WHERE r.GRAPH_RUN_GROUP_ID = ${GRAPH_RUN_ID}
        AND l.STATUS <> 'failed'
        AND l.TASK IN (${list(loaders.map(text))});
      IF (finished < ${loaders.length}) THEN
        RAISE blocked;
      END IF;
    END;`);
}

/** Runs each graph to its end. A failure in one must not keep the next from loading what does not depend on it. */
export function runGraphs(settings: Settings, roots: readonly string[]): string {
  const run = (root: string): Sql => sql`
    BEGIN
      EXECUTE TASK ${objectId(inUtilities(settings, root))} AWAIT;
    EXCEPTION
      WHEN OTHER THEN
        failures := failures + 1;
    END;`;
  return immediate(sql`
    DECLARE
      failures INTEGER DEFAULT 0;
      failed EXCEPTION (-20002, ${text(`A task failed in one of the graphs. ${LOAD_LOG} and the task history have its error.`)});
    BEGIN
      ${lines(roots.map(run))}
      IF (failures > 0) THEN
        RAISE failed;
      END IF;
    END;`);
}
