import { type Result, SqlError } from "../../syntax/connection";
import type { Declaration, Handler } from "../../syntax/scripting/ast";
import type { Binds, Value } from "../account/extension";
import { invalidIdentifier } from "../account/errors";

export type Slot =
  | { readonly kind: "variable"; value: Value }
  | { readonly kind: "resultset"; result?: Result }
  | CursorSlot
  | Extract<Declaration, { kind: "exception" }>;

export interface CursorSlot {
  readonly kind: "cursor";
  /** Runs the cursor's query, with the values of `OPEN … USING`. */
  readonly read: (using: readonly Value[]) => Promise<Result>;
  open?: { readonly result: Result; position: number };
}

/** An exception on its way to a handler. */
export class Raised extends Error {
  constructor(
    /** A built-in exception's name, or the declaration of a user's. */
    readonly exception: "STATEMENT_ERROR" | "EXPRESSION_ERROR" | Extract<Slot, { kind: "exception" }>,
    readonly error: SqlError,
    readonly offset: number,
  ) {
    super(error.message);
  }
}

/** The names that one list of statements has declared. */
export class Frame {
  private readonly slots = new Map<string, Slot>();
  /** Set on a block's body: its handlers, and the frame that they see. */
  guard?: { readonly handlers: readonly Handler[]; readonly frame: Frame };
  /** Set on a handler's body. */
  handling?: Raised;

  constructor(readonly outer?: Frame) {}

  readonly binds: Binds = (name) => {
    const slot = this.find(name);
    return slot?.kind === "variable" ? slot.value : undefined;
  };

  declare(name: string, slot: Slot): void {
    this.slots.set(name, slot);
  }

  define(name: string, value: Value): void {
    this.slots.set(name, { kind: "variable", value });
  }

  find(name: string): Slot | undefined {
    return this.slots.get(name) ?? this.outer?.find(name);
  }

  get<K extends Slot["kind"]>(kind: K, name: string): Extract<Slot, { kind: K }> {
    const slot = this.find(name);
    if (slot?.kind !== kind) throw invalidIdentifier(name);
    return slot as Extract<Slot, { kind: K }>;
  }

  get handled(): Raised | undefined {
    return this.handling ?? this.outer?.handled;
  }

  /** The nearest handler for an exception that is raised here. */
  handlerFor(raised: Raised): { handler: Handler; frame: Frame } | undefined {
    const { guard } = this;
    const handler = guard?.handlers.find(({ exceptions }) =>
      exceptions.some((name) => name === "OTHER" || (guard.frame.find(name) ?? name) === raised.exception),
    );
    return guard && handler ? { handler, frame: guard.frame } : this.outer?.handlerFor(raised);
  }
}

export function scriptError(message: string): SqlError {
  return new SqlError(message, "092228", "P0000");
}
