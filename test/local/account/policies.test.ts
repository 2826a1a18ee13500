import { freshAccount } from "../../support/account";

const { sql, session } = freshAccount();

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

describe("on a table", () => {
  const reader = (): typeof sql => session({ role: "READER" });
  const maskWhen = (condition: string): ReturnType<typeof sql> =>
    sql(`ALTER MASKING POLICY mask SET BODY -> IFF(${condition}, '***', value)`);

  beforeEach(() =>
    sql(`
      INSERT INTO t VALUES (1, 'Ann'), (5, 'Bob');
      CREATE STREAM s ON VIEW v SHOW_INITIAL_ROWS = TRUE;
      ALTER TABLE t MODIFY COLUMN name SET MASKING POLICY mask;
      CREATE ROLE reader;
      GRANT USAGE ON DATABASE db TO ROLE reader;
      GRANT USAGE ON SCHEMA public TO ROLE reader;
      GRANT SELECT ON VIEW v TO ROLE reader`),
  );

  test("M6, M7: every reference is masked, for the owner too, and a copy stores the mask", async () => {
    for (const name of ["t", "v", "s"])
      expect(await sql(`SELECT DISTINCT LOWER(name) FROM ${name}`)).toEqual([["***"]]);
    expect(await sql("SELECT id FROM t WHERE name = 'Ann'")).toEqual([]);
    expect(await sql("DELETE FROM t WHERE name = 'Ann'")).toEqual([["0"]]);
    await sql("CREATE TABLE copy AS SELECT * FROM t; UPDATE t SET name = name || '!' WHERE id = 1");
    await sql("ALTER TABLE t MODIFY COLUMN name UNSET MASKING POLICY");
    expect(await sql("SELECT t.name, copy.name FROM t JOIN copy USING (id) ORDER BY id")).toEqual([
      ["***!", "***"],
      ["Bob", "***"],
    ]);
  });

  test("M8: IS_ROLE_IN_SESSION follows the session's hierarchy, and INVOKER_ROLE unmasks a view for everyone", async () => {
    const seen = (): ReturnType<typeof sql> => reader()("SELECT name FROM v WHERE id = 1");
    await maskWhen("NOT IS_ROLE_IN_SESSION('DPO')");
    expect(await seen()).toEqual([["***"]]);
    await sql("CREATE ROLE dpo; GRANT ROLE dpo TO ROLE reader");
    expect(await seen()).toEqual([["Ann"]]);
    await maskWhen("INVOKER_ROLE() <> 'ACCOUNTADMIN'");
    expect(await seen()).toEqual([["Ann"]]);
  });

  test("M9: a dynamic table holds what its owner sees, unless it has a policy of its own", async () => {
    await maskWhen("CURRENT_ROLE() <> 'ACCOUNTADMIN'");
    for (const [columns, name] of [
      ["", "Ann"],
      ["(name WITH MASKING POLICY mask)", "***"],
    ]) {
      await sql(`
        CREATE OR REPLACE DYNAMIC TABLE d ${columns} TARGET_LAG = '1 hour' WAREHOUSE = local_wh AS SELECT name FROM t WHERE id = 1;
        GRANT SELECT ON DYNAMIC TABLE d TO ROLE reader`);
      expect(await reader()("SELECT * FROM d")).toEqual([[name]]);
    }
  });

  test("M2, M4: types must match, a policy may read other columns, and it follows a rename", async () => {
    await expect(sql("CREATE MASKING POLICY p AS (v INT) RETURNS VARCHAR -> 'x'")).rejects.toThrow("mismatch");
    await expect(sql("ALTER TABLE t ADD COLUMN born DATE WITH MASKING POLICY mask")).rejects.toThrow("does not match");
    await sql(`
      CREATE MASKING POLICY low AS (v VARCHAR, n INT) RETURNS VARCHAR -> IFF(n < 3, NULL, v);
      ALTER TABLE t MODIFY COLUMN name SET MASKING POLICY low USING (name, id) FORCE;
      ALTER TABLE t RENAME COLUMN name TO called;
      ALTER MASKING POLICY low RENAME TO lower`);
    expect(await sql("SELECT called FROM t ORDER BY id")).toEqual([[null], ["Bob"]]);
  });

  test("R2, R3: a row access policy hides rows from every statement, and never blocks an insert", async () => {
    await sql("ALTER TABLE t ADD ROW ACCESS POLICY few ON (id)");
    for (const name of ["t", "s"]) expect(await sql(`SELECT id FROM ${name}`)).toEqual([["1"]]);
    await sql("MERGE INTO t USING (SELECT 5 AS id) n ON t.id = n.id WHEN NOT MATCHED THEN INSERT (id) VALUES (n.id)");
    await sql("UPDATE t SET id = 2; DELETE FROM t; ALTER TABLE t DROP ROW ACCESS POLICY few");
    expect(await sql("SELECT id FROM t")).toEqual([["5"], ["5"]]);
    await sql("CREATE ROW ACCESS POLICY named AS (name VARCHAR) RETURNS BOOLEAN -> TRUE");
    await expect(sql("ALTER TABLE t ADD ROW ACCESS POLICY named ON (name)")).rejects.toThrow("both");
  });
});
