import { freshAccount } from "../../support/account";

const { sql, session } = freshAccount();
beforeEach(() => sql("CREATE TABLE t (a INT)"));

const define = (body: string, rights = "CALLER", parameters = "") =>
  sql(
    `CREATE OR REPLACE PROCEDURE p(${parameters}) RETURNS VARCHAR LANGUAGE SQL EXECUTE AS ${rights} AS $$ ${body} $$`,
  );
const stored = async () => (await sql("SELECT a FROM t ORDER BY a")).flat();

// sql-reference/sql/call
test("a call converts its arguments and its result, and sees no variable of its caller", async () => {
  await define("BEGIN RETURN facts:k::INT + n; END", "CALLER", "facts VARIANT, n INT");
  const caller =
    "DECLARE n INT DEFAULT 9; v VARCHAR; BEGIN CALL p(OBJECT_CONSTRUCT('k', :n), '2') INTO :v; RETURN v || n; END";
  expect(await sql(caller)).toEqual([["119"]]);
  expect(await sql.records("CALL p(NULL, 1)")).toEqual([{ P: null }]);
  for (const args of ["", "NULL", "NULL, 1, 2", "'{}', 1", "NULL, CURRENT_DATE"])
    await expect(sql(`CALL p(${args})`)).rejects.toThrow("Invalid argument types for function 'P'");
  await expect(define("BEGIN RETURN n; END")).rejects.toThrow("invalid identifier 'N'");
});

test("a procedure that calls itself is stopped", async () => {
  await define("BEGIN CALL p(); END");
  await expect(sql("CALL p()")).rejects.toThrow("nested more than");
});

// sql-reference/transactions
describe("transactions", () => {
  test("a procedure joins its caller's, and its stream moves at that commit", async () => {
    await sql("CREATE TABLE source (a INT); CREATE STREAM s ON TABLE source; INSERT INTO source VALUES (1)");
    await define("BEGIN INSERT INTO t SELECT a FROM s; END");
    await sql("BEGIN; CALL p(); ROLLBACK");
    expect(await stored()).toEqual([]);
    await sql("BEGIN; CALL p(); CALL p(); COMMIT; CALL p()");
    expect(await stored()).toEqual(["1", "1"]);
  });

  test.each(["COMMIT", "ROLLBACK", "CREATE TABLE u (a INT)"])("it cannot end its caller's by %s", async (statement) => {
    await define(`BEGIN ${statement}; END`);
    await expect(sql("BEGIN; INSERT INTO t VALUES (1); CALL p()")).rejects.toThrow("started at a different scope");
    expect(await stored()).toEqual(["1"]);
    await sql("ROLLBACK; CALL p()");
    expect(await stored()).toEqual([]);
  });

  test("one that it leaves open is rolled back, and one inside its caller's is not supported", async () => {
    await define("BEGIN BEGIN TRANSACTION; INSERT INTO t VALUES (1); END");
    await expect(sql("CALL p()")).rejects.toThrow("is incomplete and it was rolled back");
    expect(await stored()).toEqual([]);
    await expect(sql("BEGIN; CALL p()")).rejects.toThrow("The local target does not support");
  });
});

// developer-guide/stored-procedure/stored-procedures-rights
test("it takes USAGE, and runs with its caller's role unless it has its owner's", async () => {
  await sql("CREATE ROLE r; GRANT USAGE ON DATABASE db TO ROLE r; GRANT USAGE ON SCHEMA public TO ROLE r");
  const other = session({ role: "R" });
  const body = "BEGIN INSERT INTO t VALUES (1); RETURN CURRENT_ROLE(); END";
  await define(body);
  await expect(other("CALL p()")).rejects.toThrow("Unknown function P");
  await sql("GRANT USAGE ON PROCEDURE p() TO ROLE r");
  await expect(other("CALL p()")).rejects.toThrow("does not exist or not authorized");
  await sql(`CREATE OR REPLACE PROCEDURE p() COPY GRANTS RETURNS VARCHAR LANGUAGE SQL AS ${body}`);
  expect([await other("CALL p()"), await other("SELECT CURRENT_ROLE()")]).toEqual([[["ACCOUNTADMIN"]], [["R"]]]);
});

test.each(["ALTER SESSION SET QUERY_TAG = 'x'", "USE SCHEMA public", "SELECT $v"])(
  "only caller's rights allow %s",
  async (statement) => {
    await define(`BEGIN ${statement}; END`);
    await sql("SET v = 1; CALL p()");
    await define(`BEGIN ${statement}; END`, "OWNER");
    await expect(sql("CALL p()")).rejects.toThrow("owner's rights");
  },
);

// sql-reference/sql/show-procedures and info-schema/procedures
test("it is listed until it is dropped, and its statements are in the query history", async () => {
  await sql(`CREATE PROCEDURE p(a INT) RETURNS VARCHAR LANGUAGE SQL COMMENT = 'mine' AS 'BEGIN DELETE FROM t; END';
    ALTER SESSION SET QUERY_TAG = 'x'; CALL p(1)`);
  expect(
    await sql("SELECT QUERY_TYPE, WAREHOUSE_SIZE FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY()) WHERE QUERY_TAG = 'x'"),
  ).toEqual([
    ["CALL", null],
    ["DELETE", "X-Small"],
  ]);
  expect(await sql.records("SHOW USER PROCEDURES")).toMatchObject([{ arguments: "P(NUMBER) RETURN VARCHAR" }]);
  expect(await sql("SELECT PROCEDURE_DEFINITION, COMMENT FROM INFORMATION_SCHEMA.PROCEDURES")).toEqual([
    ["BEGIN DELETE FROM t; END", "mine"],
  ]);
  expect(await sql("DROP PROCEDURE p(INT); SHOW PROCEDURES")).toEqual([]);
});
