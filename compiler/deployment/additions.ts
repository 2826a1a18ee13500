// Grants, comments and task parameters that others have put on an object, and that would go when it is replaced.
// The gate writes them into the manifest before anything is dropped, and the last step puts them back.
import { quoteName } from "../../syntax/quoting";
import { typeOf } from "../objects";
import { id, list, objectId, raw, sql, text, type Sql } from "../sql";
import type { Deployment } from "./assess";
import { guardAttachments } from "./attachments";
import { INVALID_IDENTIFIER, NO_SUCH_OBJECT, unlessGone } from "./blocks";
import { objectLabel, refusal, type Finding } from "./findings";
import { rolesOf } from "./grants";
import { deployedKeys } from "./live";
import { objectKey, rewrite, type ManifestRow, type Entry, type ObjectKey } from "./manifest";
import { ownMaskClauses } from "./masking";
import { allOf, allShown, question, type Inquiry } from "./probes";
import { modelledSettings, replacementsOf, type Replacement } from "./replacements";

const ADDITIONS = "additions";
/** Half of what Snowflake takes in a statement. */
const MOST_BYTES = 500_000;

export type Addition = { readonly on: ObjectKey } & (
  | { readonly privilege: string; readonly role: readonly string[]; readonly grantable: boolean }
  | { readonly column: string; readonly comment: string }
  | { readonly setting: string; readonly value: string }
);

export function storedAdditions(rows: readonly ManifestRow[]): Entry<readonly Addition[]> | undefined {
  const row = rows.find(({ entry }) => entry === ADDITIONS);
  return row && { entry: ADDITIONS, revision: row.revision, facts: JSON.parse(row.facts) as Addition[] };
}

/** The deployment with what it has to put back, and with a refusal for what it cannot. */
export function* keepAdditions(deployment: Deployment): Inquiry<Deployment> {
  const { plan, live, entry, records } = deployment;
  const { database, name } = plan.vault.settings;
  const replacements = replacementsOf(deployment);
  const replaced = replacements.map(({ from }) => from);
  const refusals = [
    ...(yield* guardAttachments(database, replaced, ownMaskClauses(deployment))),
    ...guardMoves(deployment, replacements),
  ];
  const found = [
    ...(yield* grantsOn(deployment, replacements, refusals)),
    ...(yield* columnComments(database, replacements)),
    ...settingsOn(deployment, replacements),
  ];

  // Those of an unfinished deployment may be gone from the account. Those of the last whole one keep its text the same.
  const { revision = 0, facts = [] } = live.additions ?? {};
  const stored = revision > (live.manifest.deployment?.revision ?? 0) || revision === entry.revision ? facts : [];
  const planned = new Set(records.map(objectKey));
  const all = [...stored, ...found].filter(({ on }) => planned.has(objectKey(on)));
  const additions = [...new Map(all.map((addition) => [JSON.stringify(addition), addition])).values()];
  const kept = { ...deployment, additions };
  if (Buffer.byteLength(restoreAdditions(kept).join()) > MOST_BYTES) {
    const reason =
      `Its objects would be replaced, and their ${additions.length} grants, comments and parameters are too many ` +
      "to put back in one statement. Deploy the change in smaller parts, or revoke grants and give them again.";
    refusals.push(refusal(name, reason, "replace"));
  }
  return { ...kept, findings: [...deployment.findings, ...refusals] };
}

const isInPlace = ({ from, to }: Replacement): boolean => objectKey(from) === objectKey(to);

/** What has to hold from an object's first moment, and so cannot be put on one with another name afterwards. */
function guardMoves({ live, objects }: Deployment, all: readonly Replacement[]): Finding[] {
  const refuse = (object: ObjectKey, what: string): Finding => {
    const reason = `It is made anew under another name, and would lose ${what}. Take that off, deploy, and put it back.`;
    return refusal(objectLabel(object), reason, "replace");
  };
  const secure = all.filter((each) => !isInPlace(each) && live.objects.get(objectKey(each.from))?.secure);
  const planned = new Set(objects.warehouses.map(({ record }) => objectKey(record)));
  const deployed = deployedKeys(live);
  const hasNewWarehouse = [...planned].some((key) => !deployed.has(key));
  const monitored = [...live.objects].filter(
    ([key, { settings }]) => hasNewWarehouse && deployed.has(key) && !planned.has(key) && settings?.RESOURCE_MONITOR,
  );
  return [
    ...secure.map(({ from }) => refuse(from, "being SECURE")),
    ...monitored.map(([, warehouse]) => refuse(warehouse, "its resource monitor")),
  ];
}

export function recordAdditions({ plan, entry: { revision }, additions }: Deployment): Sql[] {
  return additions.length === 0 ? [] : rewrite(plan.vault.settings, { entry: ADDITIONS, revision, facts: additions });
}

/** A role may have been dropped since, and a column may have left its view. */
export function restoreAdditions({ plan, additions }: Deployment): Sql[] {
  return additions.map((addition) =>
    unlessGone([restoration(plan.vault.settings.database, addition)], [NO_SUCH_OBJECT, INVALID_IDENTIFIER]),
  );
}

const named = (database: string, { kind, schema = "", name }: ObjectKey): Sql =>
  sql`${keywords(kind)} ${objectId({ database, schema, name })}`;

const keywords = (words: string): Sql => raw(words.toUpperCase().replace(/[^A-Z0-9_ ]/g, ""));

export function restoration(database: string, addition: Addition): Sql {
  const object = named(database, addition.on);
  if ("column" in addition)
    return sql`ALTER ${object} ALTER COLUMN ${id(addition.column)} COMMENT ${text(addition.comment)}`;
  if ("privilege" in addition) {
    const { privilege, role, grantable } = addition;
    const grantee = sql`${role.length > 1 && sql`DATABASE `}ROLE ${raw(quoteName(...role))}`;
    return sql`GRANT ${keywords(privilege)} ON ${object} TO ${grantee}${grantable && sql` WITH GRANT OPTION`}`;
  }
  const { setting, value } = addition;
  if (setting === "COMMENT") return sql`COMMENT ON ${object} IS ${text(value)}`;
  const isBare = setting !== "QUERY_TAG" && /^(\d+|true|false)$/i.test(value);
  const literal = setting === "ERROR_INTEGRATION" ? id(value) : isBare ? raw(value) : text(value);
  return sql`ALTER ${object} SET ${keywords(setting)} = ${literal}`;
}

interface GrantRow {
  object: number;
  privilege: string;
  to: string;
  grantee: string;
  grantable: string | boolean;
}

/** A view or table that is replaced in place copies its grants. The vault's own roles are given theirs anyway. */
function* grantsOn({ plan }: Deployment, all: readonly Replacement[], refusals: Finding[]): Inquiry<Addition[]> {
  const { database } = plan.vault.settings;
  const losing = all.filter((each) => !isInPlace(each) || !typeOf(each.to).additions.copiesGrants);
  const parts = losing.map(({ from }, index) => ({
    show: sql`SHOW GRANTS ON ${named(database, from)}`,
    where: sql`"privilege" <> 'OWNERSHIP'`,
    fields: {
      object: sql`${index}`,
      privilege: sql`"privilege"`,
      to: sql`"granted_to"`,
      grantee: sql`"grantee_name"`,
      grantable: sql`"grant_option"`,
    },
  }));
  const rows = yield* allShown<GrantRow>("grants", parts);
  const ownRoles = rolesOf(plan).map(({ name }) => name);
  return rows.flatMap(({ object, privilege, to, grantee, grantable }): Addition[] => {
    const replacement = losing[object];
    // SELECT is the only privilege that the two types share.
    if (!replacement || (replacement.from.kind !== replacement.to.kind && privilege !== "SELECT")) return [];
    const on = replacement.to;
    const role = granteeOf(database, to, grantee);
    if (to === "ROLE" && ownRoles.includes(role.join())) return [];
    if (to === "ROLE" || to === "DATABASE_ROLE") {
      return [{ on, privilege, role, grantable: String(grantable) === "true" }];
    }
    const reason = `It has to be replaced, and would lose the grant of ${privilege} to ${to} ${grantee}. Revoke it, deploy, and grant it again.`;
    refusals.push(refusal(objectLabel(replacement.from), reason, "replace"));
    return [];
  });
}

/** The parts of a role's name, from a row of SHOW GRANTS. */
export function granteeOf(database: string, to: string, grantee: string): string[] {
  const bare = to === "DATABASE_ROLE" ? grantee.replace(/^("([^"]|"")*"|[^."]+)\./, "") : grantee;
  const name = bare.replace(/^"(.*)"$/s, (_, inner: string) => inner.replaceAll('""', '"'));
  return to === "DATABASE_ROLE" ? [database, name] : [name];
}

interface CommentRow {
  schema: string;
  name: string;
  column: string;
  comment: string;
}

/** The model describes the columns of its tables, and no others. */
function* columnComments(database: string, all: readonly Replacement[]): Inquiry<Addition[]> {
  const described = all.filter(({ from, to }) => from.kind === to.kind && typeOf(to).additions.columnComments);
  const objects = described.map(({ from }) => from);
  if (objects.length === 0) return [];
  const schemas = [...new Set(objects.map(({ schema = "" }) => schema))];
  const fields = { schema: sql`TABLE_SCHEMA`, name: sql`TABLE_NAME`, column: sql`COLUMN_NAME`, comment: sql`COMMENT` };
  const from = sql`
    ${id(database)}.INFORMATION_SCHEMA.COLUMNS
    WHERE TABLE_SCHEMA IN (${list(schemas.map(text))}) AND TABLE_NAME IN (${list(objects.map(({ name }) => text(name)))})
      AND COMMENT <> ''`;
  const rows = yield* allOf([question<CommentRow>("column-comments", [[fields, from]])]);
  return rows.flatMap(({ schema, name, column, comment }) => {
    const on = described.find(({ from }) => from.schema === schema && from.name === name)?.to;
    return on ? { on, column, comment } : [];
  });
}

function settingsOn(deployment: Deployment, all: readonly Replacement[]): Addition[] {
  const modelled = modelledSettings(deployment);
  return all.flatMap(({ from, to }) => {
    const { settings = {} } = (from.kind === to.kind && deployment.live.objects.get(objectKey(from))) || {};
    return Object.entries(settings).flatMap(([setting, value]) =>
      modelled(from).has(setting) || WIRING.includes(setting) ? [] : { on: to, setting, value },
    );
  });
}

/** Always the model's to decide, also where it leaves them unset. */
const WIRING = ["FINALIZE", "ALLOW_OVERLAPPING_EXECUTION", "USER_TASK_MANAGED_INITIAL_WAREHOUSE_SIZE"];
