import { SqlError } from "../syntax/connection";

/** A failure that the user can act on. Its message names the cause and the fix. The command exits with 1. */
export class CliError extends Error {
  constructor(
    message: string,
    /** Printed beside `error` under `--json`. */
    readonly details: Readonly<Record<string, unknown>> = {},
  ) {
    super(message);
  }
}

/** The command was typed wrongly. It exits with 2. */
export class UsageError extends CliError {}

/** The user pressed Ctrl-C. */
export class Interruption extends CliError {}

export const EXIT = { done: 0, failed: 1, usage: 2, interrupted: 130 } as const;

export function messageOf(error: unknown): string {
  return typeof error === "object" && error !== null && "message" in error ? String(error.message) : String(error);
}

const DOES_NOT_EXIST = ["002003", "002043"];

/** The statement names something that does not exist, or that the role may not see. Snowflake does not say which. */
export function isMissing(error: unknown): boolean {
  return error instanceof SqlError && DOES_NOT_EXIST.includes(error.code);
}

export interface Failure {
  readonly exitCode: number;
  readonly message: string;
  readonly details: Readonly<Record<string, unknown>>;
}

/** What to tell the user. Only `DV_DEBUG` brings a stack trace. */
export function describeFailure(error: unknown): Failure {
  const exitCode = exitCodeOf(error);
  if (process.env.DV_DEBUG && error instanceof Error) return { exitCode, message: String(error.stack), details: {} };
  if (error instanceof CliError) return { exitCode, message: error.message, details: error.details };
  if (error instanceof SqlError) return { exitCode, message: error.message, details: { code: error.code } };
  if (error instanceof TypeError || error instanceof ReferenceError || error instanceof RangeError) {
    const message = `dv itself failed: ${error.message}\nRun it again with DV_DEBUG=1, and report what it prints.`;
    return { exitCode, message, details: {} };
  }
  const problems = error instanceof Error && "problems" in error ? { problems: error.problems } : {};
  return { exitCode, message: messageOf(error), details: problems };
}

function exitCodeOf(error: unknown): number {
  if (error instanceof Interruption) return EXIT.interrupted;
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}
