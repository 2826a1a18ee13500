import { inMemory } from "../../../operations/scenarios/in-memory";

// https://docs.snowflake.com/en/sql-reference/constructs/asof-join
test.each([
  [">=", "MAX"],
  ["<", "MIN"],
])("an ASOF join by %s over many binary keys gives what a plain join does", async (operator, nearest) => {
  const { connection, close } = await inMemory();
  const rows = (step: number): string => `
    SELECT DISTINCT SHA1_BINARY(TO_VARCHAR(ABS(HASH(n, ${step})) % 10000)) AS k, ABS(HASH(n, -${step})) % 6 AS t
    FROM (SELECT ROW_NUMBER() OVER (ORDER BY SEQ4()) AS n FROM TABLE(GENERATOR(ROWCOUNT => 20000)))`;
  try {
    const { rows: counts } = await connection.execute(`
      WITH l AS (${rows(1)}), r AS (${rows(2)}),
      matched AS (SELECT l.k, l.t, r.t AS found FROM l ASOF JOIN r MATCH_CONDITION (l.t ${operator} r.t) ON l.k = r.k),
      plain AS (SELECT l.k, l.t, ${nearest}(r.t) AS found FROM l LEFT JOIN r ON l.k = r.k AND l.t ${operator} r.t GROUP BY 1, 2)
      SELECT (SELECT COUNT(*) FROM matched) - (SELECT COUNT(*) FROM l), (SELECT COUNT(found) > 5000 FROM matched),
        (SELECT COUNT(*) FROM (SELECT * FROM matched EXCEPT SELECT * FROM plain))`);
    expect(counts).toEqual([["0", "true", "0"]]);
  } finally {
    await close();
  }
});
