/** Refusals, in Snowflake's words and with its codes. */
import { SqlError } from "../../syntax/connection";
import { compilationError, displayName } from "../query/errors";
import type { Path } from "./catalog";

export { compilationError, displayName, invalidIdentifier } from "../query/errors";
export { notSupported } from "../values/errors";

export function capitalized(kind: string): string {
  return kind.charAt(0) + kind.slice(1).toLowerCase();
}

export function doesNotExist(kind: string, path: Path): SqlError {
  const state = kind === "OBJECT" || kind === "TABLE" ? "42S02" : "02000";
  return compilationError(
    `${capitalized(kind)} '${displayName(path)}' does not exist or not authorized.`,
    "002003",
    state,
  );
}

export function alreadyExists(path: Path, asKind?: string): SqlError {
  return compilationError(
    `Object '${displayName(path)}' already exists${asKind ? ` as ${asKind}` : "."}`,
    "002002",
    "42710",
  );
}

export function insufficientPrivileges(kind: string, path: Path, privilege: string, role: string): SqlError {
  const object = `${kind.toLowerCase()} '${displayName(path)}'`;
  const message = `SQL access control error:\nInsufficient privileges to operate on ${object}. The role ${role} needs ${privilege} on it.`;
  return new SqlError(message, "003001", "42501");
}

export function timedOut(seconds: number): SqlError {
  const message = `Statement reached its statement or warehouse timeout of ${seconds} second(s) and was canceled.`;
  return new SqlError(message, "000630", "57014");
}
