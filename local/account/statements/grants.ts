import type { Cursor } from "../../../syntax/cursor";
import { Access, accountObject } from "../access";
import { heldBy, nameOf, withHeld, type CatalogObject, type Grants, type ObjectKind, type Path } from "../catalog";
import { compilationError, notSupported } from "../errors";
import { DATABASE, ROLE, SCHEMA, type Container } from "../objects";
import { status } from "../results";
import type { LocalSession } from "../session";
import { acceptKind, type Handler } from "./grammar";
import { define, readSignature } from "./lifecycle";

type Kinds = readonly ObjectKind<CatalogObject>[];

const creating = (kinds: string): string => kinds.replace(/[^,]+/g, "CREATE $&");

const PRIVILEGES: Readonly<Record<string, string>> = {
  ACCOUNT: `${creating("DATABASE,WAREHOUSE,ROLE,INTEGRATION")},MANAGE GRANTS,EXECUTE TASK,EXECUTE MANAGED TASK,MONITOR EXECUTION,MONITOR USAGE,APPLY MASKING POLICY,APPLY ROW ACCESS POLICY`,
  DATABASE: "USAGE,MONITOR,MODIFY,CREATE SCHEMA",
  SCHEMA: `USAGE,MONITOR,MODIFY,${creating("TABLE,VIEW,STREAM,TASK,DYNAMIC TABLE,FUNCTION,PROCEDURE,STAGE,FILE FORMAT,MASKING POLICY,ROW ACCESS POLICY")}`,
  WAREHOUSE: "USAGE,OPERATE,MONITOR,MODIFY",
  TABLE: "SELECT,INSERT,UPDATE,DELETE,TRUNCATE,REFERENCES",
  VIEW: "SELECT,REFERENCES",
  "DYNAMIC TABLE": "SELECT,OPERATE,MONITOR",
  STREAM: "SELECT",
  TASK: "MONITOR,OPERATE",
  STAGE: "READ,WRITE",
  "MASKING POLICY": "APPLY",
  "ROW ACCESS POLICY": "APPLY",
};

export type Target =
  | { readonly scope: "ACCOUNT" }
  | { readonly scope: "ONE"; readonly kind: Kinds[number]; readonly name: Path }
  | {
      readonly scope: "ALL" | "FUTURE";
      readonly kind: Kinds[number];
      readonly within: ObjectKind<Container>;
      readonly name: Path;
    };

export function readContainer(cursor: Cursor): { within: ObjectKind<Container>; name: Path } {
  cursor.expect("IN");
  return { within: cursor.expectAny("DATABASE", "SCHEMA") === "SCHEMA" ? SCHEMA : DATABASE, name: cursor.name() };
}

export function readTarget(cursor: Cursor, kinds: Kinds): Target {
  if (cursor.accept("ACCOUNT")) return { scope: "ACCOUNT" };
  const scope = cursor.acceptAny("ALL", "FUTURE");
  const kind = acceptKind(cursor, kinds, scope ? "S" : "");
  if (!kind) throw cursor.unexpected("a kind of object");
  if (scope) return { scope, kind, ...readContainer(cursor) };
  const name = cursor.name();
  if (kind.hasSignature) readSignature(cursor);
  return { scope: "ONE", kind, name };
}

export function objectsOf(session: LocalSession, target: Target): CatalogObject[] {
  if (target.scope === "ACCOUNT") return [accountObject(session.account.catalog)];
  if (target.scope === "ONE") return [session.require(target.kind, target.name)];
  const container = session.require(target.within, target.name);
  return target.scope === "FUTURE" ? [container] : session.account.catalog.list(target.kind, container.path);
}

function readPrivilege(cursor: Cursor): string {
  const words = [cursor.take("word")];
  while (!cursor.at(",") && !cursor.at("ON")) words.push(cursor.take("word"));
  return words.join(" ");
}

function checkedPrivileges(written: readonly string[], target: Target): readonly string[] {
  const kind = "kind" in target ? target.kind.name : target.scope;
  const allowed = (PRIVILEGES[kind] ?? "USAGE").split(",");
  if (/^ALL( PRIVILEGES)?$/.test(written.join())) return allowed;
  if (written.join() === "OWNERSHIP" && target.scope !== "FUTURE") return written;
  const wrong = written.find((privilege) => !allowed.includes(privilege));
  if (wrong) throw compilationError(`Invalid object type '${kind}' for privilege '${wrong}'.`, "003008");
  return written;
}

interface Change {
  readonly granting: boolean;
  readonly privileges: readonly string[];
  readonly role: string;
}

function revised({ granting, privileges, role }: Change, grants: Grants | undefined): Grants {
  const kept = heldBy(role, grants).filter((privilege) => !privileges.includes(privilege));
  return withHeld(role, granting ? [...kept, ...privileges] : kept, grants);
}

function apply(session: LocalSession, change: Change, target: Target, dropsGrants: boolean): CatalogObject[] {
  session.require(ROLE, [change.role]);
  const manages = session.names.access.has("MANAGE GRANTS", accountObject(session.account.catalog));
  return objectsOf(session, target).map((object) => {
    if (target.scope === "FUTURE") {
      session.requirePrivilege("MANAGE GRANTS");
      const { futureGrants = {} } = object as Container;
      const kind = target.kind.name;
      return { ...object, futureGrants: { ...futureGrants, [kind]: revised(change, futureGrants[kind]) } };
    }
    if (!manages) session.requirePrivilege("OWNERSHIP", object);
    if (change.privileges[0] === "OWNERSHIP")
      return { ...object, owner: change.role, grants: dropsGrants ? {} : object.grants };
    if (
      object.kind === ROLE.name &&
      change.granting &&
      new Access(session.account.catalog, nameOf(object)).roles.has(change.role)
    ) {
      throw compilationError("Granting this role would create a cycle.", "003014");
    }
    return { ...object, grants: revised(change, object.grants) };
  });
}

export function grantStatement(kinds: Kinds): Handler {
  return {
    starts: ["GRANT", "REVOKE"],
    ddl: true,
    parse(cursor) {
      const granting = cursor.expectAny("GRANT", "REVOKE") === "GRANT";
      const ofRole = cursor.accept("ROLE");
      const written = ofRole ? ["USAGE"] : cursor.list(() => readPrivilege(cursor));
      if (!ofRole) cursor.expect("ON");
      const target: Target = ofRole ? { scope: "ONE", kind: ROLE, name: cursor.name() } : readTarget(cursor, kinds);
      const privileges = checkedPrivileges(written, target);
      if (!granting && privileges[0] === "OWNERSHIP") throw compilationError("OWNERSHIP can only be transferred.");
      cursor.expect(granting ? "TO" : "FROM");
      if (cursor.at("USER")) throw notSupported("users. Its one user may take any role");
      cursor.accept("ROLE");
      const change = { granting, privileges, role: cursor.identifier() };
      if (cursor.at("WITH", "GRANT", "OPTION")) throw notSupported("WITH GRANT OPTION");
      const dropsGrants = cursor.accept("REVOKE", "CURRENT", "GRANTS");
      if (!cursor.accept("COPY", "CURRENT", "GRANTS")) cursor.acceptAny("CASCADE", "RESTRICT");
      return async (session) => {
        await define(session, { put: apply(session, change, target, dropsGrants) });
        return status();
      };
    },
  };
}
