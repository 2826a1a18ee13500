// A table's grants and policies stay with it in a swap. So the new one is given them first, its masks from its first moment.

import { granteeOf, restoration } from "../../compiler/deployment/additions";
import { ask, formatFinding } from "../../compiler/deployment";
import { guardAttachments } from "../../compiler/deployment/attachments";
import { objectLabel } from "../../compiler/deployment/findings";
import { keyOf } from "../../compiler/deployment/manifest";
import { commentClause } from "../../compiler/objects/ddl";
import { inlineMask } from "../../compiler/objects/masking-policy/attached";
import type { NewTable } from "../../compiler/rebuild/work";
import { id, join, list, objectId, raw, sql, text, typeName, type Sql } from "../../compiler/sql";
import type { ObjectName } from "../../compiler/vault";
import type { Cell } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { RebuildRefused, type RebuildSession } from "./session";

type Row = Record<string, Cell>;

export interface Successor {
  /** When the old table was created. */
  readonly created: string;
  /** The statements that make the new table, empty. */
  statements(name: ObjectName): Sql[];
}

export async function showTable(
  session: RebuildSession,
  { database, schema, name }: ObjectName,
): Promise<Row | undefined> {
  const shown = await session.run(
    sql`SHOW TABLES IN SCHEMA ${raw(quoteName(database, schema))} STARTS WITH ${text(name)}`,
  );
  return shown.find((row) => row.name === name);
}

/** As an instant, whatever the session's time zone. */
export const creationOf = (shown: Row): string => new Date(shown.created_on ?? "").toISOString();

/** Refuses a table that has something which its successor cannot be given. */
export async function successorOf(session: RebuildSession, table: NewTable): Promise<Successor> {
  const { old, plan, isExcerpt } = table;
  const refuse = (reason: string): never => {
    throw new RebuildRefused([`${objectLabel(old)}: ${reason}`]);
  };
  const shown = (await showTable(session, old)) ?? refuse("The table is missing. Run dv up first.");
  const described = await session.run(sql`DESCRIBE TABLE ${objectId(old)}`);
  const grants = isExcerpt ? [] : await session.run(sql`SHOW GRANTS ON TABLE ${objectId(old)}`);
  const policies = await session.run(sql`
    SELECT * FROM TABLE(${id(old.database)}.INFORMATION_SCHEMA.POLICY_REFERENCES(
      REF_ENTITY_NAME => ${text(String(objectId(old)))}, REF_ENTITY_DOMAIN => 'TABLE'))
    WHERE TAG_NAME IS NULL AND POLICY_KIND IN ('MASKING_POLICY', 'ROW_ACCESS_POLICY')`);

  if (!isExcerpt) {
    const role = await session.value(sql`SELECT CURRENT_ROLE()`);
    if (shown.owner !== role) refuse(`The role ${shown.owner} owns it, and must own the new table too. Use that role.`);
    const attached = await ask(
      session.connection,
      guardAttachments(old.database, [keyOf("table", { name: old })], clausesOf(policies)),
    );
    if (attached.length > 0) throw new RebuildRefused(attached.map(formatFinding));
  }
  const stranger = grants.find((grant) => grant.granted_to !== "ROLE" && grant.granted_to !== "DATABASE_ROLE");
  if (stranger) {
    refuse(
      `It would lose its grant to ${stranger.granted_to} ${stranger.grantee_name}. Revoke that, and grant it again afterwards.`,
    );
  }

  const now = (column: Cell | undefined): string | null => {
    const renamed = table.renamed?.get(column ?? "");
    return renamed === undefined ? (column ?? null) : renamed;
  };
  const argumentsOf = (policy: Row): Sql[] =>
    (JSON.parse(policy.REF_ARG_COLUMN_NAMES ?? "[]") as string[]).map((column) =>
      id(now(column) ?? refuse(`Its policy ${policy.POLICY_NAME} reads ${column}, which the new table lacks.`)),
    );
  const maskOf = (column: string): Sql | undefined => {
    const modelled = inlineMask({ ...table, owner: "vault" }, column);
    const policy = policies.find((each) => each.REF_COLUMN_NAME !== null && now(each.REF_COLUMN_NAME) === column);
    if (modelled || !policy || table.unmasked?.includes(policy.REF_COLUMN_NAME ?? "")) return modelled;
    const others = argumentsOf(policy);
    return sql`WITH MASKING POLICY ${policyId(policy)}${others.length > 0 && sql` USING (${list([id(column), ...others])})`}`;
  };
  const definition = (name: string, type: Sql, required: boolean, comment: Cell | undefined): Sql =>
    join(
      [id(name), type, required && sql`NOT NULL`, maskOf(name), comment ? sql`COMMENT ${text(comment)}` : false],
      " ",
    );

  const found = new Map(described.map((column) => [now(column.name), column]));
  const columns = [
    ...(plan?.columns ?? []).map(({ name, type, required, description }) =>
      definition(name, typeName(type), required, description ?? found.get(name)?.comment),
    ),
    ...[...found].flatMap(([name, column]) =>
      name === null || plan?.columns.some((planned) => planned.name === name)
        ? []
        : definition(name, raw(column.type ?? ""), column["null?"] === "N", column.comment),
    ),
  ];
  const filters = policies
    .filter((policy) => policy.POLICY_KIND === "ROW_ACCESS_POLICY")
    .map((policy) => sql`ADD ROW ACCESS POLICY ${policyId(policy)} ON (${list(argumentsOf(policy))})`);
  const [retention] = isExcerpt
    ? []
    : await session.run(sql`SHOW PARAMETERS LIKE 'DATA_RETENTION_TIME_IN_DAYS' IN TABLE ${objectId(old)}`);
  const options = [
    !isExcerpt && !!shown.cluster_by && sql`CLUSTER BY ${raw(shown.cluster_by)}`,
    retention?.level === "TABLE" && sql`DATA_RETENTION_TIME_IN_DAYS = ${Number(retention.value)}`,
    !isExcerpt && (plan?.changeTracking || shown.change_tracking === "ON") && sql`CHANGE_TRACKING = TRUE`,
    commentClause(plan?.comment ?? (shown.comment || undefined)),
  ];

  const isTakenOver = ({ privilege, granted_to: to, grantee_name: grantee }: Row): boolean =>
    privilege !== "OWNERSHIP" &&
    !(to === "ROLE" && granteeOf(old.database, to, grantee ?? "").some((role) => table.ungranted?.includes(role)));

  return {
    created: creationOf(shown),
    statements: (name) => [
      sql`
        CREATE ${shown.kind === "TRANSIENT" && sql`TRANSIENT `}TABLE ${objectId(name)} (
          ${join(columns, ",\n")}
        ) ${join(options, " ")}`,
      ...filters.map((filter) => sql`ALTER TABLE ${objectId(name)} ${filter}`),
      ...grants.filter(isTakenOver).map((grant) => grantOn(name, grant)),
    ],
  };
}

const policyId = (policy: Row): Sql =>
  objectId({ database: policy.POLICY_DB ?? "", schema: policy.POLICY_SCHEMA ?? "", name: policy.POLICY_NAME ?? "" });

/** Matches the clauses of these policies in a table's DDL. */
function clausesOf(policies: readonly Row[]): string | undefined {
  const names = policies.map((policy) => (policy.POLICY_NAME ?? "").replace(/\W/g, "."));
  return names.length > 0 ? `WITH (MASKING|ROW ACCESS) POLICY [^ ,)\n]*[.]"?(${names.join("|")})"?[ ,)\n]` : undefined;
}

function grantOn(table: ObjectName, grant: Row): Sql {
  const role = granteeOf(table.database, grant.granted_to ?? "", grant.grantee_name ?? "");
  const addition = { on: keyOf("table", { name: table }), privilege: grant.privilege ?? "", role };
  return restoration(table.database, { ...addition, grantable: grant.grant_option === "true" });
}
