import { Cursor } from "../../syntax/cursor";
import type { CatalogObject, ObjectKind } from "./catalog";
import { compilationError, notSupported } from "./errors";
import type { Executable, Extension, Outcome, SystemFunction, TableFunction } from "./extension";
import { OWN_KINDS } from "./objects";
import type { LocalSession } from "./session";
import { ownStatements } from "./statements";
import { MODIFIERS, type Handler } from "./statements/grammar";
import { SYSTEM_FUNCTIONS } from "./system-functions";

const LONGEST_STATEMENT_BYTES = 1_048_576;
const CACHED_CHARACTERS = 4_000_000;
const PASSED_OVER = new Set([...MODIFIERS, "OR", "REPLACE", "ALTER"]);
const LONGEST_START = 3;

export function requireShortStatement(text: string): void {
  const bytes = Buffer.byteLength(text);
  if (bytes <= LONGEST_STATEMENT_BYTES) return;
  throw compilationError(`The statement has ${bytes} bytes, and may have at most ${LONGEST_STATEMENT_BYTES} (1 MB).`);
}

/** Finds who handles a statement or a function. */
export class Registry {
  readonly kinds: readonly ObjectKind<CatalogObject>[];
  readonly systemFunctions: ReadonlyMap<string, SystemFunction<LocalSession>>;
  readonly tableFunctions: ReadonlyMap<string, TableFunction>;
  private readonly handlers: ReadonlyMap<string, Handler>;
  private readonly prepared = new Map<string, Executable<LocalSession>>();
  private cachedCharacters = 0;

  constructor(readonly extensions: readonly Extension[]) {
    this.kinds = [...OWN_KINDS, ...extensions.flatMap(({ kinds = [] }) => kinds)];
    this.systemFunctions = byName([
      ...SYSTEM_FUNCTIONS,
      ...extensions.flatMap(({ systemFunctions = [] }) => systemFunctions),
    ]);
    this.tableFunctions = byName(extensions.flatMap(({ tableFunctions = [] }) => tableFunctions));
    const handlers = [...ownStatements(this.kinds), ...extensions.flatMap(({ statements = [] }) => statements)];
    this.handlers = new Map(handlers.flatMap((handler) => handler.starts.map((start) => [start, handler])));
  }

  prepare(text: string): Executable<LocalSession> {
    const known = this.prepared.get(text);
    if (known) return known;
    requireShortStatement(text);
    const executable = this.parse(new Cursor(text));
    this.cachedCharacters += text.length;
    if (this.cachedCharacters > CACHED_CHARACTERS) {
      this.prepared.clear();
      this.cachedCharacters = text.length;
    }
    this.prepared.set(text, executable);
    return executable;
  }

  /** A statement, or several joined by `->>`, where `$1` is the result of the one before. */
  private parse(cursor: Cursor): Executable<LocalSession> {
    const first = this.parseOne(cursor);
    const piped: Executable<LocalSession>[] = [];
    while (cursor.accept("->>")) piped.push(this.parseOne(cursor));
    if (cursor.accept(";") && !cursor.atEnd) {
      throw compilationError("Actual statement count did not match the desired statement count 1.", "000008", "0A000");
    }
    cursor.expectEnd();
    return async (session, binds) => {
      let outcome: Outcome = await first(session, binds);
      try {
        for (const next of piped) {
          session.piped.unshift(outcome);
          outcome = await next(session, binds);
        }
        return outcome;
      } finally {
        session.piped.length = 0;
      }
    };
  }

  private parseOne(cursor: Cursor): Executable<LocalSession> {
    const [start, handler] = this.handlerAt(cursor);
    const executable = handler.parse(cursor);
    const type = handler.queryType ?? start.replaceAll(" ", "_");
    return (session, binds) => {
      session.usage.type = type;
      if (handler.changesSession) session.requireCallersRights(start);
      return handler.ddl ? session.asDdl(() => executable(session, binds)) : executable(session, binds);
    };
  }

  private handlerAt(cursor: Cursor): [start: string, Handler] {
    if (cursor.atEnd) throw compilationError("Empty SQL statement.", "000900");
    const verb = cursor.at("DESC") ? "DESCRIBE" : cursor.keyword();
    const words = [verb];
    for (let ahead = 1; words.length < LONGEST_START; ahead++) {
      const word = cursor.peek(ahead).kind === "end" ? ";" : cursor.keyword(ahead);
      if (words.length > 1 || !PASSED_OVER.has(word)) words.push(word);
    }
    for (let length = words.length; length > 0; length--) {
      const start = words.slice(0, length).join(" ");
      const handler = this.handlers.get(start);
      if (handler) return [start, handler];
    }
    const isVerb = [...this.handlers.keys()].some((start) => start.startsWith(`${verb} `)) || verb === "UNDROP";
    throw isVerb ? notSupported(`the statement ${words.slice(0, 2).join(" ")}`) : cursor.unexpected();
  }
}

function byName<T extends { readonly name: string }>(items: readonly T[]): Map<string, T> {
  return new Map(items.map((item) => [item.name, item]));
}
