/** What deployments and `dv doctor` assume of privileges. Every user may take the role PUBLIC, so it plays the other. */
import { elsewhere, type Probe, type Step, runStep } from "./probe";

const letPublicIn: Step = async (sessions) => {
  const { rows } = await sessions.connection.execute("SELECT CURRENT_DATABASE(), CURRENT_SCHEMA()");
  const [database, schema] = rows[0] ?? [];
  await runStep(sessions, `GRANT USAGE ON DATABASE ${database} TO ROLE PUBLIC`);
  await runStep(sessions, `GRANT USAGE, CREATE VIEW, CREATE STREAM ON SCHEMA ${database}.${schema} TO ROLE PUBLIC`);
};

export const ROLE_PROBES: readonly Probe[] = [
  {
    rule: "A secondary role lets a session see a table, until secondary roles are switched off",
    source: "sql-reference/sql/use-secondary-roles",
    steps: [
      "CREATE TABLE T (K INT)",
      letPublicIn,
      ...["USE ROLE PUBLIC", "USE SECONDARY ROLES ALL", "DESCRIBE TABLE T", "USE SECONDARY ROLES NONE"].map(elsewhere),
      elsewhere(["DESCRIBE TABLE T", /does not exist/]),
    ],
  },
  {
    rule: "A view can track changes over somebody else's table, if that table tracks its own already",
    steps: [
      "CREATE TABLE T (K INT) CHANGE_TRACKING = TRUE",
      "GRANT SELECT ON TABLE T TO ROLE PUBLIC",
      letPublicIn,
      ...[
        "USE ROLE PUBLIC",
        "USE SECONDARY ROLES NONE",
        "CREATE VIEW V AS SELECT K FROM T",
        "ALTER VIEW V SET CHANGE_TRACKING = TRUE",
        "CREATE STREAM S ON VIEW V APPEND_ONLY = TRUE",
      ].map(elsewhere),
    ],
  },
];
