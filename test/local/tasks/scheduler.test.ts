// Paths in comments are under https://docs.snowflake.com/en/.
import { cpSync } from "node:fs";
import { join } from "node:path";
import { LocalAccount } from "../../../local";
import { Scheduler } from "../../../local/tasks";
import { parseSchedule } from "../../../local/tasks/schedule";
import { scratchFolders } from "../../support/dv";
import { Sandbox, useSandbox } from "../../support/tasks";

describe("the scheduler", () => {
  const db = useSandbox();
  let scheduler: Scheduler;
  beforeEach(() => void (scheduler = new Scheduler(db().account.core)));

  async function after(seconds: number): Promise<string[]> {
    db().account.advanceClock(seconds * 1000);
    return (await scheduler.runDue()).map(({ state }) => state);
  }

  // sql-reference/sql/create-task
  test("counts an interval from the resume, and leaves a suspended root alone", async () => {
    await db().task("ROOT", "SCHEDULE = '10 MINUTES'");
    expect(await after(900)).toEqual([]);
    await db().run("ALTER TASK ROOT RESUME");
    expect([await after(500), await after(100), await after(0), await after(3000)]).toEqual([
      [],
      ["SUCCEEDED"],
      [],
      ["SUCCEEDED"],
    ]);
    expect(await db().history()).toMatchObject([{ SCHEDULED_FROM: "SCHEDULE" }, { SCHEDULED_FROM: "SCHEDULE" }]);
    await db().run("ALTER TASK ROOT SUSPEND");
    expect(await after(900)).toEqual([]);
  });

  test.each([
    ["0 2 * * * UTC", "2026-03-01T02:00:00Z", "2026-03-02T02:00:00.000Z"],
    ["0 9 * * MON-FRI Europe/Berlin", "2026-07-03T12:00:00Z", "2026-07-06T07:00:00.000Z"],
    ["0 0 L * * UTC", "2026-02-02T00:00:00Z", "2026-02-28T00:00:00.000Z"],
    ["0 0 * * 5L UTC", "2026-02-02T00:00:00Z", "2026-02-27T00:00:00.000Z"],
    ["5/20 * * * * UTC", "2026-02-02T00:06:00Z", "2026-02-02T00:25:00.000Z"],
  ])("reads the cron schedule %s", (cron, now, next) => {
    expect(new Date(parseSchedule(`USING CRON ${cron}`)(Date.parse(now), 0)!).toISOString()).toBe(next);
  });

  test("does nothing until it is asked", async () => {
    await db().task("ROOT", "SCHEDULE = 'USING CRON * * * * * UTC'");
    await db().run("ALTER TASK ROOT RESUME");
    db().account.advanceClock(120_000);
    expect(await db().rows("SELECT STATE FROM TABLE(INFORMATION_SCHEMA.TASK_HISTORY())")).toEqual([
      { STATE: "SCHEDULED" },
    ]);
    expect(await after(0)).toEqual(["SUCCEEDED"]);
  });

  // user-guide/tasks-triggered
  test("fires a triggered task every 30 seconds, until its stream is consumed", async () => {
    await db().run("CREATE TABLE SOURCE (N INT)", "CREATE STREAM CHANGES ON TABLE SOURCE");
    await db().task("ROOT", "WHEN SYSTEM$STREAM_HAS_DATA('CHANGES')");
    await db().run("ALTER TASK ROOT RESUME");
    expect(await after(60)).toEqual([]);
    await db().run("INSERT INTO SOURCE VALUES (1)");
    expect([await after(0), await after(15), await after(15)]).toEqual([["SUCCEEDED"], [], ["SUCCEEDED"]]);
    await db().run("INSERT INTO LOG SELECT N FROM CHANGES");
    expect(await after(60)).toEqual([]);
    expect(await db().history()).toMatchObject([{ SCHEDULED_FROM: "TRIGGER" }, { SCHEDULED_FROM: "TRIGGER" }]);
  });
});

describe("a run in an account on disk", () => {
  const folder = scratchFolders();
  let directory: string;
  let db: Sandbox;

  beforeEach(async () => {
    directory = folder().directory;
    db = await Sandbox.create(join(directory, "account"));
    await db.task("ROOT");
    await db.task("A", "AFTER ROOT", "BEGIN BEGIN TRANSACTION; INSERT INTO LOG VALUES ('A'); COMMIT; END");
  });

  afterEach(() => db.account.close());

  async function reopen(name: string): Promise<void> {
    await db.account.close();
    db = new Sandbox(await LocalAccount.open(join(directory, name)));
  }

  test("is finished before the account closes, and so is the one that waits", async () => {
    await db.run("EXECUTE TASK ROOT", "EXECUTE TASK ROOT");
    await reopen("account");
    expect(await db.log()).toEqual(["A", "A", "ROOT", "ROOT"]);
  });

  test("reads as failed once its process is gone, and can be retried", async () => {
    db.account.observe({
      // A copy of the files at this moment is what a killed process leaves behind.
      beforeStatement: ({ sql }) =>
        void (sql === "COMMIT" && cpSync(join(directory, "account"), join(directory, "killed"), { recursive: true })),
    });
    await db.run("EXECUTE TASK ROOT AWAIT");
    await reopen("killed");
    expect(await db.states()).toEqual({ ROOT: "SUCCEEDED", A: "FAILED" });
    expect(await db.rows("SELECT * FROM TABLE(INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS())")).toEqual([]);
    await db.run("EXECUTE TASK ROOT RETRY LAST");
    await db.settle();
    expect(await db.log()).toEqual(["A", "ROOT"]);
  });
});
