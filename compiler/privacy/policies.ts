// The masking policies that a vault makes: one for each type, and one for the quarantine's rows.
import { formatDataType, VARCHAR, VARIANT, type DataType } from "../../syntax/data-types";
import { inUtilities } from "../names";
import type { PolicyPlan } from "../plan";
import type { Settings } from "../settings";
import { join, list, raw, sql, text, type Sql } from "../sql";
import type { ObjectName } from "../vault";

export const POLICY_PREFIX = "DV_MASK_";
export const QUARANTINE_POLICY = `${POLICY_PREFIX}ROW_DATA`;
/** Stands in a policy's body for the role that owns the vault, which only a deployment can look up. */
export const OWNER = "'<owner>'";

/** Wide enough for every column that it serves, and with the same digits after the point. */
function policyType(type: DataType): DataType {
  if (type.kind === "NUMBER") return { ...type, precision: 38 };
  if (type.kind === "VARCHAR") return VARCHAR;
  return type.kind === "BINARY" ? { kind: "BINARY", length: 8_388_608 } : type;
}

export function policyName(settings: Settings, type: DataType): ObjectName {
  const digits = type.kind === "NUMBER" ? type.scale : "precision" in type ? type.precision : undefined;
  return inUtilities(settings, `${POLICY_PREFIX}${type.kind}${digits === undefined ? "" : `_${digits}`}`);
}

export const isOwnPolicy = ({ database, schemas }: Settings, policy: ObjectName): boolean =>
  policy.database === database && policy.schema === schemas.utilities && policy.name.startsWith(POLICY_PREFIX);

/** Not INVOKER_ROLE: inside a view that is the view's owner, whoever reads it. */
function seesClear({ privacy }: Settings): Sql {
  return join(
    [raw(OWNER), ...privacy.clear.map(text)].map((role) => sql`IS_ROLE_IN_SESSION(${role})`),
    " OR ",
  );
}

export function typePolicy(settings: Settings, type: DataType): PolicyPlan {
  return {
    name: policyName(settings, type),
    owner: "vault",
    comment: `Hides personal values of the type ${formatDataType(policyType(type))}`,
    parameters: [{ name: "VAL", type: policyType(type) }],
    body: `CASE WHEN ${seesClear(settings)} THEN VAL END`,
  };
}

/** `shown` has, by source, the columns that are not personal, or nothing if none is. What it lacks stays hidden. */
export function quarantinePolicy(settings: Settings, shown: ReadonlyMap<string, string[] | undefined>): PolicyPlan {
  const open = [...shown].flatMap(([source, columns]) => (columns ? [] : text(source)));
  const cases = [
    sql`WHEN ${seesClear(settings)} THEN VAL`,
    open.length > 0 && sql`WHEN SOURCE IN (${list(open)}) THEN VAL`,
    ...[...shown].map(
      ([source, columns]) =>
        !!columns?.length &&
        sql`WHEN SOURCE = ${text(source)} THEN OBJECT_PICK(VAL::OBJECT, ${list(columns.map(text))})::VARIANT`,
    ),
  ];
  return {
    name: inUtilities(settings, QUARANTINE_POLICY),
    owner: "vault",
    comment: "Hides the personal values of quarantined rows",
    parameters: [
      { name: "VAL", type: VARIANT },
      { name: "SOURCE", type: VARCHAR },
    ],
    body: `CASE ${join(cases, "\n  ")} END`,
  };
}
