// Snowflake refuses to change a graph whose root is started, and half a graph must never run. So a deployment
// closes a gate before its first change and opens it after its last. The gate is one row in the database.
import { inUtilities, ROOT_TASK } from "../names";
import { id, objectId, raw, sql, text, type Sql } from "../sql";
import { quoteName } from "../../syntax/quoting";
import { statements, unlessGone, when } from "./blocks";
import type { Place } from "./manifest";
import { MANAGED } from "../objects/seal";

export const GATE = "DV_GATE";

export interface Gate {
  readonly revision: number;
  /** `ready`: everything new is in place, and removed tasks may still be there. */
  readonly state: "closed" | "ready" | "open" | "destroyed";
}

/** The provider gives a statement 60 minutes. */
const LONGEST_WAIT_SECONDS = 55 * 60;
const POLL_SECONDS = 2;

export const gateTable = (place: Place): Sql => objectId(inUtilities(place, GATE));
const root = (place: Place): Sql => objectId(inUtilities(place, ROOT_TASK));

export const suspendRoot = (place: Place): Sql => sql`ALTER TASK IF EXISTS ${root(place)} SUSPEND`;

export function createGate(place: Place): Sql[] {
  return [
    sql`
      CREATE TABLE IF NOT EXISTS ${gateTable(place)} (
        "REVISION" NUMBER(38,0) NOT NULL,
        "STATE" VARCHAR NOT NULL,
        "PAUSED" BOOLEAN NOT NULL
      ) COMMENT = 'One row. The graph runs only while STATE is open, and a deployment closes it'`,
    sql`
      INSERT INTO ${gateTable(place)} ("REVISION", "STATE", "PAUSED")
      SELECT 0, 'closed', FALSE FROM (SELECT COUNT(*) AS "FOUND" FROM ${gateTable(place)}) WHERE "FOUND" = 0`,
  ];
}

/** Suspends the root and waits for a run in flight. The first graph's run lasts as long as those that it starts. */
export function stopGraph(place: Place, first: readonly Sql[] = [], onTimeout: readonly Sql[] = []): Sql {
  return sql`
    DECLARE
      waited NUMBER DEFAULT 0;
      running NUMBER DEFAULT 0;
      still_running EXCEPTION (-20101, 'A load is still running after 55 minutes. Deploy again when it has ended.');
    BEGIN
      ${statements([suspendRoot(place), ...first])}
      LOOP
        SELECT COUNT(*) INTO :running
        FROM TABLE(${id(place.database)}.INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS(ROOT_TASK_NAME => ${text(ROOT_TASK)}))
        WHERE DATABASE_NAME = ${text(place.database)} AND SCHEMA_NAME = ${text(place.schemas.utilities)}
          AND STATE = 'EXECUTING';
        IF (running = 0) THEN
          BREAK;
        END IF;
        IF (waited >= ${LONGEST_WAIT_SECONDS}) THEN
          ${statements([...onTimeout, sql`RAISE still_running`])}
        END IF;
        CALL SYSTEM$WAIT(${POLL_SECONDS});
        waited := waited + ${POLL_SECONDS};
      END LOOP;
    END`;
}

/**
 * A run can be in flight only if the gate was open. If it outlasts the wait nothing has changed yet,
 * so the gate opens again.
 */
export function closeGate(place: Place, revision: number): Sql {
  const close = sql`UPDATE ${gateTable(place)} SET "REVISION" = ${revision}, "STATE" = 'closed'`;
  return stopGraph(place, [close], reopen(place));
}

export function markReady(place: Place, paused: boolean): Sql {
  return sql`UPDATE ${gateTable(place)} SET "STATE" = 'ready', "PAUSED" = ${raw(paused ? "TRUE" : "FALSE")}`;
}

/** An older deployment's text runs this, so the wish to stay paused is read from the table. */
function reopen(place: Place): Sql[] {
  const resume = when(sql`EXISTS (SELECT 1 FROM ${gateTable(place)} WHERE NOT "PAUSED")`, [
    sql`ALTER TASK IF EXISTS ${root(place)} RESUME`,
  ]);
  return [sql`UPDATE ${gateTable(place)} SET "STATE" = 'open'`, ...(resume ? [resume] : [])];
}

/** Pulumi deletes a replaced gate after the removed tasks, so its revert finds the graph whole. */
export function openGate(place: Place): Sql {
  const deployed = sql`EXISTS (SELECT 1 FROM ${gateTable(place)} WHERE "STATE" IN ('ready', 'open'))`;
  return unlessGone([when(deployed, reopen(place)) ?? sql``]);
}

/** Opens the gate, unless removed tasks have yet to go. Then there is a replaced gate, whose revert does it. */
export function openGateIfWhole(place: Place, taskCount: number): Sql {
  return sql`
    DECLARE
      deployed NUMBER DEFAULT 0;
    BEGIN
      SHOW TASKS IN SCHEMA ${raw(quoteName(place.database, place.schemas.utilities))};
      SELECT COUNT(*) INTO :deployed FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE STARTSWITH("comment", ${text(MANAGED)});
      ${statements([when(sql`deployed <= ${taskCount}`, reopen(place))])}
    END`;
}

export function shutDown(place: Place): Sql {
  return unlessGone([stopGraph(place, [sql`UPDATE ${gateTable(place)} SET "STATE" = 'destroyed'`])]);
}

/** Suspending the root does not stop `EXECUTE TASK`, and the provider resumes a root that it has updated. */
export function behindGate(place: Place, rootBlock: string, seesClear?: Sql): Sql {
  const isOpen = sql`EXISTS (SELECT 1 FROM ${gateTable(place)} WHERE "STATE" = 'open')`;
  return sql`
    DECLARE
      gate_closed EXCEPTION (-20102, 'A deployment is under way or did not finish. Loads start again once dv up or pulumi up has succeeded.');
      ${seesClear && sql`is_masked EXCEPTION (-20109, 'A masking policy hides values from the role that owns the tasks, so a load would store the mask. Run dv doctor.');`}
    BEGIN
      IF (NOT ${isOpen}${seesClear && sql` OR NOT ${seesClear}`}) THEN
        ${statements([seesClear && when(isOpen, [sql`RAISE is_masked`])])}
        RAISE gate_closed;
      END IF;
      ${raw(rootBlock)};
    END`;
}
