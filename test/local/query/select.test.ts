// Each group names its page under https://docs.snowflake.com/en/.
import { sessionWith, STAFF } from "./session";

const session = sessionWith(STAFF);

function page(name: string, gives: [string, string][], refuses: [string, string][] = []): void {
  describe(name, () => {
    test.each(gives)("%s", async (sql, rows) => expect(await session.show(sql)).toBe(rows));
    for (const [sql, error] of refuses) test(`refuses ${sql}`, () => expect(session.run(sql)).rejects.toThrow(error));
  });
}

page(
  "sql-reference/identifiers-syntax",
  [
    [`SELECT "a", "A", a FROM (SELECT 1 "a", 2 "A")`, "1,2,2"],
    ["SELECT db.public.staff.id, public.staff.id, staff.id FROM staff WHERE id = 1", "1,1,1"],
    ["SELECT IDENTIFIER('name') FROM IDENTIFIER('db.public.staff') WHERE id = 1", "Ann"],
    ["SELECT $2, s.$1 FROM TABLE('staff') s WHERE id = 2", "Bob,2"],
  ],
  [
    [`SELECT "name" FROM staff`, `invalid identifier '"name"'`],
    ["SELECT staff.id FROM staff s", "invalid identifier 'STAFF.ID'"],
    ["SELECT dept FROM staff, depts", "ambiguous column name 'DEPT'"],
    ["SELECT 1 FROM staff a, depts a", "duplicate alias 'A'"],
    ["SELECT rowid FROM staff", "invalid identifier"],
    ["SELECT list_value(1)", "LIST_VALUE"],
  ],
);

page(
  "sql-reference/sql/select",
  [
    ["SELECT id + 1 AS a, a * 2 AS b FROM staff WHERE b = 4", "2,4"],
    ["SELECT id + 10 AS id, id AS same FROM staff WHERE id = 1", "11,1"],
    ["SELECT * EXCLUDE (boss, pay) REPLACE (id * 2 AS id) FROM staff WHERE id = 1", "2,Ann,10"],
    ["SELECT * ILIKE '%a%' FROM staff WHERE id = 1", "Ann,30.00"],
    ["SELECT t FROM (SELECT * RENAME title AS t FROM depts) WHERE dept = 30", "Legal"],
    ["SELECT DISTINCT dept FROM staff ORDER BY dept + 1", "10 | 20 | null"],
    ["SELECT 2 + 3 * 4, -2::INT, NOT 1 = 2 AND TRUE, 'a' || 1 + 1", "14,-2,true,a2"],
    ["SELECT v:a.B[1]::INT, v['a']:b FROM (SELECT PARSE_JSON('{\"a\":{\"B\":[5,6]}}') v)", "6,null"],
    ["SELECT (1, 2) IN ((1, 3), (1, 2)), 'ab' LIKE ANY ('x%', 'a%'), 'ab' LIKE ALL ('x%', 'a%')", "true,true,false"],
    ["SELECT DATE '2026-01-31' + INTERVAL '1 month', DATEADD(day, 1, '2026-01-31'::DATE)", "2026-02-28,2026-02-01"],
    ["SELECT COUNT(*) FROM dual, TABLE(GENERATOR(ROWCOUNT => 2 * 3))", "6"],
    ["SELECT COUNT(*) FROM staff SAMPLE (2 ROWS)", "2"],
  ],
  [
    ["SELECT * EXCLUDE nothing FROM staff", "invalid identifier 'NOTHING'"],
    ["SELECT DISTINCT dept FROM staff ORDER BY id", "not a valid order by expression"],
    ["SELECT UUID_STRING() u, u", "cannot reuse the random value"],
    ["SELECT *", "SELECT with no columns"],
  ],
);

page(
  "sql-reference/constructs/order-by",
  [
    ["SELECT id FROM staff ORDER BY pay", "3 | 2 | 1 | 4"],
    ["SELECT id FROM staff ORDER BY pay DESC", "4 | 1 | 2 | 3"],
    ["SELECT -id AS id FROM staff ORDER BY id LIMIT 2 OFFSET 1", "-3 | -2"],
    ["SELECT TOP 1 name, 7 FROM staff ORDER BY 2, pay DESC NULLS LAST", "Ann,7"],
    ["SELECT id FROM staff ORDER BY 1 OFFSET 3 ROWS FETCH NEXT 5 ROWS ONLY", "4"],
    ["(SELECT id FROM staff ORDER BY id LIMIT 2) ORDER BY id DESC LIMIT NULL", "2 | 1"],
  ],
  [
    ["SELECT id FROM staff ORDER BY 2", "not a valid order by"],
    ["SELECT id FROM staff LIMIT 1.5", "whole number"],
  ],
);

page(
  "sql-reference/constructs/group-by",
  [
    ["SELECT dept, SUM(pay) s FROM staff GROUP BY 1 HAVING s > 5 ORDER BY SUM(pay)", "20,10.00 | 10,50.00"],
    ["SELECT id % 2 AS odd, odd + 1, COUNT(*) n, n + 1 FROM staff GROUP BY ALL ORDER BY 1", "0,1,2,3 | 1,2,2,3"],
    ["SELECT LOWER(UPPER(s.name)) || '!' FROM staff s GROUP BY UPPER(name) ORDER BY 1 LIMIT 1", "ann!"],
    ["SELECT name || 'x' || 'y' FROM staff GROUP BY name || 'x' ORDER BY 1 LIMIT 1", "Annxy"],
    ["SELECT SUM(pay) AS pay FROM staff GROUP BY dept ORDER BY SUM(pay)", "10.00 | 50.00 | null"],
    [
      "SELECT dept, GROUPING(dept), COUNT(*) FROM staff GROUP BY ROLLUP (dept) ORDER BY 2, 1",
      "10,0,2 | 20,0,1 | null,0,1 | null,1,4",
    ],
    ["SELECT COUNT(*) FROM staff GROUP BY GROUPING SETS ((dept, boss), ()) ORDER BY 1 DESC LIMIT 2", "4 | 1"],
    ["SELECT COUNT(*), COUNT(s.*), COUNT(DISTINCT dept) FROM staff s", "4,2,2"],
    ["SELECT LISTAGG(name, '-') WITHIN GROUP (ORDER BY pay DESC) FROM staff", "Di-Ann-Bob-Cy"],
    ["SELECT 'x', COUNT(*) FROM staff WHERE FALSE", "x,0"],
    ["SELECT 'x' k, COUNT(*) FROM staff WHERE FALSE GROUP BY k", ""],
  ],
  [
    ["SELECT name, COUNT(*) FROM staff GROUP BY dept", "not a valid group by expression"],
    ["SELECT id FROM staff WHERE SUM(pay) > 1", "Invalid aggregate function in WHERE"],
    ["SELECT SUM(MAX(id)) FROM staff", "Invalid aggregate function"],
    ["SELECT COUNT(*) FROM staff GROUP BY 1", "Invalid aggregate function in GROUP BY"],
  ],
);

page(
  "sql-reference/functions-window-syntax",
  [
    [
      "SELECT name FROM staff QUALIFY ROW_NUMBER() OVER (PARTITION BY dept ORDER BY pay) = 1 ORDER BY id",
      "Bob | Cy | Di",
    ],
    ["SELECT dept, RANK() OVER (ORDER BY COUNT(*) DESC) r FROM staff GROUP BY dept QUALIFY r = 1", "10,1"],
    ["SELECT SUM(id) OVER (ORDER BY id ROWS 1 PRECEDING) FROM staff ORDER BY id", "1 | 3 | 5 | 7"],
    ["SELECT LAST_VALUE(dept) IGNORE NULLS OVER (ORDER BY id) FROM staff LIMIT 1", "20"],
    ["SELECT ROW_NUMBER() OVER (ORDER BY SEQ4()), SEQ4() FROM TABLE(GENERATOR(ROWCOUNT => 2)) ORDER BY 1", "1,0 | 2,1"],
  ],
  [
    ["SELECT id FROM staff QUALIFY id = 1", "no window function"],
    ["SELECT RANK() OVER (ORDER BY id) r FROM staff WHERE r = 1", "appears outside of SELECT"],
    ["SELECT SUM(id) OVER (ROWS 1 PRECEDING) FROM staff", "requires an ORDER BY"],
    ["SELECT SUM(RANK() OVER (ORDER BY id)) OVER () FROM staff", "may not be nested"],
  ],
);

page(
  "sql-reference/constructs/join",
  [
    ["SELECT * FROM depts JOIN staff USING (dept) WHERE id = 3", "20,Plant,3,Cy,1,10.00"],
    ["SELECT dept, s.dept FROM staff s NATURAL FULL JOIN depts WHERE id IS NULL", "30,null"],
    [
      "SELECT title FROM depts d LEFT JOIN (staff a JOIN staff b ON a.boss = b.id) ON a.dept = d.dept WHERE a.id IS NULL",
      "Legal",
    ],
    ["SELECT n FROM depts d, LATERAL (SELECT COUNT(*) n FROM staff WHERE dept = d.dept) ORDER BY 1", "0 | 1 | 2"],
    ["SELECT f.index, f.value::INT FROM (SELECT [7, 8] a), LATERAL FLATTEN(INPUT => a) f ORDER BY 1", "0,7 | 1,8"],
    ["SELECT value FROM depts, TABLE(SPLIT_TO_TABLE(title, 'a')) WHERE dept = 20 ORDER BY index", "Pl | nt"],
    ["SELECT b, v.a FROM (VALUES (1, 'x'), (2.5, NULL)) v (a, b) ORDER BY a", "x,1.0 | null,2.5"],
    ["SELECT column2 FROM VALUES (1, 2)", "2"],
  ],
  [["SELECT 1 FROM depts d, (SELECT d.dept)", "invalid identifier 'D.DEPT'"]],
);

page(
  "sql-reference/constructs/asof-join",
  [
    [
      "SELECT a.id, b.id FROM staff a ASOF JOIN staff b MATCH_CONDITION (a.id > b.id) ON a.dept = b.dept ORDER BY 1",
      "1,null | 2,1 | 3,null | 4,null",
    ],
  ],
  [
    ["SELECT 1 FROM staff a ASOF JOIN staff b MATCH_CONDITION (a.id = b.id)", "Only comparison operators"],
    ["SELECT 1 FROM staff a ASOF JOIN staff b MATCH_CONDITION (b.id <= a.id)", "left side allows only"],
    [
      "SELECT 1 FROM staff a ASOF JOIN staff b MATCH_CONDITION (a.id > b.id) ON a.dept > b.dept",
      "equality conditions only",
    ],
  ],
);

page(
  "user-guide/querying-subqueries",
  [
    ["SELECT title FROM depts d WHERE NOT EXISTS (SELECT 1 FROM staff WHERE dept = d.dept)", "Legal"],
    ["SELECT COUNT(*) FROM depts WHERE dept NOT IN (SELECT dept FROM staff)", "0"],
    ["SELECT id FROM staff WHERE (dept, pay) IN (SELECT dept, MAX(pay) FROM staff GROUP BY 1) ORDER BY 1", "1 | 3"],
    ["SELECT id FROM staff WHERE id >= ALL (SELECT id FROM staff)", "4"],
    [
      "SELECT (SELECT MAX(title) FROM depts WHERE dept = s.dept) FROM staff s GROUP BY dept ORDER BY 1",
      "Plant | Sales | null",
    ],
    ["SELECT ((SELECT id FROM staff WHERE id = 2) + 1), (SELECT id FROM staff WHERE FALSE)", "3,null"],
  ],
  [
    ["SELECT (SELECT id FROM staff)", "Single-row subquery returns more than one row"],
    ["SELECT (SELECT title FROM depts WHERE dept = s.dept) FROM staff s", "Unsupported subquery type"],
    [
      "SELECT 1 FROM staff s WHERE id IN (SELECT id FROM staff WHERE dept = s.dept LIMIT 1)",
      "Unsupported subquery type",
    ],
    ["SELECT (SELECT MAX(id) FROM staff WHERE id < s.id) FROM staff s", "Unsupported subquery type"],
    [
      "SELECT 1 FROM staff s WHERE EXISTS (SELECT 1 FROM staff WHERE id = s.boss OR boss = s.id)",
      "Unsupported subquery type",
    ],
  ],
);

const NOON = "SELECT '2026-01-01 12:00 +00:00'::TIMESTAMP_TZ t";
const SAME_NOON = "SELECT '2026-01-01 13:00 +01:00'::TIMESTAMP_TZ";
page(
  "sql-reference/operators-query",
  [
    ["SELECT NULL a UNION ALL SELECT 1 UNION SELECT 1.5 ORDER BY a", "1.0 | 1.5 | null"],
    ["SELECT dept FROM depts MINUS SELECT dept FROM staff", "30"],
    ["SELECT 1 UNION SELECT 2 INTERSECT SELECT 3", "1"],
    ["SELECT 1 a, 2 b UNION ALL BY NAME SELECT 3 b ORDER BY b", "1,2 | null,3"],
    [`SELECT COUNT(*) FROM (${NOON} UNION ${SAME_NOON})`, "1"],
    [`SELECT COUNT(*) FROM (${NOON} EXCEPT ${SAME_NOON})`, "0"],
    [`SELECT COUNT(*) FROM (${NOON} UNION ALL ${SAME_NOON}) GROUP BY t`, "2"],
  ],
  [["SELECT 1 UNION SELECT 1, 2", "invalid number of result columns"]],
);

page(
  "sql-reference/constructs/with",
  [
    ["WITH staff AS (SELECT id FROM staff WHERE id = 1), b (n) AS (SELECT * FROM staff) SELECT * FROM b, staff", "1,1"],
    [
      `WITH RECURSIVE up (id, path) AS (SELECT boss, name FROM staff WHERE id = 4
         UNION ALL SELECT s.boss, path || '<' || s.name FROM up JOIN staff s USING (id)) SELECT MAX(path) FROM up`,
      "Di<Cy<Ann",
    ],
    ["WITH n AS (SELECT 1 i UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT SUM(i) FROM n", "5050"],
    ["WITH u AS (SELECT 1 i UNION SELECT 2 ORDER BY 1 LIMIT 1) SELECT * FROM u", "1"],
  ],
  [["WITH unused AS (SELECT nothing FROM staff) SELECT 1", "invalid identifier 'NOTHING'"]],
);

page("sql-reference/constructs/pivot", [
  [
    "SELECT * FROM (SELECT boss, dept, pay FROM staff) PIVOT (SUM(pay) FOR dept IN (10, 20)) WHERE boss = 1",
    "1,20.00,10.00",
  ],
  ["SELECT k, v FROM staff UNPIVOT (v FOR k IN (dept, boss)) WHERE id IN (1, 4) ORDER BY id", "DEPT,10 | BOSS,3"],
]);

test("a column without an alias is named by its text, in upper case", async () => {
  const { columns } = await session.run(`SELECT s.id, count(*), max(pay) "Top" FROM staff s GROUP BY 1`);
  expect(columns.map(({ name }) => name)).toEqual(["ID", "COUNT(*)", "Top"]);
});

test("chains of thousands of operands run", async () => {
  const many = (text: string, between: string): string => Array<string>(1500).fill(text).join(between);
  const sql = `SELECT LENGTH(${many("name", " || ")}) FROM staff WHERE ${many("id = 1", " OR ")}`;
  expect(await session.show(sql)).toBe("4500");
});
