/** Policies are stored and attached, but never applied. */
import { readExpression, readObjectName } from "../../syntax/parse";
import type { Cursor } from "../../syntax/cursor";
import { keyOf, type Catalog, type CatalogObject, type ObjectKind } from "../account/catalog";
import { compilationError, displayName } from "../account/errors";
import { DYNAMIC_TABLE, VIEW, type Attachment, type DynamicTable, type View } from "../account/objects";
import { status } from "../account/results";
import { readSettings } from "../account/settings";
import { expectKind, pathOf, readCreateHead, type Handler } from "../account/statements/grammar";
import { COMMENT, create, define, findToChange } from "../account/statements/lifecycle";

type PolicyKind = ObjectKind<CatalogObject>;

export const MASKING_POLICY: PolicyKind = { name: "MASKING POLICY", depth: 3 };
export const PROJECTION_POLICY: PolicyKind = { name: "PROJECTION POLICY", depth: 3 };
export const ROW_ACCESS_POLICY: PolicyKind = { name: "ROW ACCESS POLICY", depth: 3 };
export const AGGREGATION_POLICY: PolicyKind = { name: "AGGREGATION POLICY", depth: 3 };
export const POLICY_KINDS = [MASKING_POLICY, PROJECTION_POLICY, ROW_ACCESS_POLICY, AGGREGATION_POLICY];

/** What can bear a policy here. */
export type Bearer = View | DynamicTable;

export function attachmentsOf({ attachments = [] }: Bearer): readonly Attachment[] {
  return attachments;
}

function requireUnattached(catalog: Catalog, { kind, path }: CatalogObject): void {
  const attachments = [...catalog.list(VIEW), ...catalog.list(DYNAMIC_TABLE)].flatMap(attachmentsOf);
  if (!attachments.some((each) => each.kind === kind && keyOf(each.path) === keyOf(path))) return;
  throw compilationError(
    `Policy ${displayName(path.slice(-1))} cannot be dropped/replaced as it is associated with one or more entities.`,
    "003531",
  );
}

function readSignatureAndBody(cursor: Cursor): void {
  cursor.expect("AS");
  if (!cursor.accept("(", ")")) cursor.parenthesized(() => [cursor.identifier(), cursor.dataType()]);
  cursor.expect("RETURNS");
  if (!cursor.acceptAny("PROJECTION_CONSTRAINT", "AGGREGATION_CONSTRAINT")) cursor.dataType();
  if (!cursor.accept("->")) cursor.expect("-", ">");
  readExpression(cursor);
}

function createPolicy(kind: PolicyKind): Handler {
  return {
    starts: [`CREATE ${kind.name.split(" ").slice(0, 2).join(" ")}`],
    ddl: true,
    parse(cursor) {
      const head = readCreateHead(cursor, kind);
      readSignatureAndBody(cursor);
      const { COMMENT: comment } = readSettings(cursor, COMMENT);
      return (session, binds) =>
        create(session, binds, kind, { ...head, comment }, (policy, remove) => {
          for (const replaced of remove) requireUnattached(session.account.catalog, replaced);
          return define(session, { remove, put: [policy] });
        });
    },
  };
}

function dropPolicy(kind: PolicyKind): Handler {
  return {
    starts: [`DROP ${kind.name.split(" ").slice(0, 2).join(" ")}`],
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

export const POLICY_STATEMENTS = POLICY_KINDS.flatMap((kind) => [createPolicy(kind), dropPolicy(kind)]);
