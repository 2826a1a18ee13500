import type { Dml, Expression, Query } from "../ast";
import type { DataType } from "../data-types";

/** An expression of the script itself, in which a bare name is a variable. */
export interface ScriptExpression {
  readonly tree: Expression;
  /** The same as SQL: each variable has its colon. A loop's `row.column` is the variable `ROW.COLUMN`. */
  readonly sql: string;
}

export type Sql =
  | { readonly kind: "sql"; readonly text: string; readonly tree?: Query | Dml; readonly into?: readonly string[] }
  | { readonly kind: "immediate"; readonly text: ScriptExpression; readonly using: readonly ScriptExpression[] };

export type Declaration = { readonly name: string } & (
  | { readonly kind: "variable"; readonly type?: DataType; readonly value?: ScriptExpression }
  | { readonly kind: "resultset"; readonly source?: Sql }
  | { readonly kind: "cursor"; readonly source: Sql | { readonly kind: "resultset"; readonly name: string } }
  | { readonly kind: "exception"; readonly code: number; readonly message: string }
);

export interface Block {
  readonly kind: "block";
  /** Handlers see these, and not what the body declares with LET. */
  readonly declarations: readonly Placed<Declaration>[];
  readonly body: Body;
  readonly handlers: readonly Handler[];
}

export interface Handler {
  /** Declared names, `STATEMENT_ERROR`, `EXPRESSION_ERROR` or `OTHER`. */
  readonly exceptions: readonly string[];
  readonly then: "EXIT" | "CONTINUE";
  readonly body: Body;
}

/** IF, and both forms of CASE. */
export interface Choice {
  readonly kind: "choice";
  readonly branches: readonly { readonly when: ScriptExpression; readonly body: Body }[];
  readonly otherwise: Body;
}

export type LoopHead =
  | { readonly form: "LOOP" }
  | { readonly form: "WHILE" | "REPEAT"; readonly condition: ScriptExpression }
  | { readonly form: "ROWS"; readonly row: string; readonly source: string }
  | {
      readonly form: "COUNT";
      readonly counter: string;
      readonly reverse: boolean;
      readonly from: ScriptExpression;
      readonly to: ScriptExpression;
    };

export interface Loop {
  readonly kind: "loop";
  readonly head: LoopHead;
  readonly body: Body;
  readonly label?: string;
}

export type Statement =
  | Block
  | Choice
  | Loop
  | Sql
  | { readonly kind: "let"; readonly declaration: Declaration }
  | { readonly kind: "assign"; readonly name: string; readonly value: ScriptExpression }
  | { readonly kind: "assignRows"; readonly name: string; readonly source: Sql }
  | { readonly kind: "break" | "continue"; readonly label?: string }
  | { readonly kind: "return"; readonly value: ScriptExpression }
  | { readonly kind: "returnTable" | "close"; readonly name: string }
  | { readonly kind: "raise"; readonly name?: string }
  | { readonly kind: "open"; readonly name: string; readonly using: readonly ScriptExpression[] }
  | { readonly kind: "fetch"; readonly name: string; readonly into: readonly string[] }
  | { readonly kind: "null" };

/** With where it starts in the block's text. */
export type Placed<T> = T & { readonly offset: number };
export type Body = readonly Placed<Statement>[];
