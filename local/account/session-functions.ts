/** The functions whose answer comes from the session or the account, not from their arguments alone. */
import { SqlError } from "../../syntax/connection";
import { BOOLEAN, VARCHAR } from "../../syntax/data-types";
import { byParameter, type Argument, type Relation } from "../query";
import { fromCell, type Typed } from "../values";
import { rolesUnder } from "./access";
import type { Path } from "./catalog";
import type { Resolver } from "./resolver";
import { compilationError, displayName, notSupported } from "./errors";
import { ACCOUNT_PATH, DATABASE, FUNCTION, USER } from "./objects";

type Context = (resolver: Resolver) => string | undefined;

const CONTEXT: ReadonlyMap<string, Context> = new Map<string, Context>([
  ["CURRENT_DATABASE", ({ names }) => names.place.database],
  ["CURRENT_SCHEMA", ({ names }) => names.place.schema],
  ["CURRENT_WAREHOUSE", ({ translation }) => translation.session.warehouse],
  ["CURRENT_ROLE", ({ sessionRoles }) => sessionRoles[0]],
  ["INVOKER_ROLE", ({ invoker }) => invoker],
  [
    "CURRENT_SECONDARY_ROLES",
    ({ translation: { session } }) => {
      const roles = session.secondaryRoles.join(",");
      return JSON.stringify({ roles, value: roles });
    },
  ],
  ["CURRENT_SESSION", ({ translation }) => String(translation.session.id)],
  ["CURRENT_USER", ({ translation }) => (translation.session.task ? "SYSTEM" : USER)],
  ["CURRENT_ACCOUNT", () => ACCOUNT_PATH[0]],
  ["CURRENT_ACCOUNT_NAME", () => ACCOUNT_PATH[0]],
  ["CURRENT_ORGANIZATION_NAME", () => ACCOUNT_PATH[0]],
  ["CURRENT_REGION", () => ACCOUNT_PATH[0]],
  [
    "CURRENT_TRANSACTION",
    ({ translation: { session } }) => (session.inTransaction ? String(session.transaction.id) : undefined),
  ],
  ["CURRENT_VERSION", () => "local"],
]);

function lastQueryId({ translation }: Resolver, back: number): string | undefined {
  if (!(back < 0)) throw notSupported("LAST_QUERY_ID with anything but a negative constant");
  return [...translation.session.results.keys()].at(back);
}

function isRoleInSession({ translation, sessionRoles }: Resolver, [role, more]: readonly Typed[]): Typed {
  if (typeof role?.constant !== "string" || more) throw notSupported("IS_ROLE_IN_SESSION of anything but a constant");
  return fromCell(String(rolesUnder(translation.session.account.catalog, sessionRoles).has(role.constant)), BOOLEAN);
}

export function sessionFunction(resolver: Resolver, name: string, args: readonly Typed[]): Typed | undefined {
  const { translation } = resolver;
  const { session } = translation;
  if (name === "LAST_QUERY_ID")
    return fromCell(lastQueryId(resolver, args[0] ? Number(args[0].constant) : -1) ?? null, VARCHAR);
  if (name === "IS_ROLE_IN_SESSION") return isRoleInSession(resolver, args);
  const context = CONTEXT.get(name);
  if (context && args.length > 0)
    throw compilationError(`too many arguments for function [${name}]`, "000939", "22023");
  if (context) return fromCell(context(resolver) ?? null, VARCHAR);
  const system = session.account.registry.systemFunctions.get(name);
  return system && translation.laterCall(system.returns, args, async (values) => system.call(session, values));
}

function resultScan(resolver: Resolver, given: Typed | undefined): Relation {
  const { translation } = resolver;
  const isCount = given === undefined || given.type.kind === "NUMBER";
  const id = isCount ? lastQueryId(resolver, given ? Number(given.constant) : -1) : given.constant;
  const result = [...translation.session.account.sessions].map(({ results }) => results.get(id ?? "")).find(Boolean);
  if (!result) throw new SqlError(`Statement ${id ?? "NULL"} not found`, "000709", "02000");
  return translation.listed(result.columns, async () => result.rows);
}

export function tableFunction(resolver: Resolver, name: Path, args: readonly Argument[]): Relation {
  const { translation, names } = resolver;
  const shown = displayName(name);
  if (shown === "RESULT_SCAN") return resultScan(resolver, byParameter(shown, ["QUERY_ID"], args).get("QUERY_ID"));
  const builtIn = translation.session.account.registry.tableFunctions.get(name.slice(-2).join("."));
  if (builtIn) {
    // Every account has the database SNOWFLAKE, and every role may use its INFORMATION_SCHEMA.
    if (name.length > 1 && name[0] !== "SNOWFLAKE") names.require(DATABASE, names.complete(FUNCTION, name).slice(0, 1));
    const given = byParameter(shown, builtIn.parameters, args);
    return translation.listed(builtIn.columns, async () => {
      const values = await translation.constants([...given.values()]);
      const parameters = [...given.keys()];
      return builtIn.call(translation.session, new Map(values.map((value, index) => [parameters[index] ?? "", value])));
    });
  }
  const made = names.find(FUNCTION, name);
  if (!made) throw compilationError(`Unknown table function ${shown}`, "002141", "42601");
  const parameters = made.parameters.map((parameter) => parameter.name);
  return resolver.call(made, byParameter(shown, parameters, args));
}
