import { SqlError } from "../syntax/connection";

/** A failure that the user can act on. Its message names the cause and the fix. */
export class OperationError extends Error {
  constructor(
    message: string,
    /** Facts for programs. `dv --json` prints them beside the message. */
    readonly details: Readonly<Record<string, unknown>> = {},
  ) {
    super(message);
  }
}

/** The request is wrong in itself, whatever the vault holds. */
export class UsageError extends OperationError {}

/** The caller stopped the waiting, as by Ctrl-C. */
export class Interruption extends OperationError {}

export function messageOf(error: unknown): string {
  return typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error);
}

const DOES_NOT_EXIST = ["002003", "002043"];

/** The statement names something that does not exist, or that the role may not see. Snowflake does not say which. */
export function isMissing(error: unknown): boolean {
  return error instanceof SqlError && DOES_NOT_EXIST.includes(error.code);
}

interface Failure {
  readonly message: string;
  readonly details: Readonly<Record<string, unknown>>;
}

/** What to tell the user. Only `DV_DEBUG` brings a stack trace. */
export function describeFailure(error: unknown): Failure {
  if (process.env.DV_DEBUG && error instanceof Error) return { message: String(error.stack), details: {} };
  if (error instanceof OperationError) return { message: error.message, details: error.details };
  if (error instanceof SqlError) return { message: error.message, details: { code: error.code } };
  if (error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError) {
    const message = `dv itself failed: ${error.message}\nRun it again with DV_DEBUG=1, and report what it prints.`;
    return { message, details: {} };
  }
  const problems = error instanceof Error && "problems" in error ? { problems: error.problems } : {};
  return { message: messageOf(error), details: problems };
}
