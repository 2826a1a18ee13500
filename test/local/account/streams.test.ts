import fc from "fast-check";
import { freshAccount } from "../../support/account";

const DAY = 86_400_000;
const { sql, session, account } = freshAccount();
beforeEach(() =>
  sql(
    "CREATE TABLE t (a INT); CREATE TABLE sink (a INT); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT a FROM t WHERE a < 100",
  ),
);

const unread = async (stream = "s") => (await sql(`SELECT a FROM ${stream} ORDER BY a`)).flat();
const consume = "INSERT INTO sink SELECT a FROM s";
const hasData = async () => (await sql("SELECT SYSTEM$STREAM_HAS_DATA('s')"))[0]![0] === "true";
const isStale = async () => (await sql.records("SHOW STREAMS LIKE 's'"))[0]!.stale === "true";

// https://docs.snowflake.com/en/user-guide/streams-intro
describe("what a stream shows", () => {
  test("a standard stream shows the net change, and an update as two rows of one id", async () => {
    await sql(
      "CREATE STREAM s ON TABLE t; INSERT INTO t VALUES (2), (3); DELETE FROM t WHERE a = 3; UPDATE t SET a = a * 10",
    );
    const rows = await sql("SELECT * FROM s ORDER BY a");
    expect(rows.map((row) => row.slice(0, 3))).toEqual([
      ["1", "DELETE", "true"],
      ["10", "INSERT", "true"],
      ["20", "INSERT", "false"],
    ]);
    expect(rows.map((row) => row[3] === rows[0]![3])).toEqual([true, true, false]);
  });

  describe.each(["TABLE t", "VIEW v"])("the net change of %s goes by physical row", (source) => {
    test.each([
      ["INSERT INTO t VALUES (2); UPDATE t SET a = 3 WHERE a = 2", "3 INSERT false"],
      ["INSERT INTO t VALUES (2); DELETE FROM t WHERE a = 2", ""],
      ["UPDATE t SET a = 2; UPDATE t SET a = 3", "1 DELETE true, 3 INSERT true"],
      ["UPDATE t SET a = 2; UPDATE t SET a = 1", ""],
      ["UPDATE t SET a = 2; TRUNCATE t", "1 DELETE false"],
      ["TRUNCATE t; INSERT INTO t VALUES (1), (1)", "1 DELETE false, 1 INSERT false, 1 INSERT false"],
      ["MERGE INTO t USING (SELECT 1 k) ON a = k WHEN MATCHED THEN UPDATE SET a = 2", "1 DELETE true, 2 INSERT true"],
    ])("%s", async (script, expected) => {
      await sql(`CREATE STREAM s ON ${source}; ${script}`);
      const shown = async (list: string) =>
        (await sql(`SELECT ${list} FROM s ORDER BY 1, 2`)).map((row) => row.join(" ")).join(", ");
      expect(await shown("a, METADATA$ACTION, METADATA$ISUPDATE")).toBe(expected);
      expect(await shown("a, METADATA$ACTION")).toBe(expected.replace(/ true| false/g, ""));
    });
  });

  test("a row that is updated out of a view's filter is a delete alone, and a row of constants never changes", async () => {
    await sql(`CREATE VIEW w AS SELECT a FROM v UNION ALL SELECT 0;
      CREATE STREAM s ON VIEW v; CREATE STREAM sw ON VIEW w; UPDATE t SET a = 200`);
    for (const stream of ["s", "sw"])
      expect(await sql(`SELECT a, METADATA$ACTION FROM ${stream}`)).toEqual([["1", "DELETE"]]);
  });

  test("a standard stream repeats its reads while another session rewrites the table", async () => {
    await sql("CREATE STREAM s ON VIEW v; INSERT INTO t VALUES (2); BEGIN");
    await session()("UPDATE t SET a = a + 10");
    expect(await unread()).toEqual(["2"]);
    await sql(`${consume}; COMMIT`);
    expect(await unread()).toEqual(["1", "2", "11", "12"]);
  });

  test("an append-only stream shows rows as they were inserted", async () => {
    await sql(
      "CREATE STREAM s ON VIEW v APPEND_ONLY = TRUE; BEGIN; INSERT INTO t VALUES (2), (2), (200); UPDATE t SET a = 7; COMMIT; TRUNCATE t",
    );
    expect(await unread()).toEqual(["2", "2"]);
  });

  test("on a join, a new row on either side makes new rows", async () => {
    await sql(`CREATE TABLE u AS SELECT 2 a; CREATE VIEW j AS SELECT t.a FROM t JOIN u ON t.a = u.a;
      CREATE STREAM s ON VIEW j APPEND_ONLY = TRUE; INSERT INTO u VALUES (1), (3); INSERT INTO t VALUES (2), (3), (4)`);
    expect(await unread()).toEqual(["1", "2", "3"]);
  });

  test("it follows its table's columns", async () => {
    await sql("CREATE STREAM s ON TABLE t; DELETE FROM t; ALTER TABLE t ADD b INT; INSERT INTO t VALUES (2, 3)");
    expect(await sql("SELECT a, b FROM s ORDER BY a")).toEqual([
      ["1", null],
      ["2", "3"],
    ]);
  });
});

// https://docs.snowflake.com/en/user-guide/streams-intro#table-versioning
describe("the offset", () => {
  beforeEach(() => sql("CREATE STREAM s ON VIEW v APPEND_ONLY = TRUE; INSERT INTO t VALUES (2)"));

  test("stays after a query, a rollback and a failed statement", async () => {
    await sql(`SELECT * FROM s; BEGIN; ${consume}; ROLLBACK; BEGIN`);
    await expect(sql("INSERT INTO sink SELECT a / 0 FROM s")).rejects.toThrow("Division by zero");
    await sql("COMMIT");
    expect(await unread()).toEqual(["2"]);
  });

  test.each([`${consume} WHERE FALSE`, "CREATE TABLE copy AS SELECT a FROM s"])("moves with %s", async (statement) => {
    await sql(statement);
    expect(await unread()).toEqual([]);
  });

  test("moves to the transaction's start, and reads within it repeat", async () => {
    await sql("BEGIN");
    await session()("INSERT INTO t VALUES (3)");
    await sql(consume);
    expect(await unread()).toEqual(["2"]);
    await sql("COMMIT");
    expect(await unread()).toEqual(["3"]);
  });

  test("does not pass a row whose transaction began earlier and committed later", async () => {
    const slow = session();
    await slow("BEGIN; INSERT INTO t VALUES (3)");
    await sql(consume);
    await slow("COMMIT");
    expect([await hasData(), await unread()]).toEqual([true, ["3"]]);
  });

  test("every committed row is consumed exactly once, however sessions interleave", async () => {
    const steps = ["BEGIN", "COMMIT", "ROLLBACK", "write"];
    const step = fc.tuple(fc.nat(2), fc.constantFrom(...steps, "write"));
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 10, maxLength: 25 }), async (script) => {
        const sessions = [session(), session(), session()];
        for (const [index, [who, what]] of script.entries()) {
          await sessions[who]!(what !== "write" ? what : who === 0 ? consume : `INSERT INTO t VALUES (${index + 2})`);
        }
        for (const each of sessions) await each.connection.close();
        await sql(consume);
        expect(await unread("sink")).toEqual((await unread("t")).slice(1));
      }),
      { seed: 5, numRuns: 15 },
    );
  });
});

// https://docs.snowflake.com/en/sql-reference/sql/create-stream
describe("creating", () => {
  test("initial rows come alone, as they were, until they are consumed", async () => {
    await sql("CREATE STREAM s ON VIEW v APPEND_ONLY = TRUE SHOW_INITIAL_ROWS = TRUE");
    expect(await hasData()).toBe(false);
    await sql("DELETE FROM t; INSERT INTO t VALUES (2)");
    expect(await unread()).toEqual(["1"]);
    await sql(consume);
    expect(await unread()).toEqual(["2"]);
  });

  test("AT (STREAM) copies an offset, unless tracking began later", async () => {
    await sql(
      "CREATE STREAM s ON TABLE t; INSERT INTO t VALUES (2); CREATE OR REPLACE STREAM s ON VIEW v AT (STREAM => 's')",
    );
    expect(await unread()).toEqual(["2"]);
    await expect(sql("CREATE STREAM late ON TABLE sink AT (STREAM => 's')")).rejects.toThrow(
      "Change tracking is not enabled",
    );
  });

  test("only an owner's stream turns change tracking on", async () => {
    await sql(
      "CREATE ROLE r; GRANT ALL ON DATABASE db TO r; GRANT ALL ON SCHEMA public TO r; GRANT SELECT ON TABLE t TO r",
    );
    const create = () => session({ role: "R" })("CREATE STREAM s ON TABLE t");
    await expect(create()).rejects.toThrow("without CHANGE_TRACKING enabled");
    await sql("CREATE STREAM mine ON VIEW v");
    expect(await sql.records("SHOW TABLES LIKE 't'")).toMatchObject([{ change_tracking: "ON" }]);
    await create();
  });

  test.each([
    "CREATE OR REPLACE VIEW v AS SELECT a FROM t WHERE a < 100",
    "CREATE OR REPLACE TABLE t (a INT)",
    "ALTER TABLE t RENAME TO u",
    "ALTER TABLE t SET CHANGE_TRACKING = FALSE; ALTER TABLE t SET CHANGE_TRACKING = TRUE",
    "ALTER SCHEMA public SET DATA_RETENTION_TIME_IN_DAYS = 0, MAX_DATA_EXTENSION_TIME_IN_DAYS = 0; ALTER TABLE t SET DATA_RETENTION_TIME_IN_DAYS = 9",
  ])("it is stale after %s", async (change) => {
    await sql(`CREATE STREAM s ON VIEW v; ${change}`);
    expect(await isStale()).toBe(true);
    await expect(unread()).rejects.toThrow(/stale|cannot read from stream|Change tracking is not enabled/);
  });
});

// https://docs.snowflake.com/en/sql-reference/functions/system_stream_has_data
describe("SYSTEM$STREAM_HAS_DATA", () => {
  beforeEach(() => sql("CREATE STREAM s ON VIEW v APPEND_ONLY = TRUE"));

  test.each(["INSERT INTO t VALUES (200)", "INSERT INTO t SELECT 1 WHERE FALSE"])(
    "is true after %s, until consumed",
    async (insert) => {
      await sql(insert);
      expect([await hasData(), await unread()]).toEqual([true, []]);
      await sql(consume);
      expect(await hasData()).toBe(false);
    },
  );

  test("keeps a stream from going stale only while it is empty", async () => {
    const wait = async (days: number) => {
      account().advanceClock(days * DAY);
      return isStale();
    };
    expect([await wait(13), await hasData(), await wait(13)]).toEqual([false, false, false]);
    await sql("INSERT INTO t VALUES (2)");
    expect([await hasData(), await wait(2)]).toEqual([true, true]);
  });
});
