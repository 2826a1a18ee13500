/** What hashes and loaders assume of values, queries and tables. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { seal, sealedDigest, sealedDigestSql } from "../../../compiler/objects/seal";
import { rowHash } from "../../../compiler/hashing/row-hash";
import { valueText } from "../../../compiler/hashing/value-text";
import { id, immediate } from "../../../compiler/sql";
import { FLOAT, parseDataType } from "../../../syntax/data-types";
import { landFile } from "../../files";
import { withScratch } from "../../files/workspace";
import type { Probe, Sessions, Step } from "./probe";

const FUNCTIONS = "sql-reference/functions";
const NUMBERS = "CREATE TABLE T AS SELECT column1::INT AS K, column2::INT AS V FROM VALUES (1, 10), (2, NULL), (3, 30)";

const FLOAT_TEXT = valueText({ sql: id("F"), type: FLOAT });
const SEALED = seal("SELECT K  FROM T\n  -- Why.\nWHERE K > 0");

function showsAsWritten(kinds: string, column: string, written: string): Step {
  return [`SHOW ${kinds} ->> SELECT ${sealedDigestSql(id(column))} FROM $1`, sealedDigest(written)];
}

async function landSample({ connection }: Sessions): Promise<void> {
  const types = { N: "NUMBER(38,2)", AT: "TIMESTAMP_TZ", B: "BINARY", J: "VARIANT" };
  const columns = Object.entries(types).map(([name, type]) => ({ name, type: parseDataType(type) }));
  await connection.execute(`CREATE TABLE T (${Object.entries(types).map((column) => column.join(" "))})`);
  await withScratch(async (folder) => {
    const file = join(folder, "sample.csv");
    await writeFile(file, "n,at,b,j\n123456789012345678901234.56,2026-01-31T12:00:00.123456+05:30,00FF,[1]\n");
    await landFile(connection, { file, table: "T", columns, options: {}, isLocal: false, warn: () => undefined });
  });
}

export const SQL_PROBES: readonly Probe[] = [
  {
    rule: "Hashes are of UTF-8 text, and 16, 20 and 32 bytes wide",
    source: `${FUNCTIONS}/sha1_binary`,
    steps: [
      ["SELECT SHA1_BINARY('DEFAULT||C-1')", "2A401A7F7D8E447BABACA33498D51CA461FEC5D5"],
      ["SELECT MD5_BINARY('é'), LENGTH(SHA2_BINARY('a')), LENGTH(X'0000')", "66DDCD97CFDEABB2F6FB8A999B4BC76F|32|2"],
    ],
  },
  {
    rule: "A null makes CONCAT, CONCAT_WS, || and GREATEST null",
    source: `${FUNCTIONS}/concat_ws`,
    steps: [
      ["SELECT CONCAT('a', NULL), CONCAT_WS('|', 'a', NULL), 'a' || NULL, GREATEST(1, NULL)", "NULL|NULL|NULL|NULL"],
    ],
  },
  {
    rule: "TRIM strips only spaces, and UPPER knows Unicode",
    source: `${FUNCTIONS}/upper`,
    steps: [["SELECT LENGTH(TRIM(' \\ta ')), UPPER('straße é')", "2|STRASSE É"]],
  },
  {
    rule: "Text without a collation sorts in byte order, and nulls sort last",
    source: "sql-reference/collation",
    steps: [["SELECT column1 FROM VALUES ('a'), (NULL), ('B'), ('é') ORDER BY COLLATE(column1, '')", "B;a;é;NULL"]],
  },
  {
    rule: "Escapes in a literal keep quotes, backslashes and dollars as text",
    source: "sql-reference/data-types-text",
    steps: [["SELECT 'a''b\\\\c\\x24$;'", "a'b\\c$$;"]],
  },
  {
    rule: "Numbers keep their scale as text, and booleans are in lower case",
    source: "sql-reference/data-type-conversion",
    steps: [["SELECT TO_VARCHAR(4.5::NUMBER(9,2)), TO_VARCHAR(-0.5::NUMBER(9,1)), TO_VARCHAR(TRUE)", "4.50|-0.5|true"]],
  },
  {
    rule: "A format of 17 digits tells any two floats apart",
    steps: [["SELECT TO_VARCHAR(0.1::FLOAT + 0.2::FLOAT, 'S9.0000000000000000EEEEE')", "+3.0000000000000004E-001"]],
  },
  {
    rule: "NaN and each infinity have a text of their own, which reads back as they were",
    source: "sql-reference/data-types-numeric",
    steps: [
      "CREATE TABLE T AS SELECT column1 AS K, column2::FLOAT AS F FROM VALUES (1, 'NaN'), (2, 'inf'), (3, '-inf')",
      [`SELECT ${FLOAT_TEXT}, (${FLOAT_TEXT})::FLOAT = F FROM T ORDER BY K`, "NaN|true;inf|true;-inf|true"],
    ],
  },
  {
    rule: "An explicit format overrides the session's formats and time zone",
    source: `${FUNCTIONS}/to_char`,
    steps: [
      "ALTER SESSION SET TIMEZONE = 'Asia/Tokyo' DATE_OUTPUT_FORMAT = 'DD.MM.YY' BINARY_OUTPUT_FORMAT = 'BASE64'",
      [
        `SELECT TO_VARCHAR(CONVERT_TIMEZONE('UTC', '2026-01-31 23:30:00.5 -02:00'::TIMESTAMP_TZ), 'YYYY-MM-DD HH24:MI:SS.FF9'),
          TO_VARCHAR('9999-12-31'::DATE, 'YYYY-MM-DD'), TO_VARCHAR(X'0aff', 'HEX'),
          ABS(DATEDIFF('MINUTE', SYSDATE(), CONVERT_TIMEZONE('UTC', CURRENT_TIMESTAMP())::TIMESTAMP_NTZ)) < 2`,
        "2026-02-01 01:30:00.500000000|9999-12-31|0AFF|true",
      ],
    ],
  },
  {
    rule: "The account's defaults read ISO dates, and keep the case of quoted names",
    source: "sql-reference/parameters",
    steps: [
      ["SELECT DAY('1900-01-02'::DATE), DAY('1900-01-02'::TIMESTAMP_NTZ)", "2|2"],
      [`SELECT "a" FROM (SELECT 1 AS "a", 2 AS "A")`, "1"],
    ],
  },
  {
    rule: "TO_JSON is compact, with sorted keys",
    steps: [
      [
        `SELECT TO_JSON(PARSE_JSON('{"b": [1, null], "a": {"z": 1.50, "B": "é"}}'))`,
        '{"a":{"B":"é","z":1.5},"b":[1,null]}',
      ],
    ],
  },
  {
    rule: "A quarantined row has one hash, in whatever order its object was built",
    steps: [
      [
        `SELECT ${rowHash(id("O"), ["b", "A"])} = SHA1('{"A":null,"b":"é\\\\""}')
          FROM (SELECT OBJECT_CONSTRUCT_KEEP_NULL('b', 'é"', 'A', NULL) AS O)`,
        "true",
      ],
    ],
  },
  {
    rule: "Aggregates pass over nulls, MAX_BY those that it orders by",
    source: `${FUNCTIONS}/max_by`,
    steps: [
      NUMBERS,
      [
        "SELECT MAX_BY(K, IFF(K = 3, NULL, V)), LISTAGG(V, ',') WITHIN GROUP (ORDER BY K DESC), ARRAY_SIZE(ARRAY_AGG(V)) FROM T",
        "1|30,10|2",
      ],
      ["SELECT MAX_BY(K, V), LISTAGG(V), ARRAY_SIZE(ARRAY_AGG(V)) FROM T WHERE K > 3", "NULL||0"],
    ],
  },
  {
    rule: "Aggregates and windows take binary values",
    steps: [
      "CREATE TABLE T AS SELECT 1 AS K, X'FF' AS H UNION ALL SELECT 2, X'0A'",
      ["SELECT MAX(H), MAX_BY(H, K), COUNT(DISTINCT H) FROM T", "FF|0A|2"],
      ["SELECT LAG(H) OVER (ORDER BY K), MAX(H) OVER (ORDER BY K) FROM T ORDER BY K", "NULL|FF;FF|FF"],
    ],
  },
  {
    rule: "LISTAGG holds the hashes of a set of 20,000 rows",
    steps: [["SELECT LENGTH(LISTAGG(SHA1(SEQ4()::VARCHAR))) FROM TABLE(GENERATOR(ROWCOUNT => 20000))", "800000"]],
  },
  {
    rule: "A window with ORDER BY takes in the row's peers, and IGNORE NULLS looks back",
    source: "sql-reference/functions-window-syntax",
    steps: [
      NUMBERS,
      [
        `SELECT MAX(K) OVER (ORDER BY K > 1),
          LAST_VALUE(V) IGNORE NULLS OVER (ORDER BY K ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) FROM T ORDER BY K`,
        "1|10;3|10;3|30",
      ],
    ],
  },
  {
    rule: "EXCEPT takes nulls for equal",
    source: "sql-reference/operators-query",
    steps: [NUMBERS, ["SELECT * FROM T EXCEPT SELECT * FROM T WHERE K < 3", "3|30"]],
  },
  {
    rule: "A correlated EXISTS can stand beside OR, and in CASE",
    steps: [
      NUMBERS,
      ["SELECT K FROM T a WHERE a.V IS NULL OR NOT EXISTS (SELECT 1 FROM T b WHERE b.K = a.K + 1) ORDER BY K", "2;3"],
      [
        "SELECT CASE WHEN EXISTS (SELECT 1 FROM T b WHERE b.K = a.K + 2) THEN 'y' END FROM T a ORDER BY K",
        "y;NULL;NULL",
      ],
    ],
  },
  {
    rule: "ASOF JOIN finds the nearest earlier row, and pads a miss",
    source: "sql-reference/constructs/asof-join",
    steps: [NUMBERS, ["SELECT b.K FROM T a ASOF JOIN T b MATCH_CONDITION (a.K > b.K) ORDER BY a.K", "NULL;1;2"]],
  },
  {
    rule: "INSERT ALL fills each table whose condition holds",
    source: "sql-reference/sql/insert-multi-table",
    steps: [
      NUMBERS,
      "CREATE TABLE A (K INT)",
      "CREATE TABLE B (K INT)",
      ["INSERT ALL WHEN K > 1 THEN INTO A VALUES (K) WHEN V > 10 THEN INTO B VALUES (K) SELECT K, V FROM T", "2|1"],
    ],
  },
  {
    rule: "MERGE refuses two updates of one row, and inserts every unmatched duplicate",
    source: "sql-reference/sql/merge",
    steps: [
      NUMBERS,
      [
        "MERGE INTO T USING (SELECT 1 K, K AS V FROM T) s ON T.K = s.K WHEN MATCHED THEN UPDATE SET V = s.V",
        /Duplicate row/,
      ],
      ["MERGE INTO T USING (SELECT 9 K FROM T) s ON T.K = s.K WHEN NOT MATCHED THEN INSERT (K) VALUES (s.K)", "3"],
    ],
  },
  {
    rule: "NOT NULL and lengths are enforced, and keys are not",
    source: "sql-reference/constraints-overview",
    steps: [
      "CREATE TABLE T (K VARCHAR(1) NOT NULL PRIMARY KEY)",
      ["INSERT INTO T VALUES ('a'), ('a')", "2"],
      ["INSERT INTO T VALUES (NULL)", /non-nullable/],
      ["INSERT INTO T VALUES ('ab')", /too long/],
    ],
  },
  {
    rule: "A column can be added once, renamed and widened, but not rescaled",
    source: "sql-reference/sql/alter-table-column",
    steps: [
      "CREATE TABLE T (A VARCHAR(5), N NUMBER(5,2))",
      ...Array<string>(2).fill("ALTER TABLE T ADD COLUMN IF NOT EXISTS H BINARY(20)"),
      "ALTER TABLE T ALTER COLUMN A SET DATA TYPE VARCHAR(9)",
      "ALTER TABLE T RENAME COLUMN A TO B",
      ["ALTER TABLE T ALTER COLUMN N SET DATA TYPE NUMBER(9,3)", /cannot change column/],
      [
        `SELECT COLUMN_NAME, DATA_TYPE, IFF(DATA_TYPE = 'TEXT', CHARACTER_MAXIMUM_LENGTH, NUMERIC_SCALE) FROM INFORMATION_SCHEMA.COLUMNS
          WHERE TABLE_SCHEMA = CURRENT_SCHEMA() ORDER BY ORDINAL_POSITION`,
        "B|TEXT|9;N|NUMBER|2;H|BINARY|NULL",
      ],
    ],
  },
  {
    rule: "A dynamic table is filled when it is created",
    source: "sql-reference/sql/create-dynamic-table",
    steps: [
      NUMBERS,
      "CREATE DYNAMIC TABLE D TARGET_LAG = '1 day' WAREHOUSE = {warehouse} AS SELECT MAX(V) AS V FROM T",
      ["SELECT V FROM D", "30"],
    ],
  },
  {
    rule: "SHOW gives back a definition as it was written, with its opening comment, which is how drift is found",
    steps: [
      NUMBERS,
      `CREATE VIEW V AS\n${SEALED}`,
      "ALTER VIEW V SET CHANGE_TRACKING = TRUE",
      showsAsWritten("VIEWS", "text", SEALED),
      `CREATE DYNAMIC TABLE D TARGET_LAG = '1 day' WAREHOUSE = {warehouse} AS\n${SEALED}`,
      showsAsWritten("DYNAMIC TABLES", "text", SEALED),
      `CREATE TASK A WAREHOUSE = {warehouse} AS ${immediate(SEALED)}`,
      showsAsWritten("TASKS", "definition", immediate(SEALED)),
    ],
  },
  {
    rule: "A file lands through the user's stage, and comes back with every digit",
    steps: [landSample, ["SELECT * FROM T", "123456789012345678901234.56|2026-01-31T12:00:00.123456+05:30|00FF|[1]"]],
  },
];
