// The two optional roles, each with the least that its work needs.
import { quoteName } from "../../syntax/quoting";
import { martGrants } from "../marts/plan";
import { GRANT_ORDER } from "../objects";
import type { Plan } from "../plan";
import { id, raw, sql, type Sql } from "../sql";

export interface Role {
  readonly purpose: "reader" | "loader";
  readonly name: string;
  readonly grants: readonly Sql[];
}

export function rolesOf(plan: Plan): Role[] {
  const { database, schemas, roles } = plan.vault.settings;
  const lands = plan.tables.some(({ role }) => role === "landing");
  const used = {
    reader: [schemas.vault, schemas.marts ?? []].flat(),
    loader: [...(lands ? [schemas.landing] : []), schemas.utilities],
  };
  return (["reader", "loader"] as const).flatMap((purpose) => {
    const name = roles[purpose];
    if (name === undefined) return [];
    const grants = [
      sql`USAGE ON DATABASE ${id(database)}`,
      ...[...new Set(used[purpose])].map((schema) => sql`USAGE ON SCHEMA ${raw(quoteName(database, schema))}`),
      ...GRANT_ORDER.flatMap((type) => type.grants[purpose]?.(plan) ?? []),
      ...(purpose === "reader" ? martGrants(plan.vault) : []),
    ];
    return { purpose, name, grants };
  });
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
