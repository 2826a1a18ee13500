// Paths in comments are under https://docs.snowflake.com/en/.
import { useSandbox } from "../../support/tasks";

const db = useSandbox();
const FAIL = "SELECT 1 / 0";
const FAIL_UNTIL_MENDED = "SELECT 1 / COUNT(*) FROM LOG WHERE ENTRY = 'mended'";
const RUN = "EXECUTE TASK ROOT AWAIT";
const logs = (expression: string): string => `INSERT INTO LOG SELECT ${expression}`;
const graphs = (args = "") => db().rows(`SELECT * FROM TABLE(INFORMATION_SCHEMA.COMPLETE_TASK_GRAPHS(${args}))`);

// user-guide/tasks-graphs
describe("a graph run", () => {
  test("stops what follows a failure, finishes other branches, and then runs the finalizer", async () => {
    await db().task("ROOT");
    await db().task("BAD", "AFTER ROOT", FAIL);
    await db().task("GOOD", "AFTER ROOT");
    await db().task("BOTH", "AFTER BAD, GOOD");
    await db().task("NEXT", "AFTER GOOD");
    await db().task("LAST", "FINALIZE = ROOT", logs("'after ' || COUNT(*) FROM LOG"));
    await expect(db().run(RUN)).rejects.toThrow(/graph run group .* BAD: Division by zero/);
    expect(await db().log()).toEqual(["GOOD", "NEXT", "ROOT", "after 3"]);
    expect(await db().states()).toEqual({
      ROOT: "SUCCEEDED",
      BAD: "FAILED",
      GOOD: "SUCCEEDED",
      NEXT: "SUCCEEDED",
      LAST: "SUCCEEDED",
    });
    expect(await graphs()).toMatchObject([
      { STATE: "FAILED", FIRST_ERROR_TASK_NAME: "BAD", FIRST_ERROR_MESSAGE: "Division by zero" },
    ]);
  });

  test("stops what follows a false condition, and still succeeds", async () => {
    await db().task("ROOT");
    await db().task("A", "AFTER ROOT WHEN FALSE");
    await db().task("B", "AFTER A, ROOT");
    expect(await db().rows(RUN)).toMatchObject([{ STATUS: "SUCCEEDED" }]);
    expect(await db().states()).toEqual({ ROOT: "SUCCEEDED", A: "SKIPPED" });
  });

  test("whose root is skipped has no finalizer and no row among the graphs", async () => {
    await db().task("ROOT", "WHEN 1 = 2");
    await db().task("LAST", "FINALIZE = ROOT");
    expect(await db().rows(RUN)).toMatchObject([{ STATUS: "SKIPPED" }]);
    expect(await db().history()).toMatchObject([
      { NAME: "ROOT", ERROR_MESSAGE: "Conditional expression for task evaluated to false." },
    ]);
    expect(await graphs()).toEqual([]);
  });

  test("ignores a suspended predecessor, unless a task has no other", async () => {
    await db().task("ROOT");
    await db().task("OFF", "AFTER ROOT");
    await db().task("ONLY_OFF", "AFTER OFF");
    await db().task("ALSO_ROOT", "AFTER OFF, ROOT");
    await db().run("ALTER TASK OFF SUSPEND", RUN);
    expect(await db().log()).toEqual(["ALSO_ROOT", "ROOT"]);
  });

  test("finishes on the version that it started with", async () => {
    await db().task("ROOT", "SCHEDULE = '60 MINUTE'");
    await db().task("A", "AFTER ROOT");
    const gate = db().gate("'ROOT'");
    await db().run(
      "ALTER TASK ROOT RESUME",
      "EXECUTE TASK ROOT",
      "ALTER TASK ROOT SUSPEND",
      `ALTER TASK A MODIFY AS ${logs("'new'")}`,
    );
    gate.open();
    await db().settle();
    await db().run(RUN);
    expect(await db().log()).toEqual(["A", "ROOT", "ROOT", "new"]);
    expect((await graphs()).map(({ GRAPH_VERSION }) => GRAPH_VERSION)).toEqual(["2", "1"]);
  });

  test.each([1, 3])(
    "keeps to a warehouse's MAX_CONCURRENCY_LEVEL of %i, and its tasks write side by side",
    async (level) => {
      await db().run(
        `CREATE WAREHOUSE W MAX_CONCURRENCY_LEVEL = ${level}`,
        "CREATE TABLE COUNTER AS SELECT 0::INT AS N",
      );
      await db().task("ROOT");
      const body = `BEGIN CALL SYSTEM$WAIT(30, 'MILLISECONDS'); CREATE TEMPORARY TABLE MINE (N INT); BEGIN TRANSACTION;
      INSERT INTO LOG VALUES ('x'); UPDATE COUNTER SET N = N + 1; COMMIT; SELECT 'done'; END`;
      for (let index = 0; index < 6; index++) await db().task(`T${index}`, "WAREHOUSE = W AFTER ROOT", body);
      let [running, most] = [0, 0];
      db().account.observe({
        beforeStatement({ sql }) {
          if (sql.startsWith("CALL")) most = Math.max(most, ++running);
          if (sql === "SELECT 'done'") running--;
        },
      });
      await db().run(RUN);
      expect([most, await db().value("SELECT N FROM COUNTER"), (await db().log()).length]).toEqual([level, "6", 7]);
    },
  );

  test("has up to 1,000 tasks", async () => {
    await db().task("ROOT");
    for (let index = 1; index < 1000; index++) {
      await db().task(`T${index}`, `AFTER ${index < 10 ? "ROOT" : `T${Math.floor(index / 10)}`}`, "BEGIN NULL; END");
    }
    await db().run(RUN);
    expect(
      await db().value(
        "SELECT COUNT_IF(STATE = 'SUCCEEDED') FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(RESULT_LIMIT => 10000))",
      ),
    ).toBe("1000");
    await db().task("ONE_MORE", "AFTER T999");
    await expect(db().run(RUN)).rejects.toThrow("more than 1000 tasks");
  });
});

// sql-reference/sql/execute-task
describe("EXECUTE TASK", () => {
  test("takes only a root", async () => {
    await db().task("ROOT");
    await db().task("A", "AFTER ROOT");
    await expect(db().run("EXECUTE TASK A")).rejects.toThrow("non-root");
  });

  test("returns at once, and queues one run, which a later request replaces", async () => {
    await db().task(
      "ROOT",
      `CONFIG = '{"run": {"name": "first", "end": "!"}}'`,
      logs("SYSTEM$GET_TASK_GRAPH_CONFIG('run.name') || SYSTEM$GET_TASK_GRAPH_CONFIG('run.end')"),
    );
    const gate = db().gate("INSERT");
    await db().run(
      "EXECUTE TASK ROOT",
      ...["second", "third"].map((name) => `EXECUTE TASK ROOT USING CONFIG = '{"run": {"name": "${name}"}}'`),
    );
    await expect(db().run(RUN)).rejects.toThrow("in progress");
    const current = await db().rows(
      "SELECT STATE FROM TABLE(INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS(ROOT_TASK_NAME => 'root')) ORDER BY 1",
    );
    expect(current).toEqual([{ STATE: "EXECUTING" }, { STATE: "SCHEDULED" }]);
    gate.open();
    await db().settle();
    expect(await db().log()).toEqual(["first!", "third!"]);
  });

  // sql-reference/sql/create-task
  test.each([
    ["NO_OVERLAP", "'A'", false],
    ["ALLOW_CHILD_OVERLAP", "'ROOT'", false],
    ["ALLOW_CHILD_OVERLAP", "'A'", true],
    ["ALLOW_ALL_OVERLAP", "'ROOT'", true],
  ])("with %s, while %s runs, starts another run: %s", async (policy, running, overlaps) => {
    await db().task("ROOT", `OVERLAP_POLICY = ${policy}`);
    await db().task("A", "AFTER ROOT");
    const gate = db().gate(running);
    await db().run("EXECUTE TASK ROOT");
    await gate.reached;
    await db().run("EXECUTE TASK ROOT");
    const executing = await db().value(
      "SELECT COUNT_IF(STATE = 'EXECUTING') FROM TABLE(INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS())",
    );
    gate.open();
    expect(executing).toBe(overlaps ? "2" : "1");
  });

  test("can be awaited by a task, even on a warehouse that runs one at a time", async () => {
    await db().run("CREATE WAREHOUSE W MAX_CONCURRENCY_LEVEL = 1");
    await db().task("SECOND", "WAREHOUSE = W");
    await db().task(
      "ROOT",
      "WAREHOUSE = W",
      `BEGIN EXECUTE TASK SECOND AWAIT; ${logs("'saw ' || MAX(ENTRY) FROM LOG")}; END`,
    );
    await db().run(RUN);
    expect(await db().log()).toEqual(["SECOND", "saw SECOND"]);
  });

  describe("RETRY LAST", () => {
    const RETRY = "EXECUTE TASK ROOT RETRY LAST";
    beforeEach(async () => {
      await db().task("ROOT", "", `BEGIN ${logs("'ROOT'")}; CALL SYSTEM$SET_RETURN_VALUE('kept'); END`);
      await db().task("BAD", "AFTER ROOT", FAIL_UNTIL_MENDED);
      await db().task("NEXT", "AFTER BAD", logs("SYSTEM$GET_PREDECESSOR_RETURN_VALUE('ROOT')"));
      await expect(db().run(RETRY)).rejects.toThrow("no suitable run");
      await expect(db().run(RUN)).rejects.toThrow("BAD");
    });

    test("goes on from the failed tasks, in the same group", async () => {
      await db().run(logs("'mended'"), RETRY);
      await db().settle();
      expect(await db().log()).toEqual(["ROOT", "kept", "mended"]);
      const [second, first] = await graphs();
      expect(second).toMatchObject({
        STATE: "SUCCEEDED",
        ATTEMPT_NUMBER: "2",
        SCHEDULED_FROM: "MANUAL RETRY",
        GRAPH_RUN_GROUP_ID: first!.GRAPH_RUN_GROUP_ID,
      });
      await expect(db().run(RETRY)).rejects.toThrow("had no failures");
    });

    test("is refused once the graph has changed", () =>
      expect(db().run("ALTER TASK BAD MODIFY AS SELECT 1", RETRY)).rejects.toThrow("modified"));

    test("is refused after 14 days", async () => {
      db().account.advanceClock(14 * 86_400_000 + 1);
      await expect(db().run(RETRY)).rejects.toThrow("no suitable run");
    });
  });
});

// sql-reference/sql/create-task, user-guide/tasks-graphs, sql-reference/parameters
describe("limits on a run", () => {
  const WAIT = "CALL SYSTEM$WAIT(60)";

  test("a timeout on the root covers the graph, except a child with its own", async () => {
    await db().task("ROOT", "USER_TASK_TIMEOUT_MS = 500", "BEGIN NULL; END");
    await db().task("SLOW", "AFTER ROOT", `BEGIN BEGIN TRANSACTION; ${logs("'lost'")}; ${WAIT}; COMMIT; END`);
    await db().task("OWN", "USER_TASK_TIMEOUT_MS = 60000 AFTER ROOT", "CALL SYSTEM$WAIT(600, 'MILLISECONDS')");
    await expect(db().run(RUN)).rejects.toThrow("timeout");
    expect(await db().states()).toEqual({ ROOT: "SUCCEEDED", SLOW: "FAILED", OWN: "SUCCEEDED" });
    expect(await db().log()).toEqual([]);
  });

  test("a warehouse's lower statement timeout wins", async () => {
    await db().run("CREATE WAREHOUSE W STATEMENT_TIMEOUT_IN_SECONDS = 1");
    await db().task("ROOT", "WAREHOUSE = W", WAIT);
    await expect(db().run(RUN)).rejects.toThrow("timeout of 1 second");
  });

  test("a failed graph is retried as often as its root says", async () => {
    await db().task("ROOT", "TASK_AUTO_RETRY_ATTEMPTS = 2");
    await db().task("BAD", "AFTER ROOT", FAIL);
    await expect(db().run(RUN)).rejects.toThrow("BAD");
    expect((await db().history()).map(({ NAME, ATTEMPT_NUMBER }) => `${NAME}${ATTEMPT_NUMBER}`)).toEqual([
      "BAD3",
      "BAD2",
      "BAD1",
      "ROOT1",
    ]);
  });

  test.each([
    ["", 10, "suspended"],
    ["", 9, "started"],
    ["SUSPEND_TASK_AFTER_NUM_FAILURES = 0", 11, "started"],
  ])("a root with [%s] is, after %i failures, %s", async (parameter, failures, state) => {
    await db().task("ROOT", `SCHEDULE = '60 MINUTE' ${parameter}`, FAIL);
    await db().run("ALTER TASK ROOT RESUME");
    for (let run = 0; run < failures; run++) await expect(db().run(RUN)).rejects.toThrow("Division");
    expect((await db().shown("ROOT")).state).toBe(state);
    expect((await db().states()).ROOT).toBe(state === "started" ? "FAILED" : "FAILED_AND_AUTO_SUSPENDED");
  });
});

describe("inside a task", () => {
  // sql-reference/functions/system_task_runtime_info
  test("SYSTEM$TASK_RUNTIME_INFO describes the run, and fails anywhere else", async () => {
    const info = (key: string): string => `NVL(SYSTEM$TASK_RUNTIME_INFO('${key}'), '-')`;
    const keys = ["CURRENT_TASK_NAME", "CURRENT_TASK_GRAPH_RUN_GROUP_ID", "LAST_SUCCESSFUL_TASK_GRAPH_RUN_GROUP_ID"];
    await db().task("ROOT", "", logs(keys.map(info).join(" || ' ' || ")));
    const [first, second] = [await db().rows(RUN), await db().rows(RUN)].map((rows) => rows[0]!.GRAPH_RUN_GROUP_ID);
    expect(await db().log()).toEqual([`DB.S.ROOT ${first} -`, `DB.S.ROOT ${second} ${first}`].sort());
    await db().run(
      "DELETE FROM LOG",
      `ALTER TASK ROOT MODIFY AS ${logs(info("CURRENT_TASK_GRAPH_ORIGINAL_SCHEDULED_TIMESTAMP"))}`,
      RUN,
    );
    expect(await db().log()).toEqual([expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}000000Z$/)]);
    await expect(db().run(`SELECT ${info("CURRENT_TASK_NAME")}`)).rejects.toThrow("within a task");
  });

  // sql-reference/functions/system_set_return_value and system_get_predecessor_return_value
  test("a return value is a constant of at most 10 kB, read by a predecessor's exact name", async () => {
    await db().task("ROOT", "", "BEGIN LET v := 'go'; CALL SYSTEM$SET_RETURN_VALUE(:v); END");
    await db().task("A", "AFTER ROOT WHEN SYSTEM$GET_PREDECESSOR_RETURN_VALUE() = 'go'");
    await db().task("UNNAMED", "AFTER ROOT, A", "SELECT SYSTEM$GET_PREDECESSOR_RETURN_VALUE()");
    await db().task("LOWER", "AFTER ROOT", "SELECT SYSTEM$GET_PREDECESSOR_RETURN_VALUE('root')");
    await db().task("COMPUTED", "AFTER ROOT", "CALL SYSTEM$SET_RETURN_VALUE(UPPER('a'))");
    await db().task("LONG", "AFTER ROOT", `CALL SYSTEM$SET_RETURN_VALUE('${"x".repeat(10_001)}')`);
    await expect(db().run(RUN)).rejects.toThrow("failed");
    const failed = { UNNAMED: "FAILED", LOWER: "FAILED", COMPUTED: "FAILED", LONG: "FAILED" };
    expect(await db().states()).toEqual({ ROOT: "SUCCEEDED", A: "SUCCEEDED", ...failed });
  });

  // sql-reference/sql/create-task
  test("the session has the account's defaults and the task's parameters, and needs AUTOCOMMIT", async () => {
    const offset = "TO_VARCHAR('2026-01-01'::TIMESTAMP_LTZ, 'TZH')";
    await db().task("ROOT", "", logs(offset));
    await db().task("TOKYO", "TIMEZONE = 'Asia/Tokyo' AFTER ROOT", logs(offset));
    await db().task("MANUAL", "AUTOCOMMIT = FALSE AFTER ROOT");
    await expect(db().run("ALTER SESSION SET TIMEZONE = 'Europe/Berlin'", RUN)).rejects.toThrow("AUTOCOMMIT");
    expect(await db().log()).toEqual(["+09", "-08"]);
  });
});

// sql-reference/functions/task_history and complete_task_graphs
describe("history", () => {
  test("applies its limit before WHERE", async () => {
    await db().task("ROOT");
    await db().task("A", "AFTER ROOT");
    await db().run(RUN);
    expect(
      await db().rows("SELECT 1 FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY(RESULT_LIMIT => 1)) WHERE NAME = 'ROOT'"),
    ).toEqual([]);
    expect(await db().history("RESULT_LIMIT => 1, TASK_NAME => 'root'")).toMatchObject([
      { NAME: "ROOT", SCHEDULED_FROM: "EXECUTE TASK" },
    ]);
    await expect(db().history("RESULT_LIMIT => 10001")).rejects.toThrow("RESULT_LIMIT");
  });

  test("holds graphs for an hour and tasks for a week", async () => {
    await db().task("ROOT");
    await db().run(RUN);
    db().account.advanceClock(3_600_001);
    expect([(await graphs()).length, (await db().history()).length]).toEqual([0, 1]);
    expect(await db().history("SCHEDULED_TIME_RANGE_START => DATEADD(minute, -30, CURRENT_TIMESTAMP())")).toEqual([]);
    db().account.advanceClock(7 * 86_400_000);
    expect(await db().history()).toEqual([]);
    await expect(db().history("SCHEDULED_TIME_RANGE_START => DATEADD(day, -8, CURRENT_TIMESTAMP())")).rejects.toThrow(
      "7 days",
    );
  });
});
