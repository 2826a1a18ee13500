import type { SqlError } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { compilationError } from "../values/errors";

export { compilationError };

/** A name as Snowflake prints it: quoted only where it must be. */
export function displayName(parts: readonly string[]): string {
  return parts.map((part) => (/^[A-Z_][A-Z0-9_$]*$/.test(part) ? part : quoteName(part))).join(".");
}

export function invalidIdentifier(...parts: readonly string[]): SqlError {
  return compilationError(`invalid identifier '${displayName(parts)}'`, "000904");
}

export function ambiguousColumn(name: string): SqlError {
  return compilationError(`ambiguous column name '${displayName([name])}'`, "002028", "42601");
}

export function unsupportedSubquery(reason: string): SqlError {
  return compilationError(`Unsupported subquery type cannot be evaluated: ${reason}.`, "002031", "42601");
}
