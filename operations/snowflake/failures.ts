/** The driver's errors, as messages that say what to do. */
import { SqlError } from "../../syntax/connection";
import { OperationError } from "../errors";
import type { Credentials } from "./sign-in";

export interface DriverError {
  readonly name?: string;
  readonly message: string;
  readonly code?: string | number;
  readonly sqlState?: string;
  readonly cause?: { readonly message?: string; readonly code?: string };
  readonly response?: { readonly statusCode?: number };
}

const INSUFFICIENT_PRIVILEGES = "003001";
const SESSION_ENDED = ["390104", "390111", "390114", "407002"];

const SIGN_IN_ADVICE: Readonly<Record<string, string>> = {
  "390100": "Check the user and the password. A key pair is the better way to sign in.",
  "390144": "Check that the user has this key's public half: DESCRIBE USER shows RSA_PUBLIC_KEY_FP.",
  "390186": "Grant the role to the user, or name another in snowflake:role.",
  "390189": "Grant the role to the user, or name another in snowflake:role.",
};

/** No answer came, or one from a gateway. Whether the statement ran is open. */
export function isUnanswered({ name }: DriverError): boolean {
  return name === "NetworkError" || name === "RequestFailedError" || name === "UnexpectedContentError";
}

function reasonOf({ cause, response, message }: DriverError): string {
  return response?.statusCode ? `HTTP ${response.statusCode}` : cause?.message || cause?.code || message;
}

export function signInFailure(error: DriverError, { account, user, host, port, origin }: Credentials): OperationError {
  const settings = `The settings come from ${origin}.`;
  if (isUnanswered(error)) {
    const place = host ? [host, port].filter(Boolean).join(":") : `the Snowflake account ${account}`;
    return new OperationError(
      `Cannot reach ${place}: ${reasonOf(error)}. Check its name and your network. ${settings}`,
    );
  }
  const lines = [
    `Cannot sign in to ${account}${user ? ` as ${user}` : ""}: ${error.message}`,
    SIGN_IN_ADVICE[String(error.code)],
    settings,
  ];
  return new OperationError(lines.filter(Boolean).join("\n"), { code: String(error.code) });
}

export function lostConnection(error: DriverError, outcome: string): OperationError {
  return new OperationError(`The connection to Snowflake was lost (${reasonOf(error)}). ${outcome}`);
}

export function statementFailure(error: DriverError): Error {
  const code = String(error.code ?? "");
  if (SESSION_ENDED.includes(code)) {
    return new OperationError(
      "The Snowflake session has ended, and what it had not committed was rolled back. Run the command again.",
    );
  }
  if (error.name === "LargeResultSetError" || isUnanswered(error)) {
    return lostConnection(error, "The statement ran, but its rows could not be fetched.");
  }
  if (error.name !== "OperationFailedError") return new OperationError(error.message);
  const advice = code === INSUFFICIENT_PRIVILEGES ? "\n`dv doctor` lists the privileges that the role lacks." : "";
  return new SqlError(error.message + advice, code.replace(/^-0+/, "-"), error.sqlState);
}
