import { setImmediate } from "node:timers/promises";
import { type Result, SqlError } from "../../syntax/connection";
import { BOOLEAN, type DataType, FLOAT, INTEGER, VARCHAR } from "../../syntax/data-types";
import type {
  Block,
  Body,
  Declaration,
  Handler,
  Loop,
  Placed,
  ScriptExpression,
  Sql,
  Statement,
} from "../../syntax/scripting/ast";
import { BUILT_INS } from "../../syntax/scripting/scope";
import type { Outcome, Session, Value } from "../account/extension";
import { booleanValue, convert, evaluate, integerValue, textValue } from "./evaluate";
import { type CursorSlot, Frame, Raised, scriptError } from "./frame";
import { positional, runImmediate } from "./immediate";

/** Why a list of statements ended early. */
type Exit =
  | { readonly kind: "break" | "continue"; readonly label?: string }
  | { readonly kind: "return"; readonly result: Result }
  | { readonly kind: "handle"; readonly raised: Raised; readonly handler: Handler; readonly frame: Frame };

/** A loop that runs no SQL lets timers fire this often, so that a timeout can end it. */
const TURNS_BETWEEN_PAUSES = 1000;

const RUNS_SQL: ReadonlySet<string> = new Set([
  "sql",
  "immediate",
  "assignRows",
  "open",
  "fetch",
  "close",
  "resultset",
]);

function blockResult({ type, value }: Value): Result {
  return { columns: [{ name: "anonymous block", type }], rows: [[value]] };
}

/** One run of one outermost block. An exception that no handler takes is thrown as `Raised`. */
export class Interpreter {
  private readonly globals = new Frame();

  constructor(
    private readonly session: Session,
    args: ReadonlyMap<string, Value> = new Map(),
  ) {
    for (const [name, value] of args) this.globals.define(name, value);
    for (const name of BUILT_INS) this.globals.define(name, textValue(undefined));
    this.globals.define("SQLCODE", integerValue(0));
    this.noteOutcome(undefined);
  }

  async run(block: Block): Promise<Result> {
    const exit = await this.block(block, this.globals);
    if (exit?.kind === "return") return exit.result;
    if (exit && exit.kind !== "handle") throw scriptError(`Label '${exit.label}' not found.`);
    return blockResult(textValue(undefined));
  }

  private async block({ declarations, body, handlers }: Block, outer: Frame): Promise<Exit | undefined> {
    const frame = new Frame(outer);
    for (const declaration of declarations) {
      await this.declare(declaration, frame).catch((error: unknown) => {
        throw this.asRaised(error, declaration);
      });
    }
    const guarded = new Frame(frame);
    guarded.guard = { handlers, frame };
    const exit = await this.body(body, guarded);
    return exit?.kind === "handle" && exit.frame === frame ? this.handle(exit) : exit;
  }

  private async body(statements: Body, outer: Frame): Promise<Exit | undefined> {
    const frame = new Frame(outer);
    for (const statement of statements) {
      let exit: Exit | undefined;
      try {
        exit = await this.statement(statement, frame);
      } catch (error) {
        const raised = this.asRaised(error, statement);
        const found = frame.handlerFor(raised);
        if (!found) throw raised;
        const handling = { kind: "handle", raised, ...found } as const;
        exit = found.handler.then === "CONTINUE" ? await this.handle(handling) : handling;
      }
      if (exit) return exit;
    }
    return undefined;
  }

  private handle({ raised, handler, frame }: Extract<Exit, { kind: "handle" }>): Promise<Exit | undefined> {
    const inner = new Frame(frame);
    inner.handling = raised;
    inner.define("SQLCODE", integerValue(Number(raised.error.code)));
    inner.define("SQLERRM", textValue(raised.error.message));
    inner.define("SQLSTATE", textValue(raised.error.sqlState));
    return this.body(handler.body, inner);
  }

  /** Throws what no handler may take: a cancellation, and an exception that has already found none. */
  private asRaised(error: unknown, place: Placed<Statement | Declaration>): Raised {
    this.session.signal.throwIfAborted();
    if (error instanceof Raised) {
      if (place.kind === "raise" || place.kind === "block") return error;
      throw error;
    }
    const cause = error instanceof SqlError ? error : new SqlError(String(error), "000603", "XX000");
    const { kind } = place.kind === "let" ? place.declaration : place;
    const ranSql = RUNS_SQL.has(kind) || cause.message.startsWith("SQL compilation error");
    return new Raised(ranSql ? "STATEMENT_ERROR" : "EXPRESSION_ERROR", cause, place.offset);
  }

  private async statement(statement: Placed<Statement>, frame: Frame): Promise<Exit | undefined> {
    switch (statement.kind) {
      case "block":
        return this.block(statement, frame);
      case "choice":
        for (const { when, body } of statement.branches)
          if (await this.holds(when, frame)) return this.body(body, frame);
        return this.body(statement.otherwise, frame);
      case "loop":
        return this.loop(statement, frame);
      case "break":
      case "continue":
        return statement;
      case "return":
        return { kind: "return", result: blockResult(await this.evaluate(statement.value, frame)) };
      case "returnTable":
        return { kind: "return", result: this.rowsOf(statement.name, frame) };
      case "raise": {
        if (statement.name === undefined) throw frame.handled;
        const declared = frame.get("exception", statement.name);
        throw new Raised(declared, new SqlError(declared.message, String(declared.code), "P0001"), statement.offset);
      }
      default:
        await this.perform(statement, frame);
        return undefined;
    }
  }

  private async perform(statement: Statement, frame: Frame): Promise<void> {
    switch (statement.kind) {
      case "sql":
      case "immediate":
        await this.sql(statement, frame);
        break;
      case "let":
        await this.declare(statement.declaration, frame);
        break;
      case "assign":
        await this.assign(statement.name, await this.evaluate(statement.value, frame), frame);
        break;
      case "assignRows":
        frame.get("resultset", statement.name).result = await this.sql(statement.source, frame);
        break;
      case "open":
        await open(frame.get("cursor", statement.name), await this.evaluateAll(statement.using, frame));
        break;
      case "fetch": {
        const opened = frame.get("cursor", statement.name).open;
        if (!opened) throw notOpen(statement.name);
        await this.assignRow(statement.into, opened.result, opened.position++, frame);
        break;
      }
      case "close":
        frame.get("cursor", statement.name).open = undefined;
    }
  }

  private async declare(declaration: Declaration, frame: Frame): Promise<void> {
    const { name } = declaration;
    if (declaration.kind === "exception") frame.declare(name, declaration);
    else if (declaration.kind === "resultset") {
      frame.declare(name, {
        kind: "resultset",
        result: declaration.source && (await this.sql(declaration.source, frame)),
      });
    } else if (declaration.kind === "cursor") {
      const { source } = declaration;
      const read: CursorSlot["read"] = async (using) =>
        source.kind === "resultset" ? this.rowsOf(source.name, frame) : this.sql(source, frame, using);
      frame.declare(name, { kind: "cursor", read });
    } else {
      const value = declaration.value ? await this.evaluate(declaration.value, frame) : textValue(undefined);
      frame.define(name, await convert(this.session, value, declaration.type ?? widest(value.type)));
    }
  }

  private async loop({ head, body, label }: Loop, outer: Frame): Promise<Exit | undefined> {
    const frame = new Frame(outer);
    const turns = this.turns(head, frame);
    for (let count = 1; !(await turns.next()).done; count++) {
      if (count % TURNS_BETWEEN_PAUSES === 0) await setImmediate();
      this.session.signal.throwIfAborted();
      const exit = await this.body(body, frame);
      const isOurs = (exit?.kind === "break" || exit?.kind === "continue") && (exit.label ?? label) === label;
      if (!exit || (isOurs && exit.kind === "continue")) continue;
      await turns.return();
      return isOurs ? undefined : exit;
    }
    return undefined;
  }

  /** Yields before each turn of a loop, with its variables set. */
  private async *turns(head: Loop["head"], frame: Frame): AsyncGenerator<void, void> {
    switch (head.form) {
      case "LOOP":
        for (;;) yield;
      case "WHILE":
        while (await this.holds(head.condition, frame)) yield;
        return;
      case "REPEAT":
        do yield;
        while (!(await this.holds(head.condition, frame)));
        return;
      case "COUNT": {
        const [from, to] = [await this.bound(head.from, frame), await this.bound(head.to, frame)];
        for (let step = 0; step <= to - from; step++) {
          frame.define(head.counter, integerValue(head.reverse ? to - step : from + step));
          yield;
        }
        return;
      }
      case "ROWS": {
        const slot = frame.find(head.source);
        const cursor = slot?.kind === "cursor" ? slot : undefined;
        if (cursor && !cursor.open) await open(cursor, []);
        const { columns, rows } = this.rowsOf(head.source, frame);
        try {
          for (const row of rows.slice(cursor?.open?.position)) {
            columns.forEach(({ name, type }, at) =>
              frame.define(`${head.row}.${name}`, { type, value: row[at] ?? null }),
            );
            yield;
          }
        } finally {
          if (cursor) cursor.open = undefined;
        }
      }
    }
  }

  private async sql(statement: Sql, frame: Frame, using: readonly Value[] = []): Promise<Outcome> {
    let outcome: Outcome;
    if (statement.kind === "immediate") {
      const text = await convert(this.session, await this.evaluate(statement.text, frame), VARCHAR);
      outcome = await runImmediate(this.session, text, await this.evaluateAll(statement.using, frame));
    } else {
      outcome = await this.session.run(statement.text, (name) => frame.binds(name) ?? positional(using)(name));
    }
    this.noteOutcome(outcome);
    if (statement.kind === "immediate" || !statement.into) return outcome;
    if (outcome.rows.length > 1) {
      throw scriptError(`A SELECT INTO statement expects exactly 1 returned row, but got ${outcome.rows.length}.`);
    }
    await this.assignRow(statement.into, outcome, 0, frame);
    return outcome;
  }

  private noteOutcome(outcome: Outcome | undefined): void {
    const count = outcome?.rowsAffected;
    this.globals.define("SQLROWCOUNT", integerValue(count));
    this.globals.define("SQLFOUND", booleanValue(count === undefined ? null : count > 0));
    this.globals.define("SQLNOTFOUND", booleanValue(count === undefined ? null : count === 0));
    this.globals.define("ACTIVITY_COUNT", integerValue(count ?? outcome?.rows.length));
    this.globals.define("SQLID", textValue(outcome && this.session.lastQueryId));
  }

  /** Past the last row, every variable becomes null. */
  private async assignRow(
    names: readonly string[],
    { columns, rows }: Result,
    row: number,
    frame: Frame,
  ): Promise<void> {
    if (names.length !== columns.length) {
      throw scriptError(`INTO names ${names.length} variable(s), but the query has ${columns.length} column(s).`);
    }
    for (const [index, { type }] of columns.entries()) {
      await this.assign(names[index] ?? "", { type, value: rows[row]?.[index] ?? null }, frame);
    }
  }

  private async assign(name: string, value: Value, frame: Frame): Promise<void> {
    const slot = frame.get("variable", name);
    slot.value = await convert(this.session, value, slot.value.type);
  }

  private rowsOf(name: string, frame: Frame): Result {
    const slot = frame.find(name);
    const result = slot?.kind === "cursor" ? slot.open?.result : frame.get("resultset", name).result;
    if (result) return { columns: result.columns, rows: result.rows };
    throw slot?.kind === "cursor" ? notOpen(name) : scriptError(`RESULTSET '${name}' is not populated.`);
  }

  private evaluate(expression: ScriptExpression, frame: Frame): Promise<Value> {
    return evaluate(this.session, expression, frame.binds);
  }

  private async evaluateAll(expressions: readonly ScriptExpression[], frame: Frame): Promise<Value[]> {
    const values: Value[] = [];
    for (const expression of expressions) values.push(await this.evaluate(expression, frame));
    return values;
  }

  private async holds(condition: ScriptExpression, frame: Frame): Promise<boolean> {
    return (await convert(this.session, await this.evaluate(condition, frame), BOOLEAN)).value === "true";
  }

  private async bound(expression: ScriptExpression, frame: Frame): Promise<number> {
    const { value } = await convert(this.session, await this.evaluate(expression, frame), INTEGER);
    if (value === null) throw scriptError("The bounds of a FOR loop cannot be NULL.");
    return Number(value);
  }
}

async function open(cursor: CursorSlot, using: readonly Value[]): Promise<void> {
  cursor.open = { result: await cursor.read(using), position: 0 };
}

function notOpen(name: string): SqlError {
  return scriptError(`CURSOR '${name}' is not open.`);
}

/** The type of a variable that is declared without one. */
function widest(type: DataType): DataType {
  if (type.kind === "NUMBER") return type.scale === 0 ? INTEGER : FLOAT;
  return type.kind === "VARCHAR" ? VARCHAR : type;
}
