// What dbt-snowflake relies on, for a run without Python.
import { freshAccount } from "../support/account";

const { sql, session } = freshAccount();

// https://docs.snowflake.com/en/sql-reference/sql/create-view
test("a temporary view belongs to its session, and hides a table of its name", async () => {
  await sql("CREATE TABLE t AS SELECT 1 AS a; CREATE TEMPORARY VIEW t AS SELECT 2 AS a");
  expect([await sql("SELECT a FROM t"), await session()("SELECT a FROM t")]).toEqual([[["2"]], [["1"]]]);
  expect(await sql("DROP VIEW t; SELECT a FROM t")).toEqual([["1"]]);
});

// https://docs.snowflake.com/en/sql-reference/sql/show-objects
test("SHOW OBJECTS tells dynamic tables apart, and has its own error for a missing schema", async () => {
  await sql(
    "CREATE TABLE t (a INT); CREATE DYNAMIC TABLE d TARGET_LAG = '1 day' WAREHOUSE = LOCAL_WH AS SELECT a FROM t",
  );
  expect(await sql.records("SHOW OBJECTS IN db.public")).toMatchObject([
    { name: "D", is_dynamic: "Y", is_iceberg: "N" },
    { name: "T", is_dynamic: "N", is_iceberg: "N" },
  ]);
  await expect(sql("SHOW OBJECTS IN db.missing")).rejects.toMatchObject({ code: "002043", sqlState: "02000" });
});

test("QUOTED_IDENTIFIERS_IGNORE_CASE can be switched off, and is not supported on", async () => {
  await sql(
    "ALTER SESSION SET QUOTED_IDENTIFIERS_IGNORE_CASE = FALSE; ALTER SESSION UNSET QUOTED_IDENTIFIERS_IGNORE_CASE",
  );
  await expect(sql("ALTER SESSION SET QUOTED_IDENTIFIERS_IGNORE_CASE = TRUE")).rejects.toThrow("does not support");
});
