/** Policies as they are stored, and the statements that make, change, show and drop them. */
import type { Cursor } from "../../syntax/cursor";
import { formatDataType, type DataType } from "../../syntax/data-types";
import { readExpression, readObjectName } from "../../syntax/parse";
import { nameOf, type Catalog, type CatalogObject } from "../account/catalog";
import { compilationError, displayName } from "../account/errors";
import { status, tabulate } from "../account/results";
import type { LocalSession } from "../account/session";
import { readSettings } from "../account/settings";
import { IDENTITY, showStatement } from "../account/show";
import { expectKind, pathOf, readCreateHead, textOf, type Handler } from "../account/statements/grammar";
import { alterStatement, COMMENT, create, define, findToChange } from "../account/statements/lifecycle";
import { Translation } from "../account/translation";
import { fromCell } from "../values";
import { applyPolicy } from "./applying";
import { bearersOf, MASKING_POLICY, POLICY_KINDS, ROW_ACCESS_POLICY, type Policy, type PolicyKind } from "./objects";

const words = ({ name }: PolicyKind): string => name.split(" ").slice(0, 2).join(" ");

function requireUnattached(catalog: Catalog, policy: CatalogObject): void {
  if (bearersOf(catalog, policy).length === 0) return;
  throw compilationError(
    `Policy ${displayName([nameOf(policy)])} cannot be dropped/replaced as it is associated with one or more entities.`,
    "003531",
  );
}

function readBody(cursor: Cursor): string {
  if (!cursor.accept("->")) cursor.expect("-", ">");
  return textOf(cursor, readExpression);
}

function readDefinition(cursor: Cursor): Pick<Policy, "parameters" | "returns" | "body"> {
  cursor.expect("AS");
  const parameters = cursor.accept("(", ")")
    ? []
    : cursor.parenthesized(() => ({ name: cursor.identifier(), type: cursor.dataType() }));
  cursor.expect("RETURNS");
  const isConstraint = cursor.acceptAny("PROJECTION_CONSTRAINT", "AGGREGATION_CONSTRAINT");
  return { parameters, returns: isConstraint ? undefined : cursor.dataType(), body: readBody(cursor) };
}

function compiled(session: LocalSession, policy: Policy): Policy {
  const { parameters = [], returns } = policy;
  if (!returns) return policy;
  const wanted: DataType | undefined = policy.kind === MASKING_POLICY.name ? parameters[0]?.type : { kind: "BOOLEAN" };
  if (!wanted || formatDataType(wanted) !== formatDataType(returns)) {
    throw compilationError("Policy function argument and return type mismatch.");
  }
  const nulls = parameters.map(({ type }) => fromCell(null, type));
  applyPolicy(new Translation(session).environment, policy, nulls);
  return policy;
}

function createPolicy(kind: PolicyKind): Handler {
  return {
    starts: [`CREATE ${words(kind)}`],
    ddl: true,
    parse(cursor) {
      const head = readCreateHead(cursor, kind);
      const definition = readDefinition(cursor);
      const { COMMENT: comment } = readSettings(cursor, COMMENT);
      return (session, binds) =>
        create(session, binds, kind, { ...head, comment }, (base, remove) => {
          for (const replaced of remove) requireUnattached(session.account.catalog, replaced);
          return define(session, { remove, put: [compiled(session, { ...base, ...definition })] });
        });
    },
  };
}

function alterPolicy(kind: PolicyKind): Handler {
  const handler = alterStatement(kind, {
    readAction(cursor) {
      if (!cursor.accept("SET", "BODY")) return undefined;
      const body = readBody(cursor);
      return (policy, session) => ({ put: [compiled(session, { ...policy, body })] });
    },
  });
  return { ...handler, starts: [`ALTER ${words(kind)}`] };
}

function dropPolicy(kind: PolicyKind): Handler {
  return {
    starts: [`DROP ${words(kind)}`],
    ddl: true,
    parse(cursor) {
      cursor.expect("DROP");
      expectKind(cursor, kind);
      const ifExists = cursor.accept("IF", "EXISTS");
      const name = readObjectName(cursor);
      return async (session, binds) => {
        const policy = findToChange(session, kind, pathOf(name, session, binds), ifExists);
        if (!policy) return status();
        session.requirePrivilege("OWNERSHIP", policy);
        requireUnattached(session.account.catalog, policy);
        await define(session, { remove: [policy] });
        return status();
      };
    },
  };
}

function describePolicy(kind: PolicyKind): Handler {
  const layout = {
    name: (policy: Policy) => nameOf(policy),
    signature: ({ parameters = [] }: Policy) =>
      `(${parameters.map(({ name, type }) => `${name} ${type.kind}`).join(", ")})`,
    return_type: ({ returns }: Policy) => returns && formatDataType(returns),
    body: ({ body }: Policy) => body,
  };
  return {
    starts: [`DESCRIBE ${words(kind)}`],
    parse(cursor) {
      cursor.next();
      expectKind(cursor, kind);
      const name = readObjectName(cursor);
      return async (session, binds) => tabulate(layout, [[session.require(kind, pathOf(name, session, binds))]]);
    },
  };
}

const showMaskingPolicies = showStatement({
  starts: ["SHOW MASKING POLICIES"],
  kind: MASKING_POLICY,
  columns: { ...IDENTITY, kind: () => "MASKING_POLICY", owner: ({ owner }) => owner, comment: (each) => each.comment },
});

export const POLICY_STATEMENTS = [
  ...POLICY_KINDS.flatMap((kind) => [createPolicy(kind), dropPolicy(kind)]),
  ...[MASKING_POLICY, ROW_ACCESS_POLICY].flatMap((kind) => [alterPolicy(kind), describePolicy(kind)]),
  showMaskingPolicies,
];
