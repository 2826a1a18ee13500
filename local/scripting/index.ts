import { setTimeout } from "node:timers/promises";
import type { Cursor } from "../../syntax/cursor";
import { VARCHAR } from "../../syntax/data-types";
import { readExpression } from "../../syntax/parse";
import type { ScriptExpression } from "../../syntax/scripting/ast";
import { atBlock, readBlock } from "../../syntax/scripting/parse";
import { compilationError, displayName } from "../account/errors";
import type { Executable, Extension, SystemFunction, Value } from "../account/extension";
import { PROCEDURE } from "../account/objects";
import type { LocalSession } from "../account/session";
import type { Handler } from "../account/statements/grammar";
import { LAST_CHANGE_COMMIT_TIME } from "../account/system-functions";
import { alterStatement } from "../account/statements/lifecycle";
import { DAY, HOUR, LONGEST_TIMER, MINUTE, SECOND } from "../account/time";
import { runBlock } from "./blocks";
import { evaluate, queryValue } from "./evaluate";
import { runImmediate } from "./immediate";
import { callProcedure, createProcedure } from "./procedures";

export interface Procedure extends SystemFunction {
  /** It takes only literals and variables. */
  readonly constantsOnly?: true;
}

const MILLISECONDS: Readonly<Record<string, number>> = {
  DAYS: DAY,
  HOURS: HOUR,
  MINUTES: MINUTE,
  SECONDS: SECOND,
  MILLISECONDS: 1,
  MICROSECONDS: 1e-3,
  NANOSECONDS: 1e-6,
};

const wait: SystemFunction = {
  name: "SYSTEM$WAIT",
  returns: VARCHAR,
  async call({ signal }, [amount, given]) {
    const unit = given?.value?.toUpperCase() ?? "SECONDS";
    const milliseconds = Number(amount?.value ?? NaN) * (MILLISECONDS[unit] ?? NaN);
    if (!(milliseconds >= 0)) throw compilationError("SYSTEM$WAIT takes an amount, and a unit such as 'SECONDS'.");
    await setTimeout(Math.min(milliseconds, LONGEST_TIMER), undefined, { signal }).catch(() => signal.throwIfAborted());
    return `waited ${amount?.value} ${unit.toLowerCase()}`;
  },
};

/** Blocks, EXECUTE IMMEDIATE, stored procedures, and CALL of those, of SYSTEM$WAIT and of the given ones. */
export function scripting(procedures: readonly Procedure[]): Extension {
  return {
    statements: [
      { starts: ["BEGIN", "DECLARE"], queryType: "UNKNOWN", parse: block },
      { starts: ["EXECUTE IMMEDIATE"], parse: executeImmediate },
      createProcedure,
      alterStatement(PROCEDURE),
      callStatement([wait, LAST_CHANGE_COMMIT_TIME, ...procedures]),
    ],
    systemFunctions: [wait],
  };
}

function block(cursor: Cursor): Executable {
  if (!atBlock(cursor)) throw cursor.unexpected();
  const { text } = cursor;
  const parsed = readBlock(cursor);
  return (session) => runBlock(session, parsed, text);
}

function argument(cursor: Cursor): ScriptExpression {
  const { offset } = cursor;
  const tree = readExpression(cursor);
  return { tree, sql: cursor.sliceFrom(offset) };
}

function executeImmediate(cursor: Cursor): Executable {
  cursor.expect("EXECUTE", "IMMEDIATE");
  if (!["string", "dollar"].includes(cursor.peek().kind)) throw cursor.unexpected("a string");
  const text = argument(cursor);
  if (text.tree.kind !== "literal" && text.tree.kind !== "variable") {
    throw compilationError("Outside a block, EXECUTE IMMEDIATE takes a string literal or a session variable.");
  }
  return async (session) => runImmediate(session, await evaluate(session, text, () => undefined), []);
}

function callStatement(
  procedures: readonly (SystemFunction<LocalSession> & Pick<Procedure, "constantsOnly">)[],
): Handler {
  return {
    starts: ["CALL"],
    parse(cursor) {
      cursor.expect("CALL");
      const path = cursor.name();
      const name = displayName(path);
      const args = cursor.enclosed(() => (cursor.at(")") ? [] : cursor.list(() => argument(cursor))));
      const procedure = procedures.find((known) => known.name === name);
      if (procedure?.constantsOnly && args.some(({ tree }) => tree.kind !== "literal" && tree.kind !== "variable")) {
        throw compilationError(`argument 0 to function ${name} needs to be constant`, "001015", "22023");
      }
      return async (session, binds) => {
        const values: Value[] = [];
        for (const given of args) {
          // In an SQL statement a bare name is never a variable, and the query says so.
          const isPlain = given.tree.kind === "literal" || given.tree.kind === "variable";
          values.push(await (isPlain ? evaluate(session, given, binds) : queryValue(session, given.sql, binds)));
        }
        if (procedure)
          return { columns: [{ name, type: procedure.returns }], rows: [[await procedure.call(session, values)]] };
        const stored = name.startsWith("SYSTEM$") ? undefined : session.find(PROCEDURE, path);
        if (!stored) throw compilationError(`Unknown function ${name}`, "002140", "42601");
        return callProcedure(session, stored, values);
      };
    },
  };
}
