// What the real provider reads from an account. The sources are in github.com/snowflakedb/terraform-provider-snowflake.
import { DEFAULT_WAREHOUSE } from "../../../local";
import { freshAccount } from "../../support/account";

const { sql, session } = freshAccount();

// https://docs.snowflake.com/en/sql-reference/functions/current_session
test("each session has an id of its own, in digits", async () => {
  const ids = await Promise.all(
    [sql, sql, session()].map(async (each) => (await each("SELECT CURRENT_SESSION()"))[0]![0]),
  );
  expect(ids[0]).toMatch(/^\d+$/);
  expect(ids.map((id) => id === ids[0])).toEqual([true, true, false]);
});

// pkg/sdk/tasks_gen.go scans the column into a string that cannot be NULL.
test("a child task has text in allow_overlapping_execution", async () => {
  await sql("CREATE TASK a SCHEDULE = '5 MINUTE' AS SELECT 1; CREATE TASK b AFTER a AS SELECT 1");
  expect((await sql.records("SHOW TASKS")).map((row) => row.allow_overlapping_execution)).toEqual(["false", "null"]);
});

// pkg/snowflake/parser_test.go
test.each([
  ["", "lag = '1 hour' refresh_mode = 'AUTO' initialize = 'ON_CREATE'"],
  [
    "INITIALIZE = ON_SCHEDULE COMMENT = 'as is' REFRESH_MODE = FULL",
    "comment = 'as is' lag = '1 hour' refresh_mode = 'FULL' initialize = 'ON_SCHEDULE'",
  ],
])("a dynamic table's text has its options rewritten: %s", async (written, shown) => {
  await sql(`CREATE TABLE t (a INT);
    CREATE DYNAMIC TABLE d WAREHOUSE = "${DEFAULT_WAREHOUSE}" TARGET_LAG = '1 hour' ${written} AS -- why\nSELECT a FROM t`);
  expect((await sql.records("SHOW DYNAMIC TABLES"))[0]!.text).toBe(
    `CREATE DYNAMIC TABLE d ${shown} warehouse = ${DEFAULT_WAREHOUSE} as -- why\nSELECT a FROM t`,
  );
});
