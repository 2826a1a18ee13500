// The optional roles, each with the least that its work needs.
import { quoteName } from "../../syntax/quoting";
import { martGrants } from "../marts/plan";
import { GRANT_ORDER, typeOf } from "../objects";
import type { Plan } from "../plan";
import { readableBy, readsThroughViews } from "../privacy/readers";
import type { Reader } from "../settings";
import { id, immediate, raw, sql, text, type Sql } from "../sql";

export interface Role {
  readonly purpose: "reader" | "loader";
  readonly name: string;
  readonly grants: readonly Sql[];
  /** Of a reader that is granted objects by name: what it must not hold. */
  readonly barred?: readonly Sql[];
  /** A reader's own. */
  readonly warehouse?: string;
}

export function rolesOf(plan: Plan): Role[] {
  const { database, schemas, roles } = plan.vault.settings;
  const lands = plan.tables.some(({ role }) => role === "landing");
  const used = {
    reader: [schemas.vault, schemas.marts ?? []].flat(),
    loader: [...(lands ? [schemas.landing] : []), schemas.utilities],
  };
  const entrance = (purpose: Role["purpose"]): Sql[] => [
    sql`USAGE ON DATABASE ${id(database)}`,
    ...[...new Set(used[purpose])].map((schema) => sql`USAGE ON SCHEMA ${raw(quoteName(database, schema))}`),
  ];
  const byName = (reader: Reader, compute: readonly Sql[]): Role => {
    const { granted, barred } = readableBy(plan, reader);
    const grants = [...entrance("reader"), ...compute, ...granted.map(({ privilege }) => privilege)];
    return { ...reader, purpose: "reader", grants, barred: barred.map(({ privilege }) => privilege) };
  };
  const readers = roles.readers.map((reader) =>
    byName(reader, reader.warehouse === undefined ? [] : [sql`USAGE ON WAREHOUSE ${id(reader.warehouse)}`]),
  );
  const general = (["reader", "loader"] as const).flatMap((purpose): Role | never[] => {
    const name = roles[purpose];
    if (name === undefined) return [];
    if (purpose === "reader" && readsThroughViews(plan, name)) {
      return byName({ name }, typeOf({ kind: "warehouse" }).grants.reader?.(plan) ?? []);
    }
    const grants = [
      ...entrance(purpose),
      ...GRANT_ORDER.flatMap((type) => type.grants[purpose]?.(plan) ?? []),
      ...(purpose === "reader" ? martGrants(plan.vault) : []),
    ];
    return { purpose, name, grants };
  });
  return [...general, ...readers];
}

/** Like its role, it is never changed or dropped. Creating it would make it the session's. */
export function createWarehouse({ warehouse }: Role): Sql[] {
  if (warehouse === undefined) return [];
  const statement = sql`
    DECLARE
      own VARCHAR DEFAULT '"' || REPLACE(CURRENT_WAREHOUSE(), '"', '""') || '"';
      found NUMBER;
    BEGIN
      SHOW WAREHOUSES;
      SELECT COUNT(*) INTO :found FROM TABLE(RESULT_SCAN(LAST_QUERY_ID())) WHERE "name" = ${text(warehouse)};
      IF (found = 0) THEN
        CREATE WAREHOUSE ${id(warehouse)} WAREHOUSE_SIZE = XSMALL AUTO_SUSPEND = 60 INITIALLY_SUSPENDED = TRUE;
        USE WAREHOUSE IDENTIFIER(:own);
      END IF;
    END`;
  return [raw(immediate(statement))];
}

/** A role is never dropped: that would also take it from the users who were given it. */
export function createRole({ name }: Role): Sql {
  return sql`CREATE ROLE IF NOT EXISTS ${id(name)}`;
}

export function grantsTo({ name, grants }: Role): Sql[] {
  return grants.map((grant) => sql`GRANT ${grant} TO ROLE ${id(name)}`);
}

/** A reader may have its warehouse from the original of a clone too, so the clone must not revoke that. */
export function withoutOwnWarehouse(role: Role): Role {
  const usage = role.warehouse && String(sql`USAGE ON WAREHOUSE ${id(role.warehouse)}`);
  return { ...role, grants: role.grants.filter((grant) => String(grant) !== usage) };
}

export function revocationsFrom({ name, grants }: Role): Sql[] {
  return grants.map((grant) => sql`REVOKE ${grant} FROM ROLE ${id(name)}`);
}
