/** What masking and the checks of the loader's sight assume. */
import type { Probe } from "./probe";

const DOCS = "user-guide/security-column-intro";
const HIDDEN =
  "CREATE MASKING POLICY HIDDEN AS (V VARCHAR) RETURNS VARCHAR -> CASE WHEN IS_ROLE_IN_SESSION('NOBODY') THEN V END";
const MASKED_TABLE = [
  HIDDEN,
  "CREATE TABLE T (K INT, V VARCHAR(10) WITH MASKING POLICY HIDDEN)",
  "INSERT INTO T VALUES (1, 'a')",
];

const probes: readonly Probe[] = [
  {
    rule: "A masking policy holds for the table's owner too, in filters, views, streams and copies",
    source: DOCS,
    steps: [
      ...MASKED_TABLE,
      "CREATE VIEW V AS SELECT K, UPPER(V) AS V FROM T",
      "CREATE STREAM S ON VIEW V SHOW_INITIAL_ROWS = TRUE",
      "CREATE TABLE C AS SELECT * FROM T",
      ["SELECT T.V, V.V, S.V, C.V FROM T, V, S, C", "NULL|NULL|NULL|NULL"],
      ["SELECT COUNT(*) FROM T WHERE V = 'a'", "0"],
    ],
  },
  {
    rule: "An attached policy takes a new body, gives way to another by FORCE, and cannot be dropped",
    source: DOCS,
    steps: [
      ...MASKED_TABLE,
      "ALTER MASKING POLICY HIDDEN SET BODY -> CASE WHEN IS_ROLE_IN_SESSION('PUBLIC') THEN V END",
      ["SELECT V FROM T", "a"],
      [`DESCRIBE MASKING POLICY HIDDEN ->> SELECT "body" FROM $1`, "CASE WHEN IS_ROLE_IN_SESSION('PUBLIC') THEN V END"],
      ["DROP MASKING POLICY HIDDEN", /003531/],
      "ALTER TABLE T MODIFY COLUMN V SET MASKING POLICY HIDDEN FORCE",
    ],
  },
  {
    rule: "A column keeps its masking policy when it is renamed or widened",
    steps: [
      ...MASKED_TABLE,
      "ALTER TABLE T RENAME COLUMN V TO W",
      "ALTER TABLE T ALTER COLUMN W SET DATA TYPE VARCHAR(20)",
      ["SELECT W FROM T", "NULL"],
    ],
  },
  {
    rule: "A dynamic table can have a masking policy from its first moment",
    source: "sql-reference/sql/create-dynamic-table",
    steps: [
      HIDDEN,
      "CREATE TABLE T AS SELECT 'a' AS V",
      "CREATE DYNAMIC TABLE D (V VARCHAR WITH MASKING POLICY HIDDEN) TARGET_LAG = '1 day' WAREHOUSE = {warehouse} AS SELECT V FROM T",
      ["SELECT V FROM D", "NULL"],
    ],
  },
  {
    rule: "A row access policy hides rows from a MERGE, which inserts them again, and not from the table's row count",
    source: "user-guide/security-row-intro",
    steps: [
      "CREATE ROW ACCESS POLICY NONE AS (K INT) RETURNS BOOLEAN -> FALSE",
      "CREATE TABLE T AS SELECT 1 AS K",
      "ALTER TABLE T ADD ROW ACCESS POLICY NONE ON (K)",
      "MERGE INTO T USING (SELECT 1 AS K) N ON T.K = N.K WHEN NOT MATCHED THEN INSERT (K) VALUES (N.K)",
      ["SELECT COUNT(*) FROM T", "0"],
      [
        "SELECT ROW_COUNT FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = CURRENT_SCHEMA() AND TABLE_NAME = 'T'",
        "2",
      ],
    ],
  },
];

export const POLICY_PROBES = probes.map((probe): Probe => ({ ...probe, needsEnterprise: true }));
