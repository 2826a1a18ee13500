// Paths in comments are under https://docs.snowflake.com/en/.
import { useSandbox } from "../../support/tasks";

const db = useSandbox();
const HOURLY = "SCHEDULE = '60 MINUTE'";
const refuses = (statement: string, message: string) => expect(db().run(statement)).rejects.toThrow(message);

// sql-reference/sql/create-task
describe("CREATE TASK", () => {
  test("makes a suspended task, which SHOW TASKS describes as it was written", async () => {
    const body = "-- why\nBEGIN SELECT 'a;b'; END";
    await db().task("ROOT", `${HOURLY} CONFIG = $\${"a": 1}$$ COMMENT = 'c' WHEN 1 = 1`, body);
    await db().task('"child"', "AFTER DB.S.ROOT");
    await db().task("LAST", 'FINALIZE = "DB"."S"."ROOT"');
    expect(await db().shown("ROOT")).toMatchObject({
      state: "suspended",
      definition: body,
      condition: "1 = 1",
      schedule: "60 MINUTE",
      config: '{"a": 1}',
      comment: "c",
      task_relations: '{"Predecessors":[],"FinalizerTask":"DB.S.LAST"}',
    });
    expect(JSON.parse((await db().shown("child")).predecessors!)).toEqual(["DB.S.ROOT"]);
    expect((await db().rows("SHOW TASKS IN SCHEMA DB.S ROOT ONLY")).map(({ name }) => name)).toEqual(["ROOT"]);
  });

  test.each([
    ["AFTER NOTHING", "Invalid predecessor"],
    ["AFTER DB.PUBLIC.ROOT", "different schema"],
    [`${HOURLY} AFTER ROOT`, "both a schedule and a predecessor"],
    ["CONFIG = '{}' AFTER ROOT", "CONFIG on non-root"],
    ["OVERLAP_POLICY = ALLOW_ALL_OVERLAP AFTER ROOT", "OVERLAP_POLICY on non-root"],
    ["SUSPEND_TASK_AFTER_NUM_FAILURES = 0 AFTER ROOT", "on non-root"],
    ["TASK_AUTO_RETRY_ATTEMPTS = 31", "invalid value"],
    ["USER_TASK_TIMEOUT_MS = 604800001", "invalid value"],
    ["USER_TASK_MINIMUM_TRIGGER_INTERVAL_IN_SECONDS = 9", "invalid value"],
    ["NO_SUCH = 1", "invalid property"],
    ["WAREHOUSE = NOTHING", "Nonexistent warehouse"],
    ["CONFIG = '[1]'", "Invalid config"],
    ["SCHEDULE = '9 SECONDS'", "Invalid schedule"],
    ["SCHEDULE = '193 HOURS'", "Invalid schedule"],
    ["SCHEDULE = 'USING CRON 0 2 * * *'", "Invalid schedule"],
    ["SCHEDULE = 'USING CRON 61 2 * * * UTC'", "Invalid schedule"],
    ["SCHEDULE = 'USING CRON 0 2 * * * Mars/Olympus'", "Invalid schedule"],
    [`${HOURLY} WHEN (SELECT TRUE)`, "task condition"],
    [`${HOURLY} WHEN CURRENT_DATE() > '2020-01-01'`, "task condition"],
    ["WHEN SYSTEM$STREAM_HAS_DATA('X')", "TARGET_COMPLETION_INTERVAL"],
  ])("refuses %s", async (clauses, message) => {
    await db().task("ROOT");
    await refuses(`CREATE TASK T ${clauses} AS SELECT 1`, message);
  });

  test("takes one statement or one block, under 1 MB", async () => {
    await refuses("CREATE TASK T AS SELECT 1; SELECT 2", "statement count");
    await refuses("CREATE TASK T AS BEGIN SELECT FROM; END", "syntax error");
    await refuses(`CREATE TASK T AS SELECT '${"x".repeat(1_050_000)}'`, "1 MB");
  });

  test("allows 100 children and 100 predecessors", async () => {
    await db().task("ROOT");
    const names = Array.from({ length: 100 }, (_, index) => `C${index}`);
    await db().run(...names.map((name) => `CREATE TASK ${name} AFTER ROOT AS SELECT 1`));
    await refuses("CREATE TASK MORE AFTER ROOT AS SELECT 1", "at most 100 child tasks");
    await db().task("JOINED", `AFTER ${names.join()}`);
    await refuses("ALTER TASK JOINED ADD AFTER ROOT", "at most 100 predecessors");
  });

  test("allows one owner in a graph", async () => {
    await db().task("ROOT");
    await db().run("GRANT OWNERSHIP ON TASK ROOT TO ROLE SYSADMIN");
    await refuses("CREATE TASK T AFTER ROOT AS SELECT 1", "same owner");
  });

  // user-guide/tasks-graphs
  test("allows one finalizer, on a root, without children", async () => {
    await db().task("ROOT");
    await db().task("A", "AFTER ROOT");
    await db().task("LAST", "FINALIZE = ROOT");
    await refuses("CREATE TASK T FINALIZE = ROOT AS SELECT 1", "already has a finalizer");
    await refuses("CREATE TASK T FINALIZE = A AS SELECT 1", "Only a root");
    await refuses("CREATE TASK T AFTER LAST AS SELECT 1", "cannot have child tasks");
  });

  test("OR REPLACE suspends a task and keeps its children; OR ALTER keeps its state", async () => {
    await db().task("ROOT");
    await db().task("A", "AFTER ROOT");
    await db().task("B", "AFTER A");
    await db().run("CREATE OR REPLACE TASK A AFTER ROOT AS SELECT 2");
    expect(await db().shown("A")).toMatchObject({ state: "suspended" });
    expect(await db().shown("B")).toMatchObject({ predecessors: expect.stringContaining("DB.S.A") });
    await db().run("CREATE OR ALTER TASK B AFTER ROOT AS SELECT 3");
    expect(await db().shown("B")).toMatchObject({
      state: "started",
      definition: "SELECT 3",
      predecessors: expect.stringContaining("ROOT"),
    });
  });
});

// sql-reference/sql/alter-task and drop-task
describe("a graph that is changed", () => {
  beforeEach(async () => {
    await db().task("ROOT", HOURLY);
    await db().task("A", "AFTER ROOT");
    await db().task("B", "AFTER A");
  });

  test.each([
    "CREATE TASK C AFTER B AS SELECT 1",
    "CREATE TASK C FINALIZE = ROOT AS SELECT 1",
    "CREATE OR REPLACE TASK B AS SELECT 1",
    "ALTER TASK B MODIFY AS SELECT 1",
    "ALTER TASK B REMOVE AFTER A",
    "ALTER TASK B SUSPEND",
    "ALTER TASK B RESUME",
    "ALTER TASK ROOT SET COMMENT = 'x'",
    "DROP TASK B",
    "DROP TASK ROOT",
  ])("refuses %s until its root is suspended", async (statement) => {
    await db().run("ALTER TASK ROOT RESUME");
    await expect(db().run(statement)).rejects.toMatchObject({
      code: "091421",
      sqlState: "22000",
      message: "Unable to update graph with root task DB.S.ROOT since that root task is not suspended.",
    });
    await db().run("ALTER TASK ROOT SUSPEND", statement);
  });

  test("takes a task's name from a variable", async () => {
    await db().run("BEGIN LET n := 'b'; ALTER TASK IDENTIFIER(:n) SUSPEND; END");
    expect(await db().shown("B")).toMatchObject({ state: "suspended" });
  });

  test("unlinks and suspends the children of a dropped task", async () => {
    await db().run("DROP TASK A");
    expect(await db().shown("B")).toMatchObject({
      state: "suspended",
      predecessors: "[]",
      last_suspended_reason: "CHILD_BECAME_ROOT",
    });
  });

  test("sets and unsets properties and parameters", async () => {
    const timeout = async () => (await db().rows("SHOW PARAMETERS LIKE 'USER_TASK_TIMEOUT_MS' IN TASK ROOT"))[0];
    await db().run("ALTER TASK ROOT SET USER_TASK_TIMEOUT_MS = 5, COMMENT = 'x'", "ALTER TASK ROOT MODIFY WHEN TRUE");
    expect(await timeout()).toMatchObject({ value: "5", level: "TASK" });
    await db().run("ALTER TASK ROOT UNSET USER_TASK_TIMEOUT_MS, SCHEDULE, COMMENT", "ALTER TASK ROOT REMOVE WHEN");
    expect(await timeout()).toMatchObject({ value: "3600000", level: "" });
    expect(await db().shown("ROOT")).toMatchObject({ schedule: null, condition: null, comment: "" });
    await db().run("ALTER TASK IF EXISTS NOTHING SUSPEND", "DROP TASK IF EXISTS NOTHING");
    for (const statement of ["ALTER TASK IF EXISTS NOWHERE.X SUSPEND", "DROP TASK IF EXISTS NOWHERE.X"]) {
      await expect(db().run(statement)).rejects.toThrow(/Schema '.*NOWHERE' does not exist/);
    }
  });

  test("takes a cycle or a second root, and refuses to resume with it", async () => {
    await db().run("ALTER TASK A ADD AFTER B");
    await refuses("ALTER TASK ROOT RESUME", "at least one cycle containing task");
    await db().task("OTHER");
    await db().run("ALTER TASK A REMOVE AFTER B", "ALTER TASK B ADD AFTER OTHER");
    await refuses("ALTER TASK ROOT RESUME", "more than one root task");
    await expect(db().run("ALTER TASK OTHER RESUME")).rejects.toMatchObject({ code: "091453" });
  });

  // user-guide/tasks-graphs
  test("is resumed child by child, or whole by SYSTEM$TASK_DEPENDENTS_ENABLE", async () => {
    const states = async () =>
      (await db().rows("SELECT STATE FROM TABLE(INFORMATION_SCHEMA.TASK_DEPENDENTS(TASK_NAME => 'ROOT'))")).map(
        ({ STATE }) => STATE,
      );
    await db().run("ALTER TASK B SUSPEND", "ALTER TASK ROOT RESUME");
    expect(await states()).toEqual(["started", "started", "suspended"]);
    await db().run("ALTER TASK ROOT SUSPEND", "SELECT SYSTEM$TASK_DEPENDENTS_ENABLE('ROOT')");
    expect(await states()).toEqual(["started", "started", "started"]);
  });
});

// sql-reference/sql/create-task and execute-task
test("a task's owner needs EXECUTE TASK and its compute, and others need OPERATE", async () => {
  await db().run("CREATE ROLE OWNER", "CREATE ROLE OTHER", "CREATE WAREHOUSE W");
  await db().run("GRANT USAGE ON DATABASE DB TO ROLE PUBLIC", "GRANT USAGE ON SCHEMA S TO ROLE PUBLIC");
  const [owner, other] = ["OWNER", "OTHER"].map((role) => db().account.connect({ database: "DB", schema: "S", role }));
  const steps = [
    [owner, "CREATE TASK T WAREHOUSE = W AS SELECT 1", "CREATE TASK", "CREATE TASK ON SCHEMA S TO ROLE OWNER"],
    [owner, "CREATE TASK MANAGED AS SELECT 1"],
    [
      owner,
      "EXECUTE TASK T AWAIT",
      "EXECUTE TASK privilege",
      "EXECUTE TASK ON ACCOUNT TO ROLE OWNER",
      "USAGE privilege",
      "USAGE ON WAREHOUSE W TO ROLE OWNER",
    ],
    [owner, "EXECUTE TASK MANAGED AWAIT", "EXECUTE MANAGED TASK", "EXECUTE MANAGED TASK ON ACCOUNT TO ROLE OWNER"],
    [
      other,
      "EXECUTE TASK T AWAIT",
      "does not exist",
      "MONITOR ON TASK T TO ROLE OTHER",
      "OPERATE",
      "OPERATE ON TASK T TO ROLE OTHER",
    ],
  ] as const;
  for (const [session, statement, ...refusalsAndGrants] of steps) {
    for (let index = 0; index < refusalsAndGrants.length; index += 2) {
      await expect(session!.execute(statement)).rejects.toThrow(refusalsAndGrants[index]);
      await db().run(`GRANT ${refusalsAndGrants[index + 1]}`);
    }
    await session!.execute(statement);
  }
});
