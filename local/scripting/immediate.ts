import type { Binds, Outcome, Session, Value } from "../account/extension";
import { scriptError } from "./frame";

/** Ends a text that executes itself. */
const DEEPEST = 64;
const depths = new WeakMap<Session, number>();

/** The text sees the values of USING, and no variable. */
export async function runImmediate(session: Session, { value }: Value, using: readonly Value[]): Promise<Outcome> {
  if (value === null) throw scriptError("The statement of EXECUTE IMMEDIATE is NULL.");
  const depth = depths.get(session) ?? 0;
  if (depth >= DEEPEST) throw scriptError(`EXECUTE IMMEDIATE is nested more than ${DEEPEST} levels deep.`);
  depths.set(session, depth + 1);
  try {
    return await session.run(value, positional(using));
  } finally {
    depths.set(session, depth);
  }
}

export function positional(values: readonly Value[]): Binds {
  return (name) => values[Number(name) - 1];
}
