// Expected values follow https://docs.snowflake.com/en/sql-reference-functions
import { testExpressions } from "./expressions";

describe("aggregates and windows", () => {
  testExpressions(
    [
      [
        "COUNT(*), COUNT(s), COUNT(DISTINCT g), COUNT(DISTINCT g, s), COUNT_IF(n > 1), SUM(n), AVG(n), MEDIAN(n) FROM t",
        "4|3|2|3|3|22|5.500000|5.500",
      ],
      [
        "COUNT_IF(n > 1), SUM(n), AVG(n), LISTAGG(s), ARRAY_AGG(s), HASH_AGG(s), BOOLOR_AGG(n > 1), OBJECT_AGG(s, n) FROM t WHERE FALSE",
        "0|NULL|NULL||[]|0|NULL|{}",
      ],
      [
        "MAX_BY(s, n), MIN_BY(s, n), MAX(TO_BINARY(s, 'UTF-8')), MAX(n::VARIANT), MAX_BY(n, n, 2), MODE(s) FROM t",
        "NULL|b|62|10|[10,9]|b",
      ],
      [
        "LISTAGG(s, ',') WITHIN GROUP (ORDER BY n DESC), LISTAGG(DISTINCT s, ',') WITHIN GROUP (ORDER BY s), LISTAGG(DISTINCT n, ',') WITHIN GROUP (ORDER BY n) FROM t",
        "b,a,b|a,b|1,2,9,10",
      ],
      ["LISTAGG(DISTINCT s) WITHIN GROUP (ORDER BY n) FROM t", /not a valid order by expression/],
      [
        "ARRAY_AGG(s) WITHIN GROUP (ORDER BY n), ARRAY_AGG(DISTINCT g) WITHIN GROUP (ORDER BY g DESC), PERCENTILE_DISC(0.5) WITHIN GROUP (ORDER BY n) FROM t",
        '["b","a","b"]|[2,1]|2',
      ],
      ["(SELECT HASH_AGG(n) FROM t) = (SELECT HASH_AGG(n) FROM (SELECT n FROM t ORDER BY n DESC))", "true"],
      [
        "ROW_NUMBER() OVER (ORDER BY s DESC, n), RANK() OVER (ORDER BY g), LAG(n, 1, 0) OVER (ORDER BY n), LAST_VALUE(n) OVER (PARTITION BY g ORDER BY n) FROM t ORDER BY n",
        "2|1|0|2; 4|1|1|2; 3|3|2|10; 1|3|9|10",
      ],
      [
        "SUM(n) OVER (ORDER BY n), LAST_VALUE(s) IGNORE NULLS OVER (ORDER BY n), LISTAGG(s) WITHIN GROUP (ORDER BY n) OVER (PARTITION BY g), AVG(n) OVER () FROM t ORDER BY n LIMIT 1",
        "1|b|ba|5.500000",
      ],
      ["LISTAGG(DISTINCT s, ',') WITHIN GROUP (ORDER BY s) OVER (PARTITION BY g) FROM t ORDER BY n LIMIT 1", "a,b"],
      ["UPPER(TRIM(s)), COUNT(*) FROM t GROUP BY UPPER(TRIM(s)) ORDER BY 1", "A|1; B|2; NULL|1"],
      [
        "n FROM t WHERE EXISTS (SELECT 1 FROM t u WHERE GREATEST(u.n + 1, t.n) = 2 AND NULLIF(UPPER(TRIM(t.s)), u.s) = 'A')",
        "2",
      ],
      ["ROW_NUMBER() OVER () FROM t", /requires ORDER BY/],
    ],
    [
      "CREATE DATABASE d",
      "CREATE SCHEMA d.s",
      "USE SCHEMA d.s",
      "CREATE TABLE t (g INT, n NUMBER(5), s VARCHAR)",
      "INSERT INTO t VALUES (1, 1, 'b'), (1, 2, 'a'), (2, 9, 'b'), (2, 10, NULL)",
    ],
  );
});
