/** What `dv clone` assumes. Each probe clones its own schema, which goes with the scratch database. */
import type { Probe, Sessions, Step } from "./probe";

const DOCS = "user-guide/object-clone";

const scalar = async ({ connection }: Sessions, query: string): Promise<string> =>
  String((await connection.execute(query)).rows[0]?.[0]);

/** Clones the schema under one name, gives the copy another, as `dv clone` does, and goes on in it. */
const intoClone: Step = async (sessions) => {
  const schema = await scalar(sessions, "SELECT CURRENT_DATABASE() || '.' || CURRENT_SCHEMA()");
  for (const statement of [
    `CREATE SCHEMA ${schema}_CLONING CLONE ${schema} COMMENT = 'A clone'`,
    `ALTER SCHEMA ${schema}_CLONING RENAME TO ${schema}_CLONE`,
    `USE SCHEMA ${schema}_CLONE`,
  ])
    await sessions.connection.execute(statement);
};

const viewByFullName: Step = async (sessions) => {
  const schema = await scalar(sessions, "SELECT CURRENT_DATABASE() || '.' || CURRENT_SCHEMA()");
  await sessions.connection.execute(`CREATE VIEW V AS SELECT K FROM ${schema}.T`);
};

export const CLONE_PROBES: readonly Probe[] = [
  {
    rule: "A cloned task is suspended, and can be dropped. A cloned view that names a table in full reads the original",
    source: DOCS,
    steps: [
      "CREATE TABLE T AS SELECT 1 AS K",
      viewByFullName,
      "CREATE TASK A WAREHOUSE = {warehouse} SCHEDULE = '11520 MINUTE' AS SELECT 1",
      "ALTER TASK A RESUME",
      intoClone,
      [`SHOW TASKS IN SCHEMA ->> SELECT "state" FROM $1`, "suspended"],
      "DROP TASK A",
      "INSERT INTO T VALUES (2)",
      ["SELECT (SELECT COUNT(*) FROM T), (SELECT COUNT(*) FROM V)", "2|1"],
    ],
  },
  {
    rule: "A cloned table keeps change tracking, and a new stream on it starts with all its rows",
    steps: [
      "CREATE TABLE T (K INT) CHANGE_TRACKING = TRUE",
      "CREATE STREAM S ON TABLE T",
      "INSERT INTO T VALUES (1)",
      intoClone,
      [`SHOW TABLES IN SCHEMA ->> SELECT "change_tracking" FROM $1`, "ON"],
      "DROP STREAM S",
      "CREATE VIEW V AS SELECT K FROM T",
      "CREATE STREAM S ON VIEW V APPEND_ONLY = TRUE SHOW_INITIAL_ROWS = TRUE",
      ["SELECT K FROM S", "1"],
    ],
  },
  {
    rule: "A cloned column has the clone's own copy of its masking policy, also once the clone is renamed",
    source: DOCS,
    needsEnterprise: true,
    steps: [
      "CREATE MASKING POLICY HIDDEN AS (V VARCHAR) RETURNS VARCHAR -> 'original'",
      "CREATE TABLE T (V VARCHAR WITH MASKING POLICY HIDDEN)",
      "INSERT INTO T VALUES ('a')",
      intoClone,
      ["SELECT V FROM T", "original"],
      "ALTER MASKING POLICY HIDDEN SET BODY -> 'copy'",
      ["SELECT V FROM T", "copy"],
    ],
  },
];
