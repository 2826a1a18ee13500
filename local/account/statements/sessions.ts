/** Transactions, USE, parameters and variables. */
import { readExpression, readObjectName } from "../../../syntax/parse";
import { accountObject } from "../access";
import { nameOf, type CatalogObject, type ObjectKind } from "../catalog";
import { compilationError, notSupported } from "../errors";
import { DATABASE, ROLE, SCHEMA, WAREHOUSE } from "../objects";
import { status } from "../results";
import type { LocalSession } from "../session";
import { changed, readSettingChanges, RETENTION, SESSION_PARAMETERS } from "../settings";
import { expiredOffsets } from "../stream-state";
import { Translation } from "../translation";
import { acceptKind, pathOf, readNames, type Handler } from "./grammar";
import { configured, define } from "./lifecycle";

const begin: Handler = {
  starts: ["BEGIN ;", "BEGIN TRANSACTION", "BEGIN WORK", "BEGIN NAME", "START TRANSACTION"],
  queryType: "BEGIN_TRANSACTION",
  parse(cursor) {
    cursor.next();
    cursor.acceptAny("TRANSACTION", "WORK");
    if (cursor.accept("NAME")) cursor.identifier();
    return async (session) => {
      if (session.call?.inCallersTransaction) throw notSupported("a procedure's own transaction inside its caller's");
      await session.begin();
      return status();
    };
  },
};

const end: Handler = {
  starts: ["COMMIT", "ROLLBACK"],
  parse(cursor) {
    const commit = cursor.expectAny("COMMIT", "ROLLBACK") === "COMMIT";
    cursor.accept("WORK");
    return async (session) => {
      session.requireOwnTransaction();
      await (commit ? session.commit() : session.rollback());
      return status();
    };
  },
};

function enter(session: LocalSession, object: CatalogObject): void {
  const name = nameOf(object);
  if (object.kind === ROLE.name) return session.use({ role: name });
  session.requirePrivilege("USAGE", object);
  if (object.kind === WAREHOUSE.name) return session.use({ warehouse: name });
  const [database = name, schema = session.find(SCHEMA, [name, "PUBLIC"]) && "PUBLIC"] = object.path;
  session.use({ database, schema });
}

const use: Handler = {
  starts: ["USE"],
  changesSession: true,
  parse(cursor) {
    cursor.expect("USE");
    const kind = acceptKind<ObjectKind<CatalogObject>>(cursor, [ROLE, WAREHOUSE, DATABASE, SCHEMA]);
    const name = readObjectName(cursor);
    return async (session, binds) => {
      const path = pathOf(name, session, binds);
      enter(session, session.require(kind ?? (path.length > 1 ? SCHEMA : DATABASE), path));
      return status();
    };
  },
};

const useSecondaryRoles: Handler = {
  starts: ["USE SECONDARY ROLES"],
  changesSession: true,
  parse(cursor) {
    cursor.expect("USE", "SECONDARY", "ROLES");
    const choice = cursor.acceptAny("ALL", "NONE");
    const named = choice ? [] : cursor.list(() => cursor.identifier());
    return async (session) => {
      const roles =
        choice === "ALL" ? session.names.list(ROLE, []) : named.map((name) => session.require(ROLE, [name]));
      session.secondaryRoles = roles.map(nameOf);
      return status();
    };
  },
};

const alterSession: Handler = {
  starts: ["ALTER SESSION"],
  changesSession: true,
  parse(cursor) {
    cursor.expect("ALTER", "SESSION");
    const changes = readSettingChanges(cursor, SESSION_PARAMETERS);
    return async (session) => {
      if ("AUTOCOMMIT" in changes) await session.commit();
      session.settings = changed(session.settings, changes);
      return status();
    };
  },
};

const alterAccount: Handler = {
  starts: ["ALTER ACCOUNT"],
  ddl: true,
  parse(cursor) {
    cursor.expect("ALTER", "ACCOUNT");
    const changes = readSettingChanges(cursor, { ...SESSION_PARAMETERS, ...RETENTION });
    return async (session) => {
      session.requirePrivilege("OWNERSHIP");
      const account = configured(accountObject(session.account.catalog), changes);
      await define(session, { put: [account, ...expiredOffsets(session.account)] });
      return status();
    };
  },
};

const setVariables: Handler = {
  starts: ["SET"],
  changesSession: true,
  parse(cursor) {
    cursor.expect("SET");
    const several = cursor.at("(");
    const names = several ? readNames(cursor) : [cursor.identifier()];
    cursor.expect("=");
    const expressions = several ? cursor.parenthesized(() => readExpression(cursor)) : [readExpression(cursor)];
    if (names.length !== expressions.length) throw compilationError("SET needs as many values as variables.");
    return (session, binds) =>
      session.atomically(async () => {
        const translation = new Translation(session, binds);
        const values = await translation.evaluate(expressions.map((expression) => translation.expression(expression)));
        values.forEach((value, index) => session.variables.set(names[index] ?? "", value));
        return status();
      });
  },
};

const unsetVariables: Handler = {
  starts: ["UNSET"],
  changesSession: true,
  parse(cursor) {
    cursor.expect("UNSET");
    const names = cursor.at("(") ? readNames(cursor) : [cursor.identifier()];
    return async (session) => {
      for (const name of names) session.variables.delete(name);
      return status();
    };
  },
};

export const SESSION_STATEMENTS: readonly Handler[] = [
  begin,
  end,
  use,
  useSecondaryRoles,
  alterSession,
  alterAccount,
  setVariables,
  unsetVariables,
];
