import { freshAccount } from "../../support/account";

const { sql, session } = freshAccount();
const types = async (table: string) => (await sql(`DESCRIBE TABLE ${table}`)).map(([name, type]) => `${name} ${type}`);

describe("creating", () => {
  test("a name is taken once, by one kind of object", async () => {
    await sql("CREATE TABLE t (a INT); INSERT INTO t VALUES (1); CREATE TABLE IF NOT EXISTS t (b INT)");
    expect(await sql("SELECT a FROM t")).toEqual([["1"]]);
    await expect(sql("CREATE TABLE t (a INT)")).rejects.toMatchObject({ code: "002002" });
    await expect(sql("CREATE OR REPLACE VIEW t AS SELECT 1 a")).rejects.toThrow("already exists as TABLE");
    await expect(sql("DROP VIEW IF EXISTS t")).rejects.toThrow("Object found is of type 'TABLE'");
  });

  // https://docs.snowflake.com/en/sql-reference/identifiers-syntax
  test("quoted names keep their case, and any character", async () => {
    await sql(
      `CREATE TABLE "it's;""" ("a" INT, "A" INT, tx INT, row_id INT); INSERT INTO "it's;""" VALUES (1, 2, 3, 4)`,
    );
    expect(await sql.records(`SELECT * FROM "it's;"""`)).toEqual([{ a: "1", A: "2", TX: "3", ROW_ID: "4" }]);
    await expect(sql("CREATE TABLE t (a INT, A INT)")).rejects.toThrow("duplicate column name 'A'");
  });

  // https://docs.snowflake.com/en/sql-reference/constraints-overview
  test("NOT NULL is enforced, and keys are only recorded", async () => {
    await sql(
      "CREATE TABLE p (id INT PRIMARY KEY); CREATE TABLE t (a INT NOT NULL, b INT REFERENCES p, PRIMARY KEY (b, a))",
    );
    expect(await sql("INSERT INTO t VALUES (1, 7), (1, 7)")).toEqual([["2"]]);
    await expect(sql("INSERT INTO t (b) VALUES (1)")).rejects.toMatchObject({ code: "100072" });
    expect(await sql.records("SHOW PRIMARY KEYS IN TABLE t")).toMatchObject([
      { column_name: "B", key_sequence: "1" },
      { column_name: "A", key_sequence: "2" },
    ]);
    expect(await sql.records("SHOW IMPORTED KEYS IN SCHEMA public")).toMatchObject([
      { pk_table_name: "P", pk_column_name: "ID", fk_table_name: "T", fk_column_name: "B" },
    ]);
  });

  test("a table can be made from a query over the table that it replaces, or like another", async () => {
    await sql("CREATE TABLE t (a NUMBER(5,1) NOT NULL DEFAULT 2); INSERT INTO t VALUES (1.5); CREATE TABLE u LIKE t");
    await sql("CREATE OR REPLACE TABLE t (b VARCHAR(4)) AS SELECT a FROM t; INSERT INTO u VALUES (DEFAULT)");
    expect(await sql("SELECT b, a FROM t, u")).toEqual([["1.5", "2.0"]]);
  });

  test("a replacement that fails leaves the table as it was", async () => {
    await sql("CREATE TABLE t AS SELECT 'x' a");
    await expect(sql("CREATE OR REPLACE TABLE t AS SELECT a::INT a FROM t")).rejects.toThrow("not recognized");
    expect(await sql("SELECT * FROM t")).toEqual([["x"]]);
  });

  // https://docs.snowflake.com/en/user-guide/tables-temp-transient
  test("a temporary table belongs to its session, and hides a table of its name", async () => {
    await sql("CREATE TABLE t AS SELECT 'lasting' a; CREATE TEMPORARY TABLE t AS SELECT 'temporary' a");
    expect(await sql("SELECT * FROM t")).toEqual([["temporary"]]);
    expect(await session()("SELECT * FROM t")).toEqual([["lasting"]]);
    expect(await sql("DROP TABLE t; SELECT * FROM t")).toEqual([["lasting"]]);
  });

  test("a schema takes its contents with it when it is renamed or dropped", async () => {
    await sql("CREATE SCHEMA s; CREATE TABLE t AS SELECT 1 a; ALTER SCHEMA s RENAME TO r");
    expect(await sql("SELECT * FROM r.t")).toEqual([["1"]]);
    await expect(sql("DROP SCHEMA r; CREATE SCHEMA r; SELECT * FROM r.t")).rejects.toMatchObject({ code: "002003" });
  });

  test.each([
    "CREATE TABLE t (a INT AUTOINCREMENT)",
    "CREATE TABLE t (a INT CHECK (a > 0))",
    "CREATE TABLE t (a INT) ENABLE_SCHEMA_EVOLUTION = TRUE",
    "CREATE SEQUENCE s",
    "ALTER SESSION SET QUOTED_IDENTIFIERS_IGNORE_CASE = TRUE",
  ])("what is not built is refused: %s", (statement) => expect(sql(statement)).rejects.toThrow("does not support"));
});

// https://docs.snowflake.com/en/sql-reference/sql/alter-table-column
describe("altering", () => {
  beforeEach(() =>
    sql("CREATE TABLE t (v VARCHAR(5), n NUMBER(5,2), b BINARY(2)); INSERT INTO t VALUES ('a', 123.45, NULL)"),
  );

  test("text can be lengthened, and a number's precision changed", async () => {
    await sql("ALTER TABLE t ALTER COLUMN v SET DATA TYPE VARCHAR(9), COLUMN n TYPE NUMBER(30,2)");
    expect(await types("t")).toEqual(["V VARCHAR(9)", "N NUMBER(30,2)", "B BINARY(2)"]);
    expect(await sql("SELECT n FROM t")).toEqual([["123.45"]]);
  });

  test.each(["v VARCHAR(4)", "v INT", "n NUMBER(9,3)", "n NUMBER(4,2)", "b BINARY(3)"])("%s is refused", (change) =>
    expect(sql(`ALTER TABLE t ALTER ${change}`)).rejects.toThrow("cannot change column"),
  );

  test("a new column fills old rows with its default", async () => {
    await sql(
      "ALTER TABLE t ADD COLUMN IF NOT EXISTS v INT; ALTER TABLE t ADD COLUMN d INT NOT NULL DEFAULT 4, e DATE",
    );
    expect(await sql("SELECT v, d, e FROM t")).toEqual([["a", "4", null]]);
    await expect(sql("ALTER TABLE t ADD COLUMN IF NOT EXISTS f INT DEFAULT 1")).rejects.toThrow("cannot be used");
    await expect(sql("ALTER TABLE t ADD COLUMN f INT NOT NULL")).rejects.toThrow("non-empty table");
  });

  test("a renamed column keeps its values, and a dropped one does not come back", async () => {
    await sql("ALTER TABLE t RENAME COLUMN v TO w; ALTER TABLE t DROP COLUMN b, n; ALTER TABLE t ADD n INT");
    expect(await sql.records("SELECT * FROM t")).toEqual([{ W: "a", N: null }]);
  });

  test("NOT NULL cannot be set over a null", async () => {
    await expect(sql("ALTER TABLE t ALTER b SET NOT NULL")).rejects.toThrow("contains null values");
    await expect(sql("ALTER TABLE t ALTER v SET NOT NULL; UPDATE t SET v = NULL")).rejects.toThrow("non-nullable");
    expect(await sql("ALTER TABLE t ALTER v DROP NOT NULL; UPDATE t SET v = NULL; SELECT v FROM t")).toEqual([[null]]);
  });

  test("two tables can swap their names", async () => {
    await sql("CREATE TABLE u AS SELECT 1 x; ALTER TABLE t SWAP WITH u");
    expect(await sql("SELECT x, v FROM t, u")).toEqual([["1", "a"]]);
  });

  // https://docs.snowflake.com/en/sql-reference/sql/alter-table
  test("a swap needs both tables, and each takes its grants, its age and its streams along", async () => {
    await sql(`
      CREATE SCHEMA other; CREATE TABLE other.u (x INT); USE SCHEMA public; CREATE STREAM s ON TABLE other.u;
      CREATE ROLE r; GRANT SELECT ON TABLE other.u TO ROLE r; CREATE TEMPORARY TABLE scratch (x INT)`);
    const created = async (schema: string, name: string) =>
      (await sql.records(`SHOW TABLES LIKE '${name}' IN SCHEMA ${schema}`))[0]?.created_on;
    const age = await created("other", "U");
    await sql("ALTER TABLE t SWAP WITH other.u; INSERT INTO t VALUES (7)");
    expect(await created("public", "T")).toBe(age);
    expect((await sql.records("SHOW GRANTS ON TABLE t")).map((row) => row.grantee_name)).toContain("R");
    expect((await sql.records("SHOW GRANTS ON TABLE other.u")).map((row) => row.grantee_name)).not.toContain("R");
    expect(await sql("SELECT x FROM s")).toEqual([["7"]]);
    await expect(sql("ALTER TABLE t SWAP WITH scratch")).rejects.toThrow("temporary");
    await expect(sql("ALTER TABLE t SWAP WITH nothing")).rejects.toThrow("does not exist");
  });
});

// https://docs.snowflake.com/en/sql-reference/sql/create-view
describe("views", () => {
  test("names are found from the view's own schema, each time it is read", async () => {
    await sql(
      "CREATE TABLE t AS SELECT 1 a; CREATE VIEW v (b) AS SELECT a FROM t; CREATE OR REPLACE TABLE t AS SELECT 2 a",
    );
    expect(await sql("CREATE SCHEMA s; CREATE TABLE t AS SELECT 3 a; SELECT b FROM public.v")).toEqual([["2"]]);
  });

  test("a change to its table breaks it", async () => {
    await sql("CREATE TABLE t (a INT); CREATE VIEW v AS SELECT * FROM t; ALTER TABLE t ADD b INT");
    await expect(sql("SELECT a FROM v")).rejects.toThrow("declared 1 column(s), but view query produces 2");
    await expect(sql("DROP TABLE t; SELECT a FROM v")).rejects.toThrow("Failure during expansion of view");
  });

  test("it cannot be written, or read itself", async () => {
    await sql("CREATE VIEW v AS SELECT 1 a");
    await expect(sql("INSERT INTO v VALUES (1)")).rejects.toThrow("must be a table");
    await expect(sql("CREATE OR REPLACE VIEW v AS SELECT a FROM v")).rejects.toThrow("refers to itself");
  });
});

// https://docs.snowflake.com/en/developer-guide/udf/sql/udf-sql-tabular-functions
test("a table function takes its arguments by position or by name, and must return what it declares", async () => {
  await sql(`CREATE TABLE t AS SELECT * FROM VALUES (1), (2), (3) v (a);
    CREATE FUNCTION above(least INT) RETURNS TABLE (n INT) AS $$ SELECT a FROM t WHERE a > least $$`);
  expect(await sql("SELECT n FROM TABLE(above(2)) UNION ALL SELECT n FROM TABLE(above(least => 2))")).toEqual([
    ["3"],
    ["3"],
  ]);
  expect(await sql("SELECT count(*) FROM t, TABLE(above(t.a))")).toEqual([["3"]]);
  await expect(sql("CREATE FUNCTION f() RETURNS TABLE (d DATE) AS 'SELECT 1'")).rejects.toThrow("incompatible");
  await expect(sql("DROP FUNCTION above(INT); SELECT * FROM TABLE(above(1))")).rejects.toThrow(
    "Unknown table function",
  );
});

// https://docs.snowflake.com/en/sql-reference/sql/create-dynamic-table
describe("dynamic tables", () => {
  const create = (query: string, options = "TARGET_LAG = '1 minute'") =>
    sql(`CREATE OR REPLACE DYNAMIC TABLE d ${options} WAREHOUSE = local_wh AS ${query}`);
  beforeEach(() => sql("CREATE TABLE t (a INT)"));

  test("it follows its query, and is read-only", async () => {
    await create("SELECT sum(a) total FROM t", "TARGET_LAG = DOWNSTREAM");
    expect(await sql("INSERT INTO t VALUES (1), (2); SELECT total FROM d")).toEqual([["3"]]);
    await expect(sql("DELETE FROM d")).rejects.toThrow("must be a table");
  });

  test("its lag is a minute at least, and it reads no stream", async () => {
    await expect(create("SELECT a FROM t", "TARGET_LAG = '59 seconds'")).rejects.toThrow("TARGET_LAG");
    await sql("CREATE STREAM s ON TABLE t");
    await expect(create("SELECT a FROM s")).rejects.toThrow("cannot read from a stream");
  });
});
