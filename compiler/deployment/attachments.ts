// Policies, tags and metric functions go when their object is replaced. Putting a policy back afterwards would leave a
// moment in which readers see what it hides, so a deployment refuses instead.
import { quoteName } from "../../syntax/quoting";
import { OBJECT_TYPES, typeOf } from "../objects";
import { id, list, raw, sql, text, type Sql } from "../sql";
import { chunks } from "./blocks";
import { objectLabel, refusal, type Finding } from "./findings";
import type { ObjectKey } from "./manifest";
import { allOf, OBJECTS_PER_QUERY, question, type Fields, type Inquiry } from "./probes";
import { SEAL } from "../objects/seal";

/** POLICY_REFERENCES leaves out the policies that the role may not apply. GET_DDL shows them, without their names. */
const CLAUSE = "WITH (([A-Z]+ )+POLICY [^ ,)\n]+|TAG [(][^)]*[)])";

/** Without the clauses that match `own`. */
function heading(kind: ObjectKey["kind"], name: Sql, own: string | undefined): Sql {
  const whole = sql`SPLIT_PART(GET_DDL(${text(kind.toUpperCase().replace(" ", "_"))}, ${name}), ${text(SEAL)}, 1)`;
  return own === undefined ? whole : sql`REGEXP_REPLACE(${whole}, ${text(own)}, '')`;
}

function metricsOf(database: string, kind: ObjectKey["kind"], name: Sql): Sql {
  const args = sql`REF_ENTITY_NAME => ${name}, REF_ENTITY_DOMAIN => ${text(typeOf({ kind }).additions.policies?.domain ?? "")}`;
  return sql`TABLE(${id(database)}.INFORMATION_SCHEMA.DATA_METRIC_FUNCTION_REFERENCES(${args}))`;
}

interface AttachmentRow {
  object: string;
  attached?: string;
}

/** Refuses each of these objects that has something attached. */
export function* guardAttachments(database: string, replaced: readonly ObjectKey[], own?: string): Inquiry<Finding[]> {
  const selects = (object: ObjectKey): [Fields<AttachmentRow>, Sql][] => {
    const name = text(quoteName(database, object.schema ?? "", object.name));
    const row = (attached: Sql): Fields<AttachmentRow> => ({ object: text(objectLabel(object)), attached });
    return [
      [row(sql`REGEXP_SUBSTR("DDL", ${text(CLAUSE)})`), sql`(SELECT ${heading(object.kind, name, own)} AS "DDL")`],
      [row(sql`'DATA METRIC FUNCTION ' || METRIC_NAME`), metricsOf(database, object.kind, name)],
    ];
  };
  const bearers = replaced.filter((object) => typeOf(object).additions.policies);
  const rows = yield* allOf(
    chunks(bearers, OBJECTS_PER_QUERY).map((objects, index) =>
      question<AttachmentRow>(`policies-${index + 1}`, objects.flatMap(selects)),
    ),
  );
  return rows.flatMap(({ object, attached }) => {
    if (attached === undefined) return [];
    const reason =
      `It has to be replaced, and would lose its ${attached.replace(/^WITH /, "")}. Take its policies, tags and ` +
      "metric functions off, deploy, and put them back. A policy on a table also covers the views over it.";
    return refusal(object, reason, "replace");
  });
}

/** The same guard in SQL, for where it is known only at the last moment that these objects are to be replaced. */
export function failIfAttached(database: string, objects: readonly ObjectKey[], own?: string): Sql[] {
  const quoted = (column: Sql): Sql => sql`'."' || REPLACE(${column}, '"', '""') || '"'`;
  return OBJECT_TYPES.flatMap(({ kind, additions: { policies } }) => {
    const ofKind = objects.filter((object) => object.kind === kind);
    if (!policies?.listedBy || ofKind.length === 0) return [];
    const schemas = [...new Set(ofKind.map(({ schema = "" }) => schema))];
    const message =
      `A ${kind} of the vault is secure, or has a policy, tag or metric function, and would lose that in being ` +
      "made again. Take it off, deploy, and put it back.";
    return sql`
      DECLARE
        attached EXCEPTION (-20105, ${text(message)});
        object_name VARCHAR;
        hits NUMBER;
        existing CURSOR FOR
          SELECT ${text(quoteName(database))} || ${quoted(sql`TABLE_SCHEMA`)} || ${quoted(sql`TABLE_NAME`)} AS FULL_NAME
          FROM ${id(database)}.INFORMATION_SCHEMA.TABLES
          WHERE ${raw(policies.listedBy)}
            AND TABLE_SCHEMA IN (${list(schemas.map(text))})
            AND TABLE_SCHEMA || '.' || TABLE_NAME IN (${list(ofKind.map((object) => text(objectLabel(object))))});
      BEGIN
        FOR found IN existing DO
          object_name := found.FULL_NAME;
          SELECT COUNT(*) INTO :hits FROM (
            SELECT REGEXP_SUBSTR(${heading(kind, sql`:object_name`, own)}, ${text(`^create or replace secure|${CLAUSE}`)}) AS "WHAT"
            UNION ALL SELECT METRIC_NAME FROM ${metricsOf(database, kind, sql`:object_name`)}
          ) WHERE "WHAT" IS NOT NULL;
          IF (hits > 0) THEN
            RAISE attached;
          END IF;
        END FOR;
      END`;
  });
}
