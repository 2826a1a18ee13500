// A masked loader would hash and store the mask. So a table holds one known value under each policy in use, and
// whoever is about to load checks that it reads them all back.
import type { DataType, TypeKind } from "../../syntax/data-types";
import { tableLabel } from "../model/identifiers";
import { inUtilities } from "../names";
import type { Plan } from "../plan";
import { and, id, join, objectId, sql, typeName, type Sql } from "../sql";
import type { ObjectName } from "../vault";

export const CLEAR_SIGHT = "DV_CLEAR_SIGHT";

const INSTANT = sql`'2001-02-03 04:05:06'`;
const SAMPLES: Readonly<Partial<Record<TypeKind, Sql>>> = {
  VARCHAR: sql`'Clear.Sight-12345678@example.org'`,
  NUMBER: sql`7`,
  FLOAT: sql`7`,
  BOOLEAN: sql`TRUE`,
  BINARY: sql`X'07'`,
  DATE: sql`'2001-02-03'`,
  TIME: sql`'04:05:06'`,
  VARIANT: sql`PARSE_JSON('{"clear":7}')`,
  OBJECT: sql`PARSE_JSON('{"clear":7}')`,
  ARRAY: sql`PARSE_JSON('[7]')`,
};

/** A value that any mask would change, and its type. */
export function sampleOf(type: DataType): { value: Sql; type: Sql } {
  const name = type.kind === "NUMBER" ? sql`NUMBER` : type.kind === "VARCHAR" ? sql`VARCHAR` : typeName(type);
  return { value: sql`${SAMPLES[type.kind] ?? INSTANT}::${name}`, type: name };
}

function samplesOf({
  tables,
  dynamicTables,
  views,
}: Plan): { policy: ObjectName; column: Sql; value: Sql; type: Sql }[] {
  const masked = [...tables, ...dynamicTables, ...views].flatMap(({ personal = [] }) => personal);
  const byPolicy = new Map(
    masked.flatMap(({ policy, type, using }) =>
      policy && !using ? [[tableLabel(policy), { policy, type }] as const] : [],
    ),
  );
  return [...byPolicy].map(([label, { policy, type }]) => ({ policy, column: id(label), ...sampleOf(type) }));
}

export function createClearSight(plan: Plan, table: Sql, isTrial: boolean): Sql {
  const samples = samplesOf(plan);
  const columns = samples.map(
    ({ policy, column, type }) => sql`${column} ${type} WITH MASKING POLICY ${objectId(policy)}`,
  );
  return sql`
    CREATE OR REPLACE ${isTrial && sql`TEMPORARY `}TABLE ${table} (
      ${join(columns, ",\n")}
    )${!isTrial && sql` COPY GRANTS COMMENT = 'A known value under each masking policy. A role that reads another must not load'`}
    AS SELECT ${join(
      samples.map(({ value }) => value),
      ", ",
    )}`;
}

export const clearSightTable = ({ vault }: Plan): Sql => objectId(inUtilities(vault.settings, CLEAR_SIGHT));

/** Holds for a session that sees through every policy. Undefined for a vault without any. */
export function seesClear(plan: Plan, table = clearSightTable(plan)): Sql | undefined {
  if (plan.policies.length === 0) return undefined;
  return sql`EXISTS (SELECT 1 FROM ${table} WHERE ${and(samplesOf(plan).map(({ column, value }) => sql`${column} = ${value}`))})`;
}
