import { freshAccount } from "../../support/account";

const { sql, session, account } = freshAccount();
beforeEach(() => sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)"));
const stored = async () => (await session()("SELECT a FROM t ORDER BY a")).flat();

// https://docs.snowflake.com/en/sql-reference/transactions
describe("transactions", () => {
  test("others see nothing before the commit, and nothing after a rollback", async () => {
    await sql("BEGIN; INSERT INTO t VALUES (2)");
    expect(await stored()).toEqual(["1"]);
    await sql("COMMIT; BEGIN TRANSACTION; TRUNCATE t; ROLLBACK");
    expect(await stored()).toEqual(["1", "2"]);
  });

  test("a statement's own transaction is not the current one", async () => {
    const isOpen = "SELECT CURRENT_TRANSACTION() IS NOT NULL";
    expect([await sql(isOpen), await sql(`BEGIN; ${isOpen}`), await sql(`COMMIT; ${isOpen}`)].flat(2)).toEqual([
      "false",
      "true",
      "false",
    ]);
  });

  test("DDL commits, even for a temporary table", async () => {
    await sql("BEGIN; INSERT INTO t VALUES (2); CREATE TEMPORARY TABLE x (a INT); ROLLBACK");
    expect(await stored()).toEqual(["1", "2"]);
  });

  test("a failed statement undoes only itself", async () => {
    await sql("CREATE TABLE n (a INT NOT NULL); BEGIN; INSERT INTO t VALUES (2)");
    await expect(sql("INSERT ALL INTO t INTO n SELECT NULL")).rejects.toThrow("non-nullable");
    await expect(sql("SELECT 1 / (a - 2) FROM t")).rejects.toThrow("Division by zero");
    await sql("INSERT INTO t VALUES (3); COMMIT");
    expect(await stored()).toEqual(["1", "2", "3"]);
  });

  test("a transaction that cannot be restored after a failure says so, and commits nothing", async () => {
    await sql("BEGIN; INSERT INTO t SELECT a + 10 FROM t");
    await session()("INSERT INTO t VALUES (2)");
    await expect(sql("SELECT 1 / (a - 1) FROM t")).rejects.toThrow("Division by zero");
    await expect(sql("COMMIT")).rejects.toThrow("cannot go on with this transaction");
    expect(await stored()).toEqual(["1", "2"]);
  });

  test("without AUTOCOMMIT, DML opens a transaction, which the session's end rolls back", async () => {
    await sql("ALTER SESSION SET AUTOCOMMIT = FALSE; INSERT INTO t VALUES (2)");
    await sql.connection.close();
    expect(await stored()).toEqual(["1"]);
  });

  test("an update waits for another's commit and then sees it, while an insert does not wait", async () => {
    await sql("BEGIN; UPDATE t SET a = a + 10");
    const waiting = session()("BEGIN; INSERT INTO t VALUES (500); UPDATE t SET a = a * 2 WHERE a < 100; COMMIT");
    await session()("INSERT INTO t VALUES (100)");
    await sql("COMMIT");
    await waiting;
    expect(await stored()).toEqual(["22", "100", "500"]);
  });

  test("a wait ends at LOCK_TIMEOUT, or at a deadlock", async () => {
    await sql("CREATE TABLE u (a INT); BEGIN; DELETE FROM t");
    await expect(session({ parameters: { LOCK_TIMEOUT: "0" } })("DELETE FROM t")).rejects.toMatchObject({
      code: "000625",
    });
    const other = session();
    await other("BEGIN; DELETE FROM u");
    const outcomes = [other, sql].map((each, index) =>
      each(`DELETE FROM ${"tu"[index]}`).then(
        () => "done",
        (error: Error) => each("ROLLBACK").then(() => /deadlock/.exec(error.message)?.[0]),
      ),
    );
    expect((await Promise.all(outcomes)).sort()).toEqual(["deadlock", "done"]);
  });
});

describe("sessions", () => {
  test.each(["constructor", "__proto__"])("a role may be named %s", async (role) => {
    await sql(
      `CREATE ROLE "${role}"; GRANT USAGE ON DATABASE db TO "${role}"; GRANT USAGE ON SCHEMA public TO "${role}"`,
    );
    const odd = session({ role });
    await expect(odd("SELECT * FROM t")).rejects.toMatchObject({ code: "002003" });
    await sql(`GRANT SELECT ON TABLE t TO "${role}"`);
    expect(await odd("SELECT 1 FROM t LIMIT 0")).toEqual([]);
  });

  // user-guide/queries-cte: a recursion has no limit of its own. sql-reference/parameters: the lower timeout holds.
  test.each([
    ["session", "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1"],
    ["warehouse", "CREATE WAREHOUSE brief STATEMENT_TIMEOUT_IN_SECONDS = 1"],
  ])("an endless recursion ends at the timeout of the %s", async (_level, limit) => {
    const limited = session();
    await limited(limit);
    const endless = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT MAX(n) FROM r";
    await expect(limited(endless)).rejects.toMatchObject({ code: "000630" });
    expect(await limited("SELECT 1")).toEqual([["1"]]);
  });

  test("rows need a warehouse, and metadata does not", async () => {
    const bare = session({ warehouse: undefined });
    await bare("SELECT 1; CREATE VIEW v AS SELECT a FROM t; SHOW TABLES");
    await expect(bare("SELECT a FROM v")).rejects.toMatchObject({ code: "000606" });
    await bare("CREATE WAREHOUSE w AUTO_RESUME = FALSE INITIALLY_SUSPENDED = TRUE");
    await expect(bare("INSERT INTO t VALUES (2)")).rejects.toThrow("suspended");
    expect(await bare("ALTER WAREHOUSE w RESUME; SELECT a FROM v")).toEqual([["1"]]);
  });

  // https://docs.snowflake.com/en/sql-reference/parameters
  test("a parameter is the session's, else the account's, else the default", async () => {
    const day = "SELECT '2026-01-31'::DATE::VARCHAR";
    await sql("ALTER ACCOUNT SET DATE_OUTPUT_FORMAT = 'YYYY'; ALTER SESSION SET DATE_OUTPUT_FORMAT = 'DD'");
    expect([await sql(day), await session()(day)].flat(2)).toEqual(["31", "2026"]);
    expect(await sql(`ALTER ACCOUNT UNSET DATE_OUTPUT_FORMAT; ALTER SESSION UNSET DATE_OUTPUT_FORMAT; ${day}`)).toEqual(
      [["2026-01-31"]],
    );
    await expect(sql("ALTER SESSION SET TIMEZONE = 'Mars/Olympus'")).rejects.toThrow("invalid value");
  });

  test("variables hold values and names", async () => {
    await sql("SET (name, n) = ('t', (SELECT max(a) + 1 FROM t))");
    expect(await sql("SELECT a + $n FROM IDENTIFIER($name)")).toEqual([["3"]]);
    await expect(session()("SELECT $n")).rejects.toThrow("does not exist");
  });

  // https://docs.snowflake.com/en/user-guide/query-size-limits
  test("a request holds one statement of at most 1 MB", async () => {
    await expect(sql(`SELECT '${"é".repeat(530_000)}'`)).rejects.toThrow("1 MB");
    await expect(sql.connection.execute("SELECT 1; SELECT 2")).rejects.toMatchObject({ code: "000008" });
  });

  test("a statement is cancelled at its timeout, and the session goes on", async () => {
    await sql("ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS = 1; BEGIN; INSERT INTO t VALUES (2)");
    await expect(sql("SELECT max(random()) FROM TABLE(GENERATOR(ROWCOUNT => 1000000000000))")).rejects.toMatchObject({
      code: "000630",
    });
    await sql("ALTER SESSION UNSET STATEMENT_TIMEOUT_IN_SECONDS; COMMIT");
    expect(await stored()).toEqual(["1", "2"]);
  });

  test("an observer sees each statement and its translation, and can make it fail", async () => {
    const translated: string[] = [];
    const stop = account().observe({
      beforeStatement: ({ sql }) => (sql.startsWith("DELETE") ? Promise.reject(new Error("injected")) : undefined),
      translated: (text) => translated.push(text),
    });
    await expect(sql("SELECT a FROM t; DELETE FROM t")).rejects.toThrow("injected");
    stop();
    expect(await stored()).toEqual(["1"]);
    expect(translated).toEqual([expect.stringMatching(/^SELECT/)]);
  });
});

// https://docs.snowflake.com/en/user-guide/security-access-control-privileges
describe("grants", () => {
  const as = (role: string) => session({ role });
  beforeEach(() => sql("CREATE ROLE r; GRANT USAGE ON DATABASE db TO ROLE r; GRANT USAGE ON SCHEMA public TO ROLE r"));

  test("an object is hidden without a privilege, and each action needs its own", async () => {
    await expect(as("R")("SELECT a FROM t")).rejects.toThrow("does not exist or not authorized");
    expect(await as("R")("SHOW TABLES")).toEqual([]);
    await sql("GRANT SELECT ON ALL TABLES IN SCHEMA public TO ROLE r");
    expect(await as("R")("SELECT a FROM t")).toEqual([["1"]]);
    for (const statement of [
      "INSERT INTO t VALUES (1)",
      "TRUNCATE t",
      "DROP TABLE t",
      "CREATE TABLE u (a INT)",
      "GRANT INSERT ON TABLE t TO ROLE r",
    ]) {
      await expect(as("R")(statement)).rejects.toMatchObject({ code: "003001" });
    }
    await sql("REVOKE USAGE ON SCHEMA public FROM ROLE r");
    await expect(as("R")("SELECT a FROM t")).rejects.toThrow("Schema 'DB.PUBLIC' does not exist");
  });

  test("a temporary table needs no privilege", async () => {
    expect(await as("R")("CREATE TEMPORARY TABLE x AS SELECT 1 a; SELECT a FROM x")).toEqual([["1"]]);
  });

  test("a view reads with its owner's rights, and keeps its grants only with COPY GRANTS", async () => {
    await sql(
      "CREATE VIEW v AS SELECT a FROM t; GRANT SELECT ON VIEW v TO ROLE r; CREATE OR REPLACE VIEW v COPY GRANTS AS SELECT a FROM t",
    );
    expect(await as("R")("SELECT a FROM v")).toEqual([["1"]]);
    await sql("CREATE OR REPLACE VIEW v AS SELECT a FROM t");
    await expect(as("R")("SELECT a FROM v")).rejects.toThrow("not authorized");
  });

  test("future grants reach new objects, and a role passes its privileges up", async () => {
    await sql(
      "CREATE ROLE boss; GRANT ROLE r TO ROLE boss; GRANT SELECT ON FUTURE TABLES IN SCHEMA public TO ROLE r; CREATE TABLE u AS SELECT 2 a",
    );
    expect(await as("BOSS")("SELECT a FROM u")).toEqual([["2"]]);
    expect(await sql.records("SHOW FUTURE GRANTS IN SCHEMA public")).toMatchObject([
      { privilege: "SELECT", grant_on: "TABLE", grantee_name: "R" },
    ]);
    await expect(sql("GRANT ROLE boss TO ROLE r")).rejects.toThrow("cycle");
  });

  test("a role that is dropped and made again starts with nothing", async () => {
    expect(await sql.records("SHOW GRANTS TO ROLE r")).toMatchObject([{ name: "DB" }, { name: "DB.PUBLIC" }]);
    expect(await sql("DROP ROLE r; CREATE ROLE r; SHOW GRANTS TO ROLE r")).toEqual([]);
  });

  test("a privilege must fit its object", () =>
    expect(sql("GRANT OPERATE ON TABLE t TO ROLE r")).rejects.toThrow("Invalid object type"));
});

describe("metadata", () => {
  // https://docs.snowflake.com/en/sql-reference/info-schema/columns
  test("COLUMNS has canonical types, with sizes apart", async () => {
    await sql("CREATE TABLE u (s STRING(7) NOT NULL COMMENT 'it''s', n DECIMAL(9,2), d DATETIME)");
    expect(
      await sql(`SELECT data_type, character_maximum_length, numeric_scale, is_nullable, comment
        FROM information_schema.columns WHERE table_name = 'U' ORDER BY ordinal_position`),
    ).toEqual([
      ["TEXT", "7", null, "NO", "it's"],
      ["NUMBER", null, "2", "YES", null],
      ["TIMESTAMP_NTZ", null, null, "YES", null],
    ]);
  });

  test("a listing can be queried", async () => {
    await sql("CREATE TABLE t_2 (a INT); CREATE TABLE tx2 (a INT); COMMENT ON TABLE t IS 'first'");
    expect(await sql(`SHOW TABLES LIKE 't\\\\_%'; SELECT "name" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))`)).toEqual([
      ["T_2"],
    ]);
    expect(await sql(`SHOW TABLES IN DATABASE db LIMIT 1 ->> SELECT "name", "rows", "comment" FROM $1`)).toEqual([
      ["T", "1", "first"],
    ]);
    expect(await sql("SELECT sum(row_count), count(*) FROM db.information_schema.tables")).toEqual([["1", "3"]]);
  });

  test("a result keeps its values when it is read again", async () => {
    const first = await sql(
      `SELECT 1.50::NUMBER(9,2) n, X'00FF' b, {'a': [1]} o, '2026-01-01 10:00 +02:00'::TIMESTAMP_TZ z, 'a\\0''' s, 0.1::FLOAT f, NULL u`,
    );
    expect(await sql("SELECT * FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))")).toEqual(first);
  });

  test("GET_DDL gives a statement that makes the table again", async () => {
    await sql(
      `CREATE TABLE u ("a b" INT NOT NULL DEFAULT 1 COMMENT 'it''s', c DATE, PRIMARY KEY ("a b")) COMMENT = 'x'`,
    );
    const described = await sql("DESCRIBE TABLE u");
    const ddl = (await sql("SELECT GET_DDL('table', 'u')"))[0]![0];
    expect(await sql(`DROP TABLE u; ${ddl} DESCRIBE TABLE u`)).toEqual(described);
  });

  test("a warehouse shows its size and parameters", async () => {
    await sql(
      "CREATE WAREHOUSE w WITH WAREHOUSE_SIZE = XSMALL MAX_CONCURRENCY_LEVEL = 2; ALTER WAREHOUSE w SET WAREHOUSE_SIZE = 'x2large'",
    );
    expect(await sql.records("SHOW WAREHOUSES LIKE 'w'")).toMatchObject([{ size: "2X-Large", auto_suspend: "600" }]);
    expect(await sql.records("SHOW PARAMETERS LIKE 'max%' IN WAREHOUSE w")).toMatchObject([
      { value: "2", level: "WAREHOUSE" },
    ]);
  });
});
