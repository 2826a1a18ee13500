// sql-reference/functions/query_history
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { LocalAccount } from "../../../local";
import { sessionOn } from "../../support/account";
import { scratchFolders } from "../../support/dv";
import { Sandbox, useSandbox } from "../../support/tasks";

const db = useSandbox();
const folder = scratchFolders();
const history = (args = ""): string => `TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(${args}))`;
const tagged = async (tag: string, columns: string) =>
  (await db().session.execute(`SELECT ${columns} FROM ${history()} WHERE QUERY_TAG = '${tag}'`)).rows.toReversed();

test("each statement of a task's block has a row with the task's tag, and a size only if it touched rows", async () => {
  await db().run("CREATE WAREHOUSE BIG WAREHOUSE_SIZE = LARGE", "CREATE STREAM S ON TABLE LOG");
  await db().task(
    "ROOT",
    "WAREHOUSE = BIG QUERY_TAG = 'mine'",
    `BEGIN
      IF (SYSTEM$STREAM_HAS_DATA('S')) THEN RETURN 1; END IF;
      CREATE TEMPORARY TABLE T (K INT);
      BEGIN TRANSACTION;
      INSERT INTO T VALUES (1), (2);
      IF (EXISTS (SELECT 1 FROM T)) THEN UPDATE T SET K = 3 WHERE K = 1; END IF;
      COMMIT;
      SELECT 1;
    END`,
  );
  await db().run("EXECUTE TASK ROOT AWAIT");
  expect(await tagged("mine", "QUERY_TYPE, WAREHOUSE_SIZE, ROWS_INSERTED")).toEqual([
    ["CREATE_TABLE", null, "0"],
    ["BEGIN_TRANSACTION", null, "0"],
    ["INSERT", "Large", "2"],
    ["SELECT", "Large", "0"],
    ["UPDATE", "Large", "0"],
    ["COMMIT", null, "0"],
    ["SELECT", null, "0"],
    ["UNKNOWN", null, "0"],
  ]);
  const [run] = await db().history();
  expect((await tagged("mine", "QUERY_ID, USER_NAME, WAREHOUSE_NAME")).at(-1)).toEqual([
    run?.QUERY_ID,
    "SYSTEM",
    "BIG",
  ]);
});

test("a serverless task's statement has a size, and no warehouse", async () => {
  await db().run("CREATE TASK ROOT QUERY_TAG = 'mine' AS INSERT INTO LOG VALUES ('a')", "EXECUTE TASK ROOT AWAIT");
  expect(await tagged("mine", "WAREHOUSE_NAME, WAREHOUSE_SIZE")).toEqual([[null, "Medium"]]);
});

test("a session's tag marks what follows it, failures too, and has at most 2,000 characters", async () => {
  await db().run("ALTER SESSION SET QUERY_TAG = 'mine'");
  await expect(db().run("SELECT * FROM MISSING")).rejects.toThrow("does not exist");
  await db().run("ALTER SESSION UNSET QUERY_TAG", "SELECT 1");
  expect(await tagged("mine", "QUERY_TEXT, EXECUTION_STATUS, ERROR_CODE")).toEqual([
    ["SELECT * FROM MISSING", "FAILED_WITH_ERROR", "2003"],
    ["ALTER SESSION UNSET QUERY_TAG", "SUCCESS", null],
  ]);
  await expect(db().run(`ALTER SESSION SET QUERY_TAG = '${"x".repeat(2001)}'`)).rejects.toThrow("invalid value");
});

test("the range and the limit apply before WHERE, and reach back seven days", async () => {
  await db().run("SELECT 'old'");
  db().account.advanceClock(2 * 3_600_000);
  await db().run("SELECT 'new'");
  const found = (args: string) =>
    db().value(`SELECT LISTAGG(QUERY_TEXT) FROM ${history(args)} WHERE QUERY_TEXT LIKE 'SELECT ''%'`);
  expect(await found("RESULT_LIMIT => 1")).toBe("SELECT 'new'");
  expect(await found("RESULT_LIMIT => 1")).toBe("");
  expect(await found("DATEADD(HOUR, -1, CURRENT_TIMESTAMP())")).toBe("SELECT 'new'");
  expect(await found("END_TIME_RANGE_END => DATEADD(HOUR, -1, CURRENT_TIMESTAMP())")).toBe("SELECT 'old'");
  await expect(found("DATEADD(DAY, -8, CURRENT_TIMESTAMP())")).rejects.toThrow("more than 7 days");
});

test("a task's statements show only to a role that may monitor it or its warehouse", async () => {
  await db().task("ROOT", "QUERY_TAG = 'mine'");
  await db().run("EXECUTE TASK ROOT AWAIT", "CREATE ROLE R", "GRANT USAGE ON DATABASE DB TO ROLE R");
  const seen = () =>
    sessionOn(db().account, { role: "R" })(`SELECT COUNT(*) FROM ${history()} WHERE QUERY_TAG = 'mine'`);
  expect(await seen()).toEqual([["0"]]);
  await db().run("GRANT MONITOR ON WAREHOUSE LOCAL_WH TO ROLE R");
  expect(await seen()).toEqual([["1"]]);
});

test("an account on disk keeps its history, also past a line that a killed process left unfinished", async () => {
  const { directory } = folder();
  await (await Sandbox.create(directory)).account.close();
  appendFileSync(join(directory, "queries.jsonl"), '\n{"id":"');
  for (const expected of ["3", "4"]) {
    const again = new Sandbox(await LocalAccount.open(directory));
    const count = await again.value(`SELECT COUNT(*) FROM ${history()}`).finally(() => again.account.close());
    expect(count).toBe(expected);
  }
});

test("an account on disk writes no value of a statement or an error into its history", async () => {
  const { directory } = folder();
  const sandbox = await Sandbox.create(directory);
  await sandbox.run(
    `SELECT 'it''s \\'ann' AS "it's", $$ann$$, 4711.5 AS a1 /* ann */`,
    `SELECT '${"ann ".repeat(200)}'`,
  );
  await expect(sandbox.run("SELECT 'ann'::NUMBER")).rejects.toThrow("ann");
  const texts = await sandbox.value(`SELECT LISTAGG(QUERY_TEXT, ';') FROM ${history()}`);
  await sandbox.account.close();
  expect(texts).toContain(`SELECT ? AS "it's", ?, ? AS a1`);
  expect(readFileSync(join(directory, "queries.jsonl"), "utf8")).not.toMatch(/ann|4711\.5/);
});
