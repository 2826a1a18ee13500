/** What a role gets to see of an object with policies. Its owner is no exception. */
import { parseExpression } from "../../syntax/parse";
import { displayName, notSupported } from "../account/errors";
import { METRIC_FUNCTION, type Attachment } from "../account/objects";
import type { Resolver } from "../account/resolver";
import { translateExpression, type Relation, type RelationColumn, type Screen } from "../query";
import { cast, coerce, type Typed } from "../values";
import { MASKING_POLICY, policyOf, ROW_ACCESS_POLICY, type Bearer, type Policy } from "./objects";

const ALIAS = "unscreened";

/** The body finds names from the policy's own schema, and reads with its owner's rights. */
export function applyPolicy(resolver: Resolver, policy: Policy, given: readonly Typed[]): Typed {
  const { parameters = [], body = "NULL", returns } = policy;
  const args = new Map(parameters.flatMap(({ name }, index) => (given[index] ? [[name, given[index]] as const] : [])));
  const value = translateExpression(
    parseExpression(body),
    resolver.inside(policy, { args, invoker: resolver.invoker }),
  );
  return returns && value.type.kind !== returns.kind ? coerce(value, returns, resolver.values) : value;
}

/** `columns` are the object's, as DuckDB has them. */
export function screenOf(resolver: Resolver, object: Bearer, columns: readonly RelationColumn[]): Screen | undefined {
  const attachments = (object.attachments ?? []).filter(({ kind }) => kind !== METRIC_FUNCTION);
  if (attachments.length === 0) return undefined;
  const { translation } = resolver;
  const applied = (attachment: Attachment, alias: string): Typed => {
    const policy = policyOf(translation.session.account.catalog, attachment);
    if (!policy?.returns) {
      throw notSupported(`reading ${displayName(object.path)} through its ${attachment.kind.toLowerCase()}`);
    }
    const given = [attachment.column, ...attachment.args]
      .flatMap((name) => columns.find((column) => column.name === name) ?? [])
      .map(({ physical, type }) => ({ sql: `${alias}.${physical}`, type }));
    return applyPolicy(resolver, policy, given);
  };
  return (alias) => {
    const masked = new Map<string, string>();
    let visible: string | undefined;
    for (const attachment of attachments) {
      const column = columns.find(({ name }) => name === attachment.column);
      const value = applied(attachment, alias);
      if (attachment.kind === ROW_ACCESS_POLICY.name) visible = value.sql;
      if (attachment.kind !== MASKING_POLICY.name || !column) continue;
      // A mask may be longer than the column that it stands for.
      const isText = column.type.kind === "VARCHAR" || column.type.kind === "BINARY";
      masked.set(column.physical, isText && !value.untyped ? value.sql : cast(value, column.type, resolver.values).sql);
    }
    return { masked, visible };
  };
}

/** The rows that pass the row access policy, which sees them unmasked, with each masked column replaced. */
export function screened(resolver: Resolver, object: Bearer, relation: Relation): Relation {
  const { masked, visible } = screenOf(resolver, object, relation.columns)?.(ALIAS) ?? {};
  if (!masked) return relation;
  const replaced = [...masked].map(([physical, value]) => `${value} AS ${physical}`).join(", ");
  const list = replaced === "" ? "*" : `* REPLACE (${replaced})`;
  const sql = `(SELECT ${list} FROM ${relation.sql} AS ${ALIAS}${visible ? ` WHERE ${visible}` : ""})`;
  return { ...relation, sql, narrowed: undefined };
}
