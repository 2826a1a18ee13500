import { setTimeout } from "node:timers/promises";
import { type Connection, type Result, SqlError } from "../../../syntax/connection";
import { OperationError, messageOf } from "../../errors";
import { excerpt } from "../../format";

/** A task takes seconds to start on Snowflake, and its history seconds to show. */
const POLL_FOR_MS = 180_000;
const LONGEST_PAUSE_MS = 2000;
const LONGEST_EXCERPT = 500;

/**
 * A statement that must succeed; or one with its rows, as in `1|a;2|NULL`; or one with the error that it must give,
 * matched against code and message; or code.
 */
export type Step =
  string | readonly [statement: string, expected: string | RegExp] | ((sessions: Sessions) => Promise<void>);

export interface Probe {
  readonly rule: string;
  /** The page under docs.snowflake.com/en/ that states the rule. Without one, the documentation leaves it open. */
  readonly source?: string;
  /** Whether Standard Edition lacks what it is about. */
  readonly needsEnterprise?: true;
  readonly steps: readonly Step[];
}

/** Two sessions, both in the probe's own empty schema. */
export interface Sessions {
  readonly connection: Connection;
  readonly other: Connection;
  readonly warehouse: string;
}

export async function runStep(sessions: Sessions, step: Step): Promise<void> {
  if (typeof step === "function") return step(sessions);
  const [written, expected] = typeof step === "string" ? [step] : step;
  const statement = written.replaceAll("{warehouse}", () => sessions.warehouse);
  const outcome = await sessions.connection.execute(statement).catch((error: unknown) => {
    if (error instanceof SqlError) return error;
    throw error;
  });
  const failed = outcome instanceof SqlError;
  const found = failed ? `${outcome.code}: ${messageOf(outcome)}` : textOf(outcome);
  const holds = expected instanceof RegExp ? failed && expected.test(found) : !failed && found === (expected ?? found);
  if (holds) return;
  const wanted = expected instanceof RegExp ? `an error like ${expected}` : (expected ?? "success");
  throw new OperationError(
    `${excerpt(statement, LONGEST_EXCERPT)}\nExpected: ${wanted}\nFound:    ${excerpt(found, LONGEST_EXCERPT)}`,
  );
}

/** The step, in the second session. */
export function elsewhere(step: Step): Step {
  return (sessions) => runStep({ ...sessions, connection: sessions.other }, step);
}

/** Waits until a query gives a row. */
export function until(query: string): Step {
  return async ({ connection }) => {
    const deadline = Date.now() + POLL_FOR_MS;
    let pause = 10;
    while ((await connection.execute(query)).rows.length === 0) {
      if (Date.now() > deadline)
        throw new OperationError(`${excerpt(query, LONGEST_EXCERPT)}\nIt gave no row in three minutes.`);
      await setTimeout(pause);
      pause = Math.min(2 * pause, LONGEST_PAUSE_MS);
    }
  };
}

export function block(text: string): string {
  return `EXECUTE IMMEDIATE $$${text}$$`;
}

function textOf({ rows }: Result): string {
  return rows.map((row) => row.map((cell) => cell ?? "NULL").join("|")).join(";");
}
