import { setTimeout } from "node:timers/promises";
import { type Connection, type Result, SqlError } from "../../syntax/connection";
import { CliError, messageOf } from "../errors";

/** A task takes seconds to start on Snowflake, and its history seconds to show. */
const POLL_FOR_MS = 180_000;
const LONGEST_PAUSE_MS = 2000;

/**
 * A statement that must succeed; or one with its rows, as in `1|a;2|NULL`; or one with the error that it must give,
 * matched against code and message; or code.
 */
export type Step = string | readonly [statement: string, expected: string | RegExp] | ((bench: Bench) => Promise<void>);

export interface Probe {
  readonly rule: string;
  /** The page under docs.snowflake.com/en/ that states the rule. Without one, the documentation leaves it open. */
  readonly source?: string;
  readonly steps: readonly Step[];
}

/** Two sessions, both in the probe's own empty schema. */
export interface Bench {
  readonly connection: Connection;
  readonly other: Connection;
  readonly warehouse: string;
}

export async function runStep(bench: Bench, step: Step): Promise<void> {
  if (typeof step === "function") return step(bench);
  const [written, expected] = typeof step === "string" ? [step] : step;
  const statement = written.replaceAll("{warehouse}", () => bench.warehouse);
  const outcome = await bench.connection.execute(statement).catch((error: unknown) => {
    if (error instanceof SqlError) return error;
    throw error;
  });
  const failed = outcome instanceof SqlError;
  const found = failed ? `${outcome.code}: ${messageOf(outcome)}` : textOf(outcome);
  const holds = expected instanceof RegExp ? failed && expected.test(found) : !failed && found === (expected ?? found);
  if (holds) return;
  const wanted = expected instanceof RegExp ? `an error like ${expected}` : (expected ?? "success");
  throw new CliError(`${shortened(statement)}\nExpected: ${wanted}\nFound:    ${shortened(found)}`);
}

/** The step, in the second session. */
export function elsewhere(step: Step): Step {
  return (bench) => runStep({ ...bench, connection: bench.other }, step);
}

/** Waits until a query gives a row. */
export function until(query: string): Step {
  return async ({ connection }) => {
    const deadline = Date.now() + POLL_FOR_MS;
    for (
      let pause = 10;
      (await connection.execute(query)).rows.length === 0;
      pause = Math.min(2 * pause, LONGEST_PAUSE_MS)
    ) {
      if (Date.now() > deadline) throw new CliError(`${shortened(query)}\nIt gave no row in three minutes.`);
      await setTimeout(pause);
    }
  };
}

export function block(text: string): string {
  return `EXECUTE IMMEDIATE $$${text}$$`;
}

function textOf({ rows }: Result): string {
  return rows.map((row) => row.map((cell) => cell ?? "NULL").join("|")).join(";");
}

function shortened(text: string): string {
  const line = text.replace(/\s+/g, " ");
  return line.length > 500 ? `${line.slice(0, 500)}…` : line;
}
