// Each group names its page under https://docs.snowflake.com/en/sql-reference/.
import { records } from "../../../syntax/connection";
import { sessionWith } from "./session";

const session = sessionWith("");
const stored = (table = "t"): Promise<string> => session.show(`SELECT * FROM ${table} ORDER BY 1, 2`);
const counts = async (sql: string): Promise<unknown> => records(await session.run(sql))[0];

beforeEach(() =>
  session.run(`
    CREATE OR REPLACE TABLE t (k INT NOT NULL, v VARCHAR(3) DEFAULT 'new');
    CREATE OR REPLACE TABLE u (k INT, v VARCHAR(3));
    INSERT INTO t VALUES (1, 'a'), (2, 'b')`),
);

describe("sql/insert", () => {
  test("casts values and fills in defaults", async () => {
    expect(await counts("INSERT INTO t VALUES ('3', DEFAULT), (3.6, 7)")).toEqual({ "number of rows inserted": "2" });
    await session.run("INSERT INTO t (k) (SELECT 5)");
    expect(await stored()).toBe("1,a | 2,b | 3,new | 4,7 | 5,new");
  });

  test("OVERWRITE reads the table before it empties it", async () => {
    expect(await session.show("INSERT OVERWRITE INTO t SELECT k + 1, v FROM t")).toBe("2");
    expect(await stored()).toBe("2,a | 3,b");
  });

  test.each([
    ["INSERT INTO t VALUES (3, 'c'), (NULL, 'd')", "NULL result in a non-nullable column: K"],
    ["INSERT INTO t (v) SELECT 'c'", "NULL result in a non-nullable column"],
    ["INSERT OVERWRITE INTO t SELECT k, v || 'long' FROM t", "is too long"],
    ["INSERT INTO t VALUES (3)", "expecting 2 but got 1"],
    ["INSERT INTO t (k, k) VALUES (3, 3)", "duplicate column name"],
    ["INSERT INTO t VALUES (3, PARSE_JSON('1'))", "in VALUES clause"],
    ["UPDATE t SET k = NULL WHERE k = 2", "NULL result in a non-nullable column"],
    ["UPDATE t SET u.k = 1", "invalid identifier 'U.K'"],
  ])("%s changes nothing", async (sql, error) => {
    await expect(session.run(sql)).rejects.toThrow(error);
    expect(await stored()).toBe("1,a | 2,b");
  });
});

describe("sql/insert-multi-table", () => {
  const branches = "WHEN k = 1 THEN INTO u WHEN k < 2 THEN INTO u VALUES (k, 'x') ELSE INTO t (k) VALUES (k * 10)";

  test("ALL takes every true branch, and ELSE the rest", async () => {
    expect(await counts(`INSERT ALL ${branches} SELECT * FROM t`)).toEqual({
      "number of rows inserted into U": "2",
      "number of rows inserted into T": "1",
    });
    expect([await stored(), await stored("u")]).toEqual(["1,a | 2,b | 20,new", "1,a | 1,x"]);
  });

  test("FIRST takes one branch", async () => {
    await session.run(`INSERT FIRST ${branches} SELECT * FROM t`);
    expect(await stored("u")).toBe("1,a");
  });

  test("conditions see only the source's select list", async () => {
    const sql = "INSERT ALL WHEN v = 'a' THEN INTO u (k) SELECT k FROM t";
    await expect(session.run(sql)).rejects.toThrow("invalid identifier 'V'");
  });
});

describe("sql/update and sql/delete", () => {
  test("an update counts the rows that several source rows met", async () => {
    await session.run("INSERT INTO u VALUES (1, 'x'), (1, 'x'), (2, 'y')");
    expect(await session.show("UPDATE t SET t.v = u.v FROM u WHERE t.k = u.k")).toBe("2,1");
    expect(await stored()).toBe("1,x | 2,y");
  });

  test("an update reads the old row", async () => {
    expect(await session.show("UPDATE t a SET k = k + 1, v = a.k WHERE k IN (SELECT MAX(k) FROM t)")).toBe("1,0");
    expect(await stored()).toBe("1,a | 3,2");
  });

  test("a delete counts each row once", async () => {
    expect(await session.show("DELETE FROM t USING (VALUES (1), (1)) s (k) WHERE t.k = s.k")).toBe("1");
    expect(await stored()).toBe("2,b");
  });
});

describe("sql/merge", () => {
  const merge = (rows: string, clauses: string): string =>
    `MERGE INTO t USING (VALUES ${rows}) s (k, v) ON t.k = s.k ${clauses}`;
  const UPDATE = "WHEN MATCHED THEN UPDATE SET v = s.v";
  const INSERT = "WHEN NOT MATCHED THEN INSERT VALUES (k, v)";
  const DELETE = "WHEN MATCHED AND s.v = 'gone' THEN DELETE";

  test("counts each action, and converts only the values that it stores", async () => {
    expect(await counts(merge("(1, 'gone'), (2, 'x'), (3, 'y')", `${DELETE} ${UPDATE} ${INSERT}`))).toEqual({
      "number of rows inserted": "1",
      "number of rows updated": "1",
      "number of rows deleted": "1",
    });
    expect(await stored()).toBe("2,x | 3,y");
  });

  test("inserts unmatched duplicates, all of them", async () => {
    await session.run(merge("(1, 'x'), (3, 'y'), (3, 'y')", INSERT));
    expect(await stored()).toBe("1,a | 2,b | 3,y | 3,y");
  });

  test.each(["(1, 'x'), (1, 'x')", "(1, 'x'), (1, 'gone')"])("refuses %s for one target row", async (rows) => {
    await expect(session.run(merge(rows, `${DELETE} ${UPDATE}`))).rejects.toMatchObject({ code: "100090" });
    expect(await stored()).toBe("1,a | 2,b");
  });

  describe("from a subquery", () => {
    const upsert = (query: string): string => `MERGE INTO t USING (${query}) s ON t.k = s.k ${UPDATE} ${INSERT}`;
    const firstOf = (keys: string): string => `QUALIFY ROW_NUMBER() OVER (PARTITION BY ${keys} ORDER BY v) = 1`;
    beforeEach(() => session.run("INSERT INTO u VALUES (1, 'x'), (1, 'y'), (3, 'z'), (4, 'z')"));

    test.each(["SELECT k, MIN(v) v FROM u GROUP BY 1", `SELECT k, v FROM u ${firstOf("k")}`])(
      "%s is merged",
      async (query) => {
        expect(await session.show(upsert(query))).toBe("2,1");
        expect(await stored()).toBe("1,x | 2,b | 3,z | 4,z");
      },
    );

    test.each([
      "SELECT k, v FROM u GROUP BY k, v",
      "SELECT DISTINCT k, v FROM u",
      "SELECT k, MIN(v) v FROM u GROUP BY k, u.v",
      "SELECT 1 k, MIN(v) v FROM u GROUP BY k",
      `SELECT k, v FROM u ${firstOf("v")}`,
      "SELECT k, 'x' v FROM (VALUES ('1'), ('01')) w (k) GROUP BY k",
    ])("%s has duplicates", (query) => expect(session.run(upsert(query))).rejects.toMatchObject({ code: "100090" }));

    test("only the values that are stored must not be null", async () => {
      const from = "MERGE INTO t USING (SELECT k, NULLIF(k, 1) n FROM u GROUP BY k) s ON t.k = s.k";
      await expect(session.run(`${from} WHEN MATCHED THEN UPDATE SET k = n`)).rejects.toThrow("non-nullable");
      const clauses = "WHEN MATCHED AND n > 0 THEN UPDATE SET k = n WHEN NOT MATCHED THEN INSERT (k) VALUES (n)";
      expect(await session.show(`${from} ${clauses}`)).toBe("2,0");
    });

    test("only the values that are stored must fit", async () => {
      const sql = upsert("SELECT k, IFF(k = 1, 'too long', 'ok') v FROM u GROUP BY k");
      await expect(session.run(sql)).rejects.toThrow("is too long");
      expect(await session.show(sql.replace("WHEN MATCHED", "WHEN MATCHED AND s.k > 1"))).toBe("2,0");
    });
  });

  test("lets duplicates delete, or pass without a clause", async () => {
    const rows = "(1, 'gone'), (1, 'gone'), (2, 'x'), (2, 'no')";
    expect(await session.show(merge(rows, `${DELETE} WHEN MATCHED AND s.v = 'x' THEN UPDATE SET v = s.v`))).toBe("1,1");
    expect(await stored()).toBe("2,x");
  });

  test("prefers the delete when duplicates are allowed", async () => {
    await session.run(`ALTER SESSION SET ERROR_ON_NONDETERMINISTIC_MERGE = FALSE;
      ${merge("(1, 'x'), (1, 'gone'), (2, 'y'), (2, 'y')", `${DELETE} ${UPDATE}`)};
      ALTER SESSION UNSET ERROR_ON_NONDETERMINISTIC_MERGE`);
    expect(await stored()).toBe("2,y");
  });

  test("meets rows that its own transaction inserted", async () => {
    await session.run(`BEGIN; INSERT INTO t VALUES (3, 'c'); ${merge("(3, 'x'), (1, 'y')", UPDATE)}; COMMIT`);
    expect(await stored()).toBe("1,y | 2,b | 3,x");
  });

  test("refuses a clause that nothing can reach, and the target's columns in an insert", async () => {
    await expect(session.run(merge("(1, 'x')", `${UPDATE} ${DELETE}`))).rejects.toThrow("Unreachable merge case");
    await expect(session.run(merge("(1, 'x')", "WHEN NOT MATCHED THEN INSERT (k) VALUES (t.k)"))).rejects.toThrow(
      "invalid identifier 'T.K'",
    );
  });
});
