import { freshAccount } from "../../support/account";

const { sql } = freshAccount();

const references = (listing: string, columns: string, view = `"DB"."PUBLIC"."V"`): ReturnType<typeof sql> =>
  sql(`SELECT ${columns} FROM TABLE (SNOWFLAKE.INFORMATION_SCHEMA.${listing} (
    REF_ENTITY_NAME => '${view}', REF_ENTITY_DOMAIN => 'VIEW')) ORDER BY 1`);
const policies = (): ReturnType<typeof sql> =>
  references("POLICY_REFERENCES", "policy_kind, policy_name, ref_column_name, ref_arg_column_names");
const metrics = (): ReturnType<typeof sql> => references("DATA_METRIC_FUNCTION_REFERENCES", "metric_name, schedule");

const MASK = "ALTER VIEW v MODIFY COLUMN name SET MASKING POLICY mask";

beforeEach(() =>
  sql(`
    CREATE TABLE t (id INT, name VARCHAR);
    CREATE VIEW v AS SELECT * FROM t;
    CREATE MASKING POLICY mask AS (value VARCHAR) RETURNS VARCHAR -> '***';
    CREATE ROW ACCESS POLICY few AS (id INT) RETURNS BOOLEAN -> id < 3`),
);

test("M4, R1: what is attached to a view is listed, and goes when the view is replaced", async () => {
  await sql(`${MASK};
    ALTER VIEW v ADD ROW ACCESS POLICY few ON (id);
    ALTER VIEW v SET DATA_METRIC_SCHEDULE = 'USING CRON 0 6 * * * UTC';
    ALTER VIEW v ADD DATA METRIC FUNCTION SNOWFLAKE.CORE.NULL_COUNT ON (name)`);
  expect(await policies()).toEqual([
    ["MASKING_POLICY", "MASK", "NAME", null],
    ["ROW_ACCESS_POLICY", "FEW", null, '[ "ID" ]'],
  ]);
  expect(await metrics()).toEqual([["NULL_COUNT", "0 6 * * * UTC"]]);
  await sql("CREATE OR REPLACE VIEW v COPY GRANTS AS SELECT * FROM t");
  expect([await policies(), await metrics()]).toEqual([[], []]);
  await expect(references("POLICY_REFERENCES", "*", "nothing")).rejects.toThrow("does not exist");
});

test("M3, M4: an attached policy stays, and another takes its place only by force", async () => {
  await sql(MASK);
  await expect(sql("DROP MASKING POLICY mask")).rejects.toMatchObject({ code: "003531" });
  await expect(sql(MASK)).rejects.toThrow("already attached to another masking policy");
  await sql(`${MASK} FORCE; ALTER VIEW v MODIFY COLUMN name UNSET MASKING POLICY; DROP MASKING POLICY mask`);
  expect(await policies()).toEqual([]);
});

test("M6, M7: no row is read through a policy, since none is applied", async () => {
  await sql(`${MASK}; CREATE VIEW above AS SELECT * FROM v; CREATE STREAM s ON VIEW v`);
  for (const name of ["v", "above", "s"]) {
    await expect(sql(`INSERT INTO t SELECT id, name FROM ${name}`)).rejects.toThrow(
      "does not support reading DB.PUBLIC.V",
    );
  }
});
