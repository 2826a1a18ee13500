/** What the graph, its deployment and `dv run` assume of tasks. */
import { block, type Probe, type Step, until } from "./probe";

const GRAPHS = "user-guide/tasks-graphs";
const EXECUTE = "sql-reference/sql/execute-task";

const LOG = "CREATE TABLE LOG (ENTRY VARCHAR)";
const RUN = "EXECUTE TASK ROOT AWAIT";
const FAILED_RUN: Step = [RUN, /./];
const GROUP = "SYSTEM$TASK_RUNTIME_INFO('CURRENT_TASK_GRAPH_RUN_GROUP_ID')";
const HANDED_DOWN = "SYSTEM$GET_PREDECESSOR_RETURN_VALUE('ROOT')";
const HISTORY = `(SELECT * FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(RESULT_LIMIT => 10000))
  WHERE DATABASE_NAME = CURRENT_DATABASE() AND SCHEMA_NAME = CURRENT_SCHEMA())`;
const QUERIES = `(SELECT * FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 10000))
  WHERE DATABASE_NAME = CURRENT_DATABASE() AND SCHEMA_NAME = CURRENT_SCHEMA())`;

const log = (expression: string): string => `INSERT INTO LOG SELECT ${expression}`;
const logged = (expected: string): Step => ["SELECT ENTRY FROM LOG ORDER BY ENTRY", expected];

/** By default a task logs its name. A child is resumed. */
function task(name: string, clauses = "", body = log(`'${name}'`)): Step[] {
  const create = `CREATE TASK ${name} WAREHOUSE = {warehouse} ${clauses} AS ${body}`;
  return /AFTER |FINALIZE/.test(clauses) ? [create, `ALTER TASK ${name} RESUME`] : [create];
}

export const TASK_PROBES: readonly Probe[] = [
  {
    rule: "A graph cannot be changed while its root is started",
    source: "sql-reference/sql/alter-task",
    steps: [
      ...task("ROOT", "SCHEDULE = '11520 MINUTE'"),
      ...task("A", "AFTER ROOT"),
      "ALTER TASK ROOT RESUME",
      ["DROP TASK A", /^091421/],
      "ALTER TASK ROOT SUSPEND",
      [`SHOW TASKS ->> SELECT "name", "state" FROM $1 ORDER BY 1`, "A|started;ROOT|suspended"],
      "DROP TASK A",
    ],
  },
  {
    rule: "A failed task stops what follows it, and neither other branches nor the finalizer",
    source: GRAPHS,
    steps: [
      LOG,
      ...task("ROOT"),
      ...task("BAD", "AFTER ROOT", "SELECT 1 / 0"),
      ...task("GOOD", "AFTER ROOT"),
      ...task("JOINED", "AFTER BAD, GOOD"),
      ...task("LAST", "FINALIZE = ROOT"),
      FAILED_RUN,
      logged("GOOD;LAST;ROOT"),
    ],
  },
  {
    rule: "A finalizer finds its run's failures in the task history",
    steps: [
      LOG,
      ...task("ROOT", "", "SELECT 1 / 0"),
      ...task(
        "LAST",
        "FINALIZE = ROOT",
        log(`NAME FROM ${HISTORY} WHERE STATE = 'FAILED' AND GRAPH_RUN_GROUP_ID = ${GROUP}`),
      ),
      FAILED_RUN,
      logged("ROOT"),
    ],
  },
  {
    rule: "All tasks of a run share its group id, and a retry goes on from the failed ones under the same id",
    source: EXECUTE,
    steps: [
      LOG,
      "CREATE TABLE MENDED (K INT)",
      ...task("ROOT", "", log(GROUP)),
      ...task("A", "AFTER ROOT", block(`BEGIN SELECT 1 / COUNT(*) FROM MENDED; ${log(GROUP)}; END`)),
      FAILED_RUN,
      "INSERT INTO MENDED VALUES (1)",
      "EXECUTE TASK ROOT RETRY LAST",
      until(`SELECT 1 FROM ${HISTORY} WHERE NAME = 'A' AND ATTEMPT_NUMBER = 2 AND COMPLETED_TIME IS NOT NULL`),
      [
        `SELECT COUNT(*), COUNT(DISTINCT ENTRY) FROM LOG WHERE ENTRY IN (SELECT GRAPH_RUN_GROUP_ID FROM ${HISTORY})`,
        "2|1",
      ],
    ],
  },
  {
    rule: "A grandchild reads the return value of a suspended root, and again after a retry",
    steps: [
      LOG,
      "CREATE TABLE MENDED (K INT)",
      ...task("ROOT", "", "CALL SYSTEM$SET_RETURN_VALUE('handed down')"),
      ...task("A", "AFTER ROOT", "SELECT 1"),
      ...task("B", "AFTER A", block(`BEGIN ${log(HANDED_DOWN)}; SELECT 1 / COUNT(*) FROM MENDED; END`)),
      FAILED_RUN,
      logged("handed down"),
      "INSERT INTO MENDED VALUES (1)",
      "EXECUTE TASK ROOT RETRY LAST",
      until(`SELECT 1 FROM ${HISTORY} WHERE NAME = 'B' AND ATTEMPT_NUMBER = 2 AND COMPLETED_TIME IS NOT NULL`),
      logged("handed down;handed down"),
    ],
  },
  {
    rule: "A finalizer finds its run's finished tasks in the task history, with their times and return values",
    steps: [
      LOG,
      ...task("ROOT", "", "SELECT 1"),
      ...task("A", "AFTER ROOT", block("BEGIN CALL SYSTEM$SET_RETURN_VALUE('said'); RETURN 'early'; END")),
      ...task(
        "LAST",
        "FINALIZE = ROOT",
        log(`NAME || ' ' || RETURN_VALUE FROM ${HISTORY}
          WHERE NAME = 'A' AND STATE = 'SUCCEEDED' AND COMPLETED_TIME >= QUERY_START_TIME AND GRAPH_RUN_GROUP_ID = ${GROUP}`),
      ),
      RUN,
      logged("A said"),
    ],
  },
  {
    rule: "USING CONFIG is merged over the root's CONFIG for one run, and shows in its history",
    source: EXECUTE,
    steps: [
      LOG,
      ...task("ROOT", `CONFIG = '{"a": "1", "b": "2"}'`, log("TO_JSON(PARSE_JSON(SYSTEM$GET_TASK_GRAPH_CONFIG()))")),
      `EXECUTE TASK ROOT USING CONFIG = '{"b": "3"}' AWAIT`,
      RUN,
      logged('{"a":"1","b":"2"};{"a":"1","b":"3"}'),
      [`SELECT PARSE_JSON(CONFIG):b::VARCHAR FROM ${HISTORY} ORDER BY 1`, "2;3"],
    ],
  },
  {
    rule: "A task's block has one session, with its own temporary tables, and an error rolls it back",
    steps: [
      LOG,
      ...task(
        "ROOT",
        "",
        block(`BEGIN CREATE TEMPORARY TABLE ROOT AS SELECT 'kept' AS K; ${log("K FROM ROOT")};
          BEGIN TRANSACTION; ${log("'lost'")}; SELECT 1 / 0; COMMIT; END`),
      ),
      FAILED_RUN,
      logged("kept"),
      ["SELECT K FROM ROOT", /does not exist/],
    ],
  },
  {
    rule: "A task's statements carry its QUERY_TAG, and a block that only asks a stream and its root needs no warehouse",
    steps: [
      LOG,
      "CREATE STREAM S ON TABLE LOG",
      ...task("ROOT", "", "CALL SYSTEM$SET_RETURN_VALUE('go')"),
      ...task(
        "IDLE",
        "QUERY_TAG = 'idle' AFTER ROOT",
        block(`BEGIN IF (SYSTEM$STREAM_HAS_DATA('S') OR ${HANDED_DOWN} <> 'go') THEN
          ${log("'woken'")}; END IF; END`),
      ),
      ...task("BUSY", "QUERY_TAG = 'busy' AFTER IDLE", block(`BEGIN ${log(HANDED_DOWN)}; END`)),
      RUN,
      logged("go"),
      until(`SELECT 1 FROM ${QUERIES} WHERE QUERY_TAG = 'busy' AND QUERY_TYPE = 'INSERT'`),
      [
        `SELECT QUERY_TAG, COUNT(WAREHOUSE_SIZE) > 0 FROM ${QUERIES} WHERE QUERY_TAG IN ('idle', 'busy') GROUP BY 1 ORDER BY 1`,
        "busy|true;idle|false",
      ],
    ],
  },
  {
    rule: "A condition over 900 streams is accepted, and EXECUTE TASK obeys it",
    steps: [
      LOG,
      "CREATE TABLE T (K INT)",
      "CREATE STREAM S ON TABLE T",
      ...task("ROOT", `WHEN ${Array(900).fill("SYSTEM$STREAM_HAS_DATA('S')").join(" OR ")}`),
      RUN,
      logged(""),
      "INSERT INTO T VALUES (1)",
      RUN,
      [`SELECT STATE FROM ${HISTORY} ORDER BY SCHEDULED_TIME`, "SKIPPED;SUCCEEDED"],
    ],
  },
  {
    rule: "A task can have a body of 900 kB",
    steps: [
      LOG,
      ...task("ROOT", "", block(`BEGIN ${log(`LENGTH('${"x".repeat(900_000)}')`)}; END`)),
      RUN,
      logged("900000"),
    ],
  },
  {
    rule: "A task can run another graph and wait for it",
    steps: [
      LOG,
      ...task("SECOND"),
      ...task("ROOT", "", block(`BEGIN EXECUTE TASK SECOND AWAIT; ${log("'after ' || MAX(ENTRY) FROM LOG")}; END`)),
      RUN,
      logged("SECOND;after SECOND"),
    ],
  },
  {
    rule: "A run in flight shows in CURRENT_TASK_GRAPHS, and ends although its root is suspended",
    source: GRAPHS,
    steps: [
      LOG,
      "CREATE TABLE GO (K INT)",
      ...task(
        "ROOT",
        "SCHEDULE = '11520 MINUTE' USER_TASK_TIMEOUT_MS = 300000",
        block("BEGIN WHILE (NOT EXISTS (SELECT 1 FROM GO)) DO CALL SYSTEM$WAIT(200, 'MILLISECONDS'); END WHILE; END"),
      ),
      ...task("A", "AFTER ROOT"),
      "ALTER TASK ROOT RESUME",
      "EXECUTE TASK ROOT",
      until(`SELECT 1 FROM TABLE(INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS(ROOT_TASK_NAME => 'ROOT'))
        WHERE DATABASE_NAME = CURRENT_DATABASE() AND SCHEMA_NAME = CURRENT_SCHEMA() AND STATE = 'EXECUTING'`),
      "ALTER TASK ROOT SUSPEND",
      "INSERT INTO GO VALUES (1)",
      until(`SELECT 1 FROM ${HISTORY} WHERE NAME = 'A' AND COMPLETED_TIME IS NOT NULL`),
      logged("A"),
    ],
  },
];
