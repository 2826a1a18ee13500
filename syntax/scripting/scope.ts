import type { Expression } from "../ast";
import { SqlError } from "../connection";
import type { Cursor } from "../cursor";
import { readExpression } from "../parse";
import { quoteName } from "../quoting";
import { columnsUsed, type Node, walk } from "../references";
import { locate } from "../tokens";
import type { Declaration, ScriptExpression } from "./ast";

export type NameKind = Declaration["kind"] | "row" | "builtIn";

export const BUILT_INS = [
  "SQLCODE",
  "SQLERRM",
  "SQLSTATE",
  "SQLROWCOUNT",
  "SQLFOUND",
  "SQLNOTFOUND",
  "SQLID",
  "ACTIVITY_COUNT",
] as const;

/** The names in sight while a block is read. Snowflake refuses an unknown one before it runs anything. */
export class Scope {
  private readonly names = new Map<string, NameKind>();

  constructor(
    readonly cursor: Cursor,
    private readonly outer?: Scope,
    private readonly role?: "loop" | "handler",
  ) {
    if (!outer) for (const name of BUILT_INS) this.names.set(name, "builtIn");
  }

  inner(role?: "loop" | "handler"): Scope {
    return new Scope(this.cursor, this, role);
  }

  isIn(role: "loop" | "handler"): boolean {
    return this.role === role || (this.outer?.isIn(role) ?? false);
  }

  declare(name: string, kind: NameKind): void {
    if (this.names.has(name)) throw this.cursor.error(`Variable with name '${name}' declared twice.`);
    this.names.set(name, kind);
  }

  kindOf(name: string): NameKind | undefined {
    return this.names.get(name) ?? this.outer?.kindOf(name);
  }

  /** Reads a name, with or without its colon, that must be of one of these kinds. */
  use(...kinds: readonly NameKind[]): string {
    this.cursor.accept(":");
    const { offset } = this.cursor;
    return this.require(this.cursor.identifier(), offset, kinds);
  }

  checkVariables(tree: Node, offset: number): void {
    walk(tree, (node) => {
      if (node.kind !== "variable" || node.sigil !== ":" || /^\d+$/.test(node.name)) return;
      this.require(node.name, offset, ["variable", "builtIn"]);
    });
  }

  expression(): ScriptExpression {
    const { cursor } = this;
    const { index, offset } = cursor;
    const tree = readExpression(cursor);
    this.checkVariables(tree, offset);
    const variables = new Map(
      columnsUsed(tree).map(({ table, name, offset }) => {
        if (table.length > 1) throw this.unknown([...table, name].join("."), offset);
        this.require(table[0] ?? name, offset, table.length > 0 ? ["row"] : ["variable", "builtIn"]);
        return [offset, [...table, name]];
      }),
    );

    let sql = "";
    let copied = offset;
    for (let ahead = index - cursor.index; ahead < 0; ahead++) {
      const { start } = cursor.peek(ahead);
      const parts = variables.get(start);
      if (!parts) continue;
      sql += `${cursor.text.slice(copied, start)}(:${quoteName(parts.join("."))})`;
      copied = cursor.peek(ahead + 2 * (parts.length - 1)).end;
    }
    return { tree, sql: sql + cursor.sliceFrom(copied) };
  }

  private require(name: string, offset: number, kinds: readonly NameKind[]): string {
    const kind = this.kindOf(name);
    if (!kind || !kinds.includes(kind)) throw this.unknown(name, offset);
    return name;
  }

  private unknown(name: string, offset: number): SqlError {
    const { line, position } = locate(this.cursor.text, offset);
    const message = `SQL compilation error: error line ${line} at position ${position}\ninvalid identifier '${name}'`;
    return new SqlError(message, "000904");
  }
}

export function equality(left: ScriptExpression, right: ScriptExpression): ScriptExpression {
  const tree: Expression = { kind: "binary", operator: "=", left: left.tree, right: right.tree };
  return { tree, sql: `(${left.sql}) = (${right.sql})` };
}
