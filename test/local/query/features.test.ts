import { sessionWith, STAFF } from "./session";

const session = sessionWith(STAFF);

// https://docs.snowflake.com/en/user-guide/streams-intro#streams-on-views
describe("a stream on a view", () => {
  const streamOn = (query: string): Promise<unknown> =>
    session.run(`CREATE OR REPLACE VIEW inner_view AS ${query};
      CREATE OR REPLACE VIEW outer_view AS SELECT * FROM inner_view; CREATE OR REPLACE STREAM s ON VIEW outer_view`);

  test("follows filters, inner joins, UNION ALL and scalar functions", async () => {
    await streamOn(
      "SELECT UPPER(name) a FROM (SELECT * FROM staff) JOIN depts USING (dept) UNION ALL SELECT title FROM depts WHERE dept = 0",
    );
    expect(await session.show("INSERT INTO staff (name, dept) VALUES ('Ed', 30); SELECT a FROM s")).toBe("ED");
  });

  test.each([
    ["SELECT id FROM staff LEFT JOIN depts USING (dept)", "outer joins"],
    ["SELECT DISTINCT dept FROM staff", "DISTINCT"],
    ["SELECT dept FROM staff GROUP BY 1", "GROUP BY"],
    ["SELECT RANK() OVER (ORDER BY id) r FROM staff", "window functions"],
    ["SELECT id FROM staff LIMIT 1", "LIMIT"],
    ["SELECT id FROM staff WHERE dept IN (SELECT dept FROM depts)", "subqueries"],
    ["SELECT dept FROM staff UNION SELECT dept FROM depts", "UNION"],
  ])("is refused over %s", (query, reason) =>
    expect(streamOn(query)).rejects.toThrow(new RegExp(`Change tracking is not supported on queries with.*${reason}`)),
  );
});

// https://docs.snowflake.com/en/user-guide/dynamic-tables/supported-queries
describe("an incremental dynamic table", () => {
  const create = (query: string, mode: string): Promise<string> =>
    session.show(`CREATE OR REPLACE DYNAMIC TABLE d TARGET_LAG = '1 minute' WAREHOUSE = local_wh REFRESH_MODE = ${mode} AS ${query};
      SHOW DYNAMIC TABLES ->> SELECT "refresh_mode", "target_lag", (SELECT COUNT(*) FROM d) FROM $1`);

  test.each([
    [
      "SELECT title, COUNT(id) n FROM depts d LEFT JOIN staff s ON s.dept = d.dept WHERE CURRENT_DATE > '2000-01-01' GROUP BY 1",
      3,
    ],
    ["SELECT id, ROW_NUMBER() OVER (ORDER BY id) n FROM staff WHERE id <= 4", 4],
  ])("may be %s", async (query, rows) => {
    for (const mode of ["AUTO", "INCREMENTAL"]) expect(await create(query, mode)).toBe(`INCREMENTAL,1 minute,${rows}`);
  });

  test.each([
    ["SELECT id FROM staff s LEFT JOIN depts d ON s.dept > d.dept", "without equality"],
    ["SELECT id FROM staff s ASOF JOIN depts d MATCH_CONDITION (s.dept > d.dept)", "ASOF"],
    ["SELECT dept FROM depts EXCEPT SELECT dept FROM staff", "EXCEPT"],
    ["SELECT id FROM staff WHERE dept IN (SELECT dept FROM depts)", "subqueries"],
    ["SELECT id, CURRENT_DATE today FROM staff", "current time"],
  ])("cannot be %s, which refreshes in full", async (query, reason) => {
    await expect(create(query, "INCREMENTAL")).rejects.toThrow(reason);
    expect(await create(query, "AUTO")).toMatch(/^FULL,/);
  });
});
