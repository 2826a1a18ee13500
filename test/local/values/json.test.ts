// Expected values follow https://docs.snowflake.com/en/sql-reference-functions
import { testExpressions } from "./expressions";

describe("variants and objects", () => {
  testExpressions([
    [
      'TO_JSON(PARSE_JSON(\'{"b": 1.10, "a": [12345678901234567890.123456789, null], "10": 1, "9": {}}\'))',
      '{"10":1,"9":{},"a":[12345678901234567890.123456789,null],"b":1.1}',
    ],
    [
      'v:a[0], v:a[0]::NUMBER(38,9), v:a[1], v:a[1]::VARCHAR, v:nope, v:s, v:s::VARCHAR FROM (SELECT PARSE_JSON(\'{"a": [12345678901234567890.123456789, null], "s": "x"}\') AS v)',
      '12345678901234567890.123456789|12345678901234567890.123456789|null|NULL|NULL|"x"|x',
    ],
    [
      "PARSE_JSON('{a: \\'b\\'}'), PARSE_JSON(''), TRY_PARSE_JSON('{'), TO_JSON(PARSE_JSON('[1e2,,true]'))",
      '{"a":"b"}|NULL|NULL|[1.000000000000000e+02,undefined,true]',
    ],
    ['PARSE_JSON(\'{"a": 1, "a": 2}\')', /duplicate object attribute "a"/],
    ["PARSE_JSON('\"x\"')::INT", /Failed to cast variant value "x" to FIXED/],
    [
      "PARSE_JSON('1.5') + 1, PARSE_JSON('\"a\"') = 'a', PARSE_JSON('10') > PARSE_JSON('9'), PARSE_JSON('true')::INT, PARSE_JSON('\"2026-01-31\"')::DATE",
      "2.5|true|true|1|2026-01-31",
    ],
    [
      "TYPEOF(1::VARIANT), TYPEOF(1.5::VARIANT), TYPEOF(1.5::FLOAT::VARIANT), TYPEOF(CURRENT_DATE::VARIANT), TYPEOF(PARSE_JSON('null')), TYPEOF('a'::VARIANT)",
      "INTEGER|DECIMAL|DOUBLE|DATE|NULL_VALUE|VARCHAR",
    ],
    [
      "OBJECT_CONSTRUCT('b', 1, 'a', NULL), OBJECT_CONSTRUCT_KEEP_NULL('b', X'FF', 'a', NULL), OBJECT_CONSTRUCT(), OBJECT_CONSTRUCT(UPPER('a'), 1, 'b', NULL)",
      '{"b":1}|{"a":null,"b":"FF"}|{}|{"A":1}',
    ],
    ["OBJECT_CONSTRUCT('a', 1, 'a', 2)", /Duplicate field key 'a'/],
    [
      "o:t::TIMESTAMP_TZ, o:f::FLOAT, o:b::BINARY, TO_JSON(o:t) FROM (SELECT OBJECT_CONSTRUCT('t', '2026-01-31 10:00:00.123456+01:00'::TIMESTAMP_TZ, 'f', 0.1::FLOAT + 0.2, 'b', X'FF') AS o)",
      '2026-01-31T10:00:00.123456+01:00|0.30000000000000004|FF|"2026-01-31 10:00:00.123 +0100"',
    ],
    [
      "OBJECT_INSERT({'b': 1}, 'a', 2), OBJECT_DELETE({'a': 1, 'b': 2}, 'a'), OBJECT_PICK({'a': 1, 'b': 2}, ['a']), OBJECT_KEYS({'b': 1, 'a': 2})",
      '{"a":2,"b":1}|{"b":2}|{"a":1}|["a","b"]',
    ],
    [
      "GET_PATH({'a': [{'b/c': 1}]}, 'a[0].\"b/c\"'), JSON_EXTRACT_PATH_TEXT('{\"a\": \"x\"}', 'a'), GET([1], 5), IS_NULL_VALUE(PARSE_JSON('null')), AS_INTEGER('a'::VARIANT)",
      "1|x|NULL|true|NULL",
    ],
  ]);
});

describe("arrays", () => {
  testExpressions([
    [
      "TO_JSON([1, NULL, 'a']), [1, NULL][1] IS NULL, ARRAY_CONSTRUCT_COMPACT(1, NULL), ARRAY_SIZE([]), ARRAY_SIZE(PARSE_JSON('{}')), TO_ARRAY(1)",
      '[1,undefined,"a"]|true|[1]|0|NULL|[1]',
    ],
    [
      "ARRAY_CONTAINS('a'::VARIANT, ['a']), ARRAY_CONTAINS(1.5, [1.50]), ARRAY_CONTAINS(2, [1]), ARRAY_CONTAINS(X'FF'::VARIANT, [X'FF']), ARRAY_POSITION(2, [1, 2])",
      "true|true|false|true|1",
    ],
    ["ARRAY_CONTAINS('a', ['a'])", /Invalid argument types/],
    [
      "ARRAY_APPEND([1], 2), ARRAY_CAT([1], [2]), ARRAY_SLICE([1, 2, 3], 1, -1), ARRAY_DISTINCT([1, 1]), ARRAY_EXCEPT([1, 1, 2], [1])",
      "[1,2]|[1,2]|[2]|[1]|[1,2]",
    ],
    [
      "ARRAY_SORT([10, 9.5, 2]), ARRAY_SORT([]), ARRAY_MAX([10, 9]), ARRAY_TO_STRING([1, NULL, 'a'], '-'), ARRAY_GENERATE_RANGE(0, 3), ARRAYS_OVERLAP([1], [1])",
      "[2,9.5,10]|[]|10|1--a|[0,1,2]|true",
    ],
    [
      "f.index, f.path, f.value FROM (SELECT PARSE_JSON('[\"a\", 1.5, null]') AS v) t, LATERAL FLATTEN(input => t.v) f ORDER BY 1",
      '0|[0]|"a"; 1|[1]|1.5; 2|[2]|null',
    ],
    ["COUNT(*), SUM(f.value::INT) FROM TABLE(FLATTEN(ARRAY_GENERATE_RANGE(0, 40000))) f", "40000|799980000"],
    ["f.this, f.value FROM TABLE(FLATTEN(input => [[1]], recursive => TRUE)) f ORDER BY f.path", "[[1]]|[1]; [1]|1"],
    ["f.this, f.value FROM TABLE(FLATTEN(input => [], outer => TRUE)) f", "[]|NULL"],
    ["f.key, f.path FROM TABLE(FLATTEN(input => {'a': {'b': 1}}, recursive => TRUE)) f ORDER BY 1", "a|a; b|a.b"],
    ["s.index, s.value FROM (SELECT 'a,b' AS v) t, LATERAL SPLIT_TO_TABLE(t.v, ',') s ORDER BY 1", "1|a; 2|b"],
  ]);
});
