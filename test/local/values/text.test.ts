// Expected values follow https://docs.snowflake.com/en/sql-reference-functions
import { testExpressions } from "./expressions";

describe("text functions", () => {
  testExpressions([
    [
      "CONCAT('a', NULL), 'a' || NULL, CONCAT_WS('-', 'a', NULL), CONCAT_WS('-', 'a', 1, TRUE)",
      "NULL|NULL|NULL|a-1-true",
    ],
    ["TO_VARCHAR('2026-01-31 09:05'::TIMESTAMP_NTZ, 'yyyy-mm-dd HH24:MI' || 'UTC')", "2026-01-31 09:05UTC"],
    ["RANDOM(1) IS NOT NULL", "true"],
    ["CONCAT_WS(s, 'a', 'b') FROM (SELECT '+' AS s)", "a+b"],
    ["UPPER('straße'), UPPER('ﬁn'), UPPER('é'), LOWER('ΟΔΟΣ'), UPPER(NULL)", "STRASSE|FIN|É|οδος|NULL"],
    ["HEX_ENCODE(TRIM(' \\ta\\u00a0 ')), LTRIM('007', '0'), RTRIM('a.0', '.0')", "0961C2A0|7|a"],
    [
      "SUBSTR('testing', 0, 2), SUBSTR('testing', -3), SUBSTR('testing', 2, -1), SUBSTR('abc', 9), SUBSTR('abc', NULL)",
      "te|ing|||NULL",
    ],
    [
      "LEFT('abc', -1), RIGHT('abc', 2), LEFT('abc', NULL), LPAD('7', 3, '0'), RPAD('abcd', 2), LPAD('a', 3, '')",
      "|bc|NULL|007|ab|a",
    ],
    ["LENGTH('é😀'), OCTET_LENGTH('é'), LENGTH(X'00FF'), SUBSTR(X'0102FF', 2, 1), X'01' || X'02'", "2|2|2|02|0102"],
    [
      "REPLACE('abcb', 'b'), REPLACE('abc', '', 'x'), TRANSLATE('peach', 'pa', 'b'), REVERSE('abé'), REVERSE('')",
      "ac|abc|bech|éba|",
    ],
    [
      "POSITION('an', 'banana'), CHARINDEX('an', 'banana', 3), POSITION('x' IN 'a'), INSERT('abcdef', 3, 2, 'zzz')",
      "2|4|0|abzzzef",
    ],
    [
      "SPLIT_PART('a.b.c', '.', -1), SPLIT_PART('a.b', '.', 0), SPLIT_PART('a', '.', 4), SPLIT_PART('ab', '', 1)",
      "c|a||ab",
    ],
    [
      "SPLIT('a,\"b,', ','), SPLIT(NULL, ','), STRTOK('a..b', '.', 2), STRTOK('a', '.', 2)",
      '["a","\\"b",""]|NULL|b|NULL',
    ],
    [
      "INITCAP('the SKY-is blue'), ASCII('A'), CHR(233), UNICODE('é'), EDITDISTANCE('kitten', 'sitting')",
      "The Sky-Is Blue|65|é|233|3",
    ],
    [
      "'a_c' LIKE 'a^_c' ESCAPE '^', 'ABC' ILIKE 'a%', 'abc' RLIKE 'b', CONTAINS('abc', 'b'), STARTSWITH('abc', 'b')",
      "true|true|false|true|false",
    ],
    ["COLLATE('a', 'en-ci') = 'A', COLLATE('a', '') = 'A'", "true|false"],
    ["'abc'::VARCHAR(2)", /String 'abc' is too long and would be truncated/],
    ["TRY_CAST('abc' AS VARCHAR(2)), 'éé'::VARCHAR(2)", "NULL|éé"],
    ["SOUNDEX('Robert'), SOUNDEX('Ashcraft'), SOUNDEX('Tymczak')", "R163|A261|T522"],
    ["NO_SUCH_FUNCTION(1)", /Unknown function NO_SUCH_FUNCTION/],
    ["UPPER('a', 'b')", /too many arguments/],
  ]);
});

describe("regular expressions", () => {
  testExpressions([
    [
      "REGEXP_REPLACE('a|b\\\\c', '([|\\\\\\\\])', '\\\\\\\\\\\\1'), REGEXP_REPLACE('aAa', 'a', '-', 1, 0, 'i')",
      "a\\|b\\\\c|---",
    ],
    ["REGEXP_REPLACE('a1b2c3', '(\\\\d)', '<\\\\1>', 1, 2), REGEXP_REPLACE('a b', '\\\\s')", "a1b<2>c3|ab"],
    [
      "REGEXP_SUBSTR('a12b345', '[[:digit:]]+', 1, 2), REGEXP_SUBSTR('k=v', '=(.)', 1, 1, 'e'), REGEXP_SUBSTR('a', 'b')",
      "345|v|NULL",
    ],
    [
      "REGEXP_COUNT('a-b-c', '\\\\-'), REGEXP_INSTR('😀ab', 'b'), REGEXP_LIKE('Ab', 'a.', 'i'), REGEXP_SUBSTR_ALL('a1b2', '\\\\d')",
      '2|3|true|["1","2"]',
    ],
  ]);
});

describe("binary values and hashes", () => {
  testExpressions([
    ["SHA1_BINARY('DEFAULT||C-1')", "2A401A7F7D8E447BABACA33498D51CA461FEC5D5"],
    [
      "MD5('abc'), LENGTH(SHA2_BINARY('abc')), LEFT(SHA2('abc'), 8), LEFT(SHA2('abc', 512), 8)",
      "900150983cd24fb0d6963f7d28e17f72|32|ba7816bf|ddaf35a1",
    ],
    [
      "LENGTH(TO_BINARY(REPEAT(0, 20))), TO_BINARY('é', 'UTF-8'), TO_VARCHAR(X'0aff', 'HEX'), TRY_TO_BINARY('abc')",
      "10|C3A9|0AFF|NULL",
    ],
    [
      "BASE64_ENCODE('Snow'), BASE64_DECODE_STRING('U25vdw=='), HEX_DECODE_STRING('4869'), TRY_HEX_DECODE_STRING('FF')",
      "U25vdw==|Snow|Hi|NULL",
    ],
    ["HASH(1) = HASH(1.0::NUMBER(5,2)), HASH(NULL) IS NULL, LENGTH(UUID_STRING())", "true|false|36"],
    ["UUID_STRING('fe971b24-9572-4005-b22f-351e9c09274d', 'foo')", "dc0b6f65-fca6-5b4b-9d37-ccc3fde1f3e2"],
    ["TO_BINARY('xy')", /not a legal hex-encoded value: 'xy'/],
    ["X'AB' = 'AB'", /Can not convert/],
    ["X'AB' || 'a'", /Invalid argument types/],
  ]);
});
