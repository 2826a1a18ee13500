import { type Result, SqlError } from "../../syntax/connection";
import type { Block } from "../../syntax/scripting/ast";
import { locate } from "../../syntax/tokens";
import type { Session, Value } from "../account/extension";
import { Raised } from "./frame";
import { Interpreter } from "./interpreter";

/** Runs an anonymous block, or a procedure's with its arguments. It must end the transaction that it begins. */
export async function runBlock(
  session: Session,
  block: Block,
  text: string,
  args?: ReadonlyMap<string, Value>,
): Promise<Result> {
  const wasInTransaction = session.inTransaction;
  try {
    const result = await new Interpreter(session, args).run(block);
    if (wasInTransaction || !session.inTransaction) return result;
    const message = "Scoped transaction started in stored procedure is incomplete and it was rolled back.";
    throw new SqlError(`Stored procedure execution error: ${message}`, "090229", "25000");
  } catch (error) {
    if (!wasInTransaction) await session.rollback();
    throw error instanceof Raised ? uncaught(error, text) : error;
  }
}

function uncaught({ exception, error, offset }: Raised, text: string): SqlError {
  const { line, position } = locate(text, offset);
  const type = typeof exception === "string" ? exception : exception.name;
  const message = `Uncaught exception of type '${type}' on line ${line} at position ${position} : ${error.message}`;
  return new SqlError(message, error.code, error.sqlState);
}
