// https://docs.snowflake.com/en/user-guide/object-clone and /sql-reference/sql/create-clone
import { sharedAccount } from "../../support/account";

const { sql, session } = sharedAccount(`
  CREATE ROLE reader;
  CREATE ROLE developer;
  CREATE DATABASE outside;
  CREATE TABLE outside.public.t (k INT);
  CREATE MASKING POLICY outside.public.hidden AS (v VARCHAR) RETURNS VARCHAR -> 'outside';
  USE DATABASE db;
  CREATE MASKING POLICY hidden AS (v VARCHAR) RETURNS VARCHAR -> 'masked';
  CREATE TABLE t (k INT, v VARCHAR WITH MASKING POLICY hidden, w VARCHAR WITH MASKING POLICY outside.public.hidden);
  CREATE TABLE log (k INT);
  CREATE VIEW by_full_name AS SELECT k FROM db.public.t;
  CREATE VIEW by_short_name AS SELECT k FROM t;
  CREATE STREAM on_table ON TABLE t;
  CREATE STREAM on_view ON VIEW by_full_name;
  CREATE STREAM on_outside ON TABLE outside.public.t;
  CREATE DYNAMIC TABLE d TARGET_LAG = '1 day' WAREHOUSE = LOCAL_WH AS SELECT k FROM log;
  CREATE TASK writes WAREHOUSE = LOCAL_WH SCHEDULE = '60 MINUTE' AS INSERT INTO db.public.log VALUES (1);
  ALTER TASK writes RESUME;
  CREATE PROCEDURE also_writes() RETURNS VARCHAR LANGUAGE SQL AS $$ BEGIN INSERT INTO db.public.log VALUES (2); END $$;
  GRANT USAGE ON DATABASE db TO ROLE reader;
  GRANT USAGE ON SCHEMA public TO ROLE reader;
  GRANT SELECT ON TABLE t TO ROLE reader;
  INSERT INTO t VALUES (1, 'a', 'b');
  INSERT INTO outside.public.t VALUES (1);
  CREATE DATABASE copy CLONE db COMMENT = 'a copy';
  INSERT INTO db.public.t (k) VALUES (2);
  INSERT INTO copy.public.t (k) VALUES (3);
  INSERT INTO outside.public.t VALUES (4)`);

const keys = async (name: string) => (await sql(`SELECT k FROM ${name} ORDER BY k`)).flat().join();

test("a clone has the rows of its moment, and each side goes its own way", async () => {
  expect([await keys("db.public.t"), await keys("copy.public.t")]).toEqual(["1,2", "1,3"]);
  expect(await sql.records("SHOW DATABASES LIKE 'COPY'")).toMatchObject([{ comment: "a copy" }]);
});

test("a full name in a view still means the original", async () => {
  expect([await keys("copy.public.by_full_name"), await keys("copy.public.by_short_name")]).toEqual(["1,2", "1,3"]);
});

test("a stream loses its unread rows, and follows its table only if that was cloned", async () => {
  expect(await keys("db.public.on_table")).toBe("1,2");
  expect(await keys("copy.public.on_table")).toBe("3");
  expect(await keys("copy.public.on_outside")).toBe("4");
  expect(await keys("copy.public.on_view")).toBe("2");
});

test("tasks and dynamic tables are suspended, and what is run anyway writes to the original", async () => {
  expect(await sql.records("SHOW TASKS IN DATABASE db")).toMatchObject([{ state: "started" }]);
  expect(await sql.records("SHOW TASKS IN DATABASE copy")).toMatchObject([{ state: "suspended" }]);
  expect(await sql.records("SHOW DYNAMIC TABLES IN DATABASE copy")).toMatchObject([{ scheduling_state: "SUSPENDED" }]);
  await sql("EXECUTE TASK copy.public.writes AWAIT; CALL copy.public.also_writes()");
  expect([await keys("db.public.log"), await keys("copy.public.log")]).toEqual(["1,2", ""]);
});

test("a column gets the copy of its policy, unless that is outside", async () => {
  await sql("ALTER MASKING POLICY copy.public.hidden SET BODY -> 'copied'");
  expect(await sql("SELECT v, w FROM copy.public.t WHERE k = 1")).toEqual([["copied", "outside"]]);
  expect(await sql("SELECT v FROM db.public.t WHERE k = 1")).toEqual([["masked"]]);
});

test("what is inside keeps its grants, and the database does not", async () => {
  const reader = session({ role: "READER" });
  await expect(reader("SELECT k FROM copy.public.t")).rejects.toThrow("does not exist or not authorized");
  await sql("GRANT USAGE ON DATABASE copy TO ROLE reader");
  expect(await reader("SELECT COUNT(*) FROM copy.public.t")).toEqual([["2"]]);
});

test("what the role has no right to is left out", async () => {
  await sql("GRANT ROLE reader TO ROLE developer; GRANT CREATE DATABASE ON ACCOUNT TO ROLE developer");
  await session({ role: "DEVELOPER" })("CREATE DATABASE partial CLONE db");
  expect(await sql.records("SHOW TABLES IN DATABASE partial")).toMatchObject([{ name: "T" }]);
  expect(await sql("SHOW TASKS IN DATABASE partial")).toEqual([]);
  expect(await sql("SHOW STREAMS IN DATABASE partial")).toEqual([]);
});

test("a schema and a table can be cloned, and a table's grants only on request", async () => {
  await sql(`
    CREATE SCHEMA db.other CLONE db.public;
    GRANT USAGE ON SCHEMA db.other TO ROLE reader;
    CREATE TABLE db.other.plain CLONE db.public.t;
    CREATE TABLE db.other.granted CLONE db.public.t COPY GRANTS`);
  expect(await keys("db.other.by_short_name")).toBe("1,2");
  const reader = session({ role: "READER" });
  expect(await reader("SELECT k, v FROM db.other.granted WHERE k = 1")).toEqual([["1", "masked"]]);
  await expect(reader("SELECT k FROM db.other.plain")).rejects.toThrow("does not exist or not authorized");
});

test("the original must exist, and be cloned as it is now", async () => {
  await expect(sql("CREATE DATABASE x CLONE missing")).rejects.toThrow("does not exist");
  await expect(sql("CREATE DATABASE copy CLONE db")).rejects.toThrow("already exists");
  await expect(sql("CREATE DATABASE x CLONE db AT (OFFSET => -60)")).rejects.toThrow("does not support time travel");
});
