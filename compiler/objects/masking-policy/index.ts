// An attached policy can be neither replaced nor dropped, so it is only ever given a new body. It outlives a destroy,
// as the tables do that it protects.
import { quoteName, quoteText } from "../../../syntax/quoting";
import { keyOf, MANIFEST, objectKey } from "../../deployment/manifest";
import { allShown, question, together } from "../../deployment/probes";
import type { PolicyPlan } from "../../plan";
import { OWNER, POLICY_PREFIX } from "../../privacy/policies";
import { id, list, objectId, raw, sql, text, typeName, type Sql } from "../../sql";
import type { ObjectName } from "../../vault";
import { commentClause } from "../ddl";
import type { Defined, ObjectType } from "../object-type";
import { digest } from "../seal";

const kind = "masking policy";

const bodyDigest = (body: string): string => digest(body.replace(/\s+/g, " ").trim());

/** The role that first deployed the vault. Any other that may deploy it inherits from that one. */
function manifestRow({ database, schema }: Omit<ObjectName, "name">): Sql {
  return sql`${id(database)}.INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = ${text(schema)} AND TABLE_NAME = ${text(MANIFEST)}`;
}

function create({ plan: { name, parameters, body, comment } }: Defined<PolicyPlan>): Sql {
  const at = body.indexOf(OWNER);
  const opening = `ALTER MASKING POLICY ${objectId(name)} SET BODY -> ${body.slice(0, at)}'`;
  const types = parameters.map(({ type }) => typeName(type));
  return sql`
    DECLARE
      owner_role VARCHAR;
      set_body VARCHAR;
    BEGIN
      CREATE MASKING POLICY IF NOT EXISTS ${objectId(name)}
        AS (${list(parameters.map((each, index) => sql`${raw(each.name)} ${types[index]}`))}) RETURNS ${types[0]} -> NULL::${types[0]}
        ${commentClause(comment)};
      SELECT REPLACE(REPLACE(TABLE_OWNER, '\\', '\\\\'), '''', '''''') INTO :owner_role FROM ${manifestRow(name)};
      set_body := ${text(opening)} || owner_role || ${text(`'${body.slice(at + OWNER.length)}`)};
      EXECUTE IMMEDIATE :set_body;
    END`;
}

export const maskingPolicies: ObjectType<typeof kind, Defined<PolicyPlan>> = {
  kind,
  define: (all, { recordOf }) =>
    all.policies.map((plan) => ({
      plan,
      record: { ...recordOf(keyOf(kind, plan)), traits: { body: bodyDigest(plan.body) } },
    })),
  create,
  fingerprint: undefined,
  grants: {},
  outputs: undefined,
  datasets: undefined,

  // Standard Edition may refuse even to list them, so only a vault that has deployed some asks.
  *read({ settings, schemas, manifest }) {
    const {
      database,
      schemas: { utilities: schema },
    } = settings;
    if (!schemas.includes(schema) || !manifest.objects.some((object) => object.kind === kind)) return [];
    const show = sql`SHOW MASKING POLICIES IN SCHEMA ${raw(quoteName(database, schema))}`;
    const ours = sql`$1 WHERE STARTSWITH("name", ${text(POLICY_PREFIX)})`;
    const { policies, owners } = yield* together({
      policies: question<{ name: string }>("masking-policies", [[{ name: sql`"name"` }, ours]], show),
      owners: question<{ name: string }>("vault-owner", [
        [{ name: sql`TABLE_OWNER` }, manifestRow({ database, schema })],
      ]),
    });
    const owner = quoteText(owners[0]?.name ?? "");
    const described = policies.map(({ name }) => ({
      show: sql`DESCRIBE MASKING POLICY ${objectId({ database, schema, name })}`,
      fields: { name: text(name), body: sql`"body"` },
    }));
    const bodies = yield* allShown<{ name: string; body: string }>("policy-bodies", described);
    return bodies.map(({ name, body }) => {
      return { kind, schema, name, ours: true, traits: { body: bodyDigest(body.replace(owner, () => OWNER)) } };
    });
  },
  compare({ subject, differing }, notes) {
    if (differing.length > 0)
      notes.drift(`${subject} was edited, so others may have read personal values. It is restored.`);
    return differing.length > 0;
  },
  whenDropped: "It is recreated.",
  isReplaced: undefined,
  additions: {},
  drops: {
    atGate: ({ manifest }, planned) =>
      manifest.objects.filter((object) => object.kind === kind && !planned.has(objectKey(object))),
    last: true,
  },
  provider: undefined,
};
