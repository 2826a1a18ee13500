// The two optional roles, each with the least that its work needs.
import { quoteName } from "../../syntax/quoting";
import { WAKE_CALLS } from "../bookkeeping";
import { inUtilities } from "../names";
import type { Plan } from "../plan";
import { id, objectId, raw, sql, type Sql } from "../sql";

export interface Role {
  readonly purpose: "reader" | "loader";
  readonly name: string;
  /** Each is a list of privileges and what they are on. `ALL` covers what exists, so every deployment grants again. */
  readonly grants: readonly Sql[];
}

export function rolesOf(plan: Plan): Role[] {
  const { database, schemas, warehouses, roles } = plan.vault.settings;
  const schema = (name: string): Sql => sql`SCHEMA ${raw(quoteName(database, name))}`;
  const usage = (...names: string[]): Sql[] => [
    sql`USAGE ON DATABASE ${id(database)}`,
    ...[...new Set(names)].map((name) => sql`USAGE ON ${schema(name)}`),
    // A warehouse that the vault did not create is its owner's to grant.
    ...plan.warehouses
      .filter((warehouse, index) =>
        warehouses.keys.kind === "managed" ? warehouse.name === warehouses.keys.name : index === 0,
      )
      .map(({ name }) => sql`USAGE ON WAREHOUSE ${id(name)}`),
  ];

  const reader = (): Sql[] => [
    ...usage(schemas.vault),
    // Somebody else's tables are theirs to grant, so under readOnly each of ours is named.
    ...(plan.vault.settings.readOnly
      ? plan.tables
          .filter(({ name, readOnly }) => name.schema === schemas.vault && !readOnly)
          .map(({ name }) => sql`SELECT ON TABLE ${objectId(name)}`)
      : [sql`SELECT ON ALL TABLES IN ${schema(schemas.vault)}`]),
    sql`SELECT ON ALL VIEWS IN ${schema(schemas.vault)}`,
    ...(plan.dynamicTables.length > 0 ? [sql`SELECT ON ALL DYNAMIC TABLES IN ${schema(schemas.vault)}`] : []),
    ...(plan.functions.length > 0 ? [sql`USAGE ON ALL FUNCTIONS IN ${schema(schemas.vault)}`] : []),
  ];

  const loader = (): Sql[] => {
    const landings = plan.tables.filter(({ role }) => role === "landing");
    return [
      ...usage(...(landings.length > 0 ? [schemas.landing] : []), schemas.utilities),
      // Rows in a streamed table are never replaced.
      ...landings.map(({ name, changeTracking }) => {
        return sql`SELECT, INSERT${!changeTracking && sql`, DELETE`} ON TABLE ${objectId(name)}`;
      }),
      sql`SELECT ON ALL TABLES IN ${schema(schemas.utilities)}`,
      sql`INSERT ON TABLE ${objectId(inUtilities(plan.vault.settings, WAKE_CALLS))}`,
      sql`MONITOR ON ALL TASKS IN ${schema(schemas.utilities)}`,
      ...plan.graphs.slice(0, 1).map(({ root }) => {
        return sql`OPERATE ON TASK ${objectId(inUtilities(plan.vault.settings, root))}`;
      }),
    ];
  };

  return [
    ...(roles.reader === undefined ? [] : [{ purpose: "reader" as const, name: roles.reader, grants: reader() }]),
    ...(roles.loader === undefined ? [] : [{ purpose: "loader" as const, name: roles.loader, grants: loader() }]),
  ];
}

/** A role is never dropped: that would also take it from the users who were given it. */
export function createRole({ name }: Role): Sql {
  return sql`CREATE ROLE IF NOT EXISTS ${id(name)}`;
}

export function grantsTo({ name, grants }: Role): Sql[] {
  return grants.map((grant) => sql`GRANT ${grant} TO ROLE ${id(name)}`);
}

export function revocationsFrom({ name, grants }: Role): Sql[] {
  return grants.map((grant) => sql`REVOKE ${grant} FROM ROLE ${id(name)}`);
}
