import { sessionWith, STAFF } from "./session";

const { run, show } = sessionWith(STAFF);

// A view is sent to DuckDB without the columns that its reader leaves alone. A subquery is sent whole.
describe.each([
  "SELECT id a, name b, pay c FROM staff WHERE pay > 10",
  "SELECT DISTINCT dept a, boss b, 1 c FROM staff",
  "SELECT dept a, COUNT(*) b, MAX(pay) c FROM staff GROUP BY 1",
  "SELECT 1 a, COUNT(*) b, MAX(pay) c FROM staff",
  "SELECT id a, name b, RANK() OVER (ORDER BY pay) c FROM staff QUALIFY id > 1",
  "SELECT id a, name b, pay c FROM staff ORDER BY 3 LIMIT 2",
  "SELECT TOP 2 id a, name b, pay c FROM staff ORDER BY 3",
  "SELECT id a, name b, pay c FROM staff UNION SELECT 1, 'Al', 1",
  "WITH w AS (SELECT * FROM staff) SELECT id a, name b, pay c FROM w",
])("a view of %s", (query) => {
  beforeAll(() => run(`CREATE OR REPLACE VIEW v AS ${query}; CREATE OR REPLACE VIEW above AS SELECT c, b, a FROM v`));

  test.each([
    "SELECT COUNT(*) FROM ? x",
    "SELECT a FROM ? x ORDER BY c, a",
    "SELECT a FROM ? x WHERE EXISTS (SELECT 1 FROM staff WHERE staff.pay = x.c) ORDER BY 1",
    "SELECT COUNT(a) FROM ? x GROUP BY b ORDER BY 1",
  ])("answers %s as its query does", async (reader) => {
    const expected = await show(reader.replace("?", `(${query})`));
    expect(await show(reader.replace("?", "v"))).toBe(expected);
    expect(await show(reader.replace("?", "above"))).toBe(expected);
  });
});

test("a view is compiled whole, whichever columns are read", async () => {
  await run("CREATE TABLE t (a INT, b INT); CREATE VIEW broken AS SELECT a, b FROM t; ALTER TABLE t DROP COLUMN b");
  await expect(run("SELECT a FROM broken")).rejects.toThrow("invalid identifier 'B'");
});
