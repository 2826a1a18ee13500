import { Cursor } from "../../syntax/cursor";
import { atBlock, readBlock } from "../../syntax/scripting/parse";
import { Scope } from "../../syntax/scripting/scope";
import { readSql } from "../../syntax/scripting/sql";

/**
 * A statement as the plain SQL that it holds, at any depth: in blocks, behind EXECUTE IMMEDIATE, and in the bodies of
 * tasks and functions. A script's expression, or a task's condition, becomes a SELECT.
 */
export function plainStatements(text: string): string[] {
  const cursor = new Cursor(text);
  if (atBlock(cursor)) return within(readBlock(cursor));
  if (cursor.at("EXECUTE", "IMMEDIATE")) return within(readSql(new Scope(cursor)));
  if (!cursor.accept("CREATE")) return splitAtPipes(cursor);
  cursor.accept("OR", "REPLACE");
  const kind = cursor.acceptAny("TASK", "FUNCTION");
  if (!kind) return [text];

  let condition: number | undefined;
  while (!cursor.atEnd && !cursor.at("AS")) if (cursor.next().value === "WHEN") condition = cursor.offset;
  const conditions = condition === undefined ? [] : [`SELECT ${cursor.sliceFrom(condition)}`];
  cursor.expect("AS");
  if (kind === "FUNCTION") return [text, ...plainStatements(cursor.string())];
  return [`${cursor.sliceFrom(0)} SELECT 1`, ...conditions, ...plainStatements(text.slice(cursor.offset))];
}

/** A query must not go unread behind a SHOW that the reader does not know. */
function splitAtPipes(cursor: Cursor): string[] {
  const { offset } = cursor;
  while (!cursor.atEnd && !cursor.at("->>")) cursor.next();
  return [cursor.sliceFrom(offset), ...(cursor.accept("->>") ? splitAtPipes(cursor) : [])];
}

/** Goes through every field of a script's tree, so that a new kind of statement is not passed over. */
function within(node: unknown): string[] {
  if (typeof node !== "object" || node === null) return [];
  const { kind, text, sql } = node as { kind?: string; text?: unknown; sql?: unknown };
  if (kind === "sql") return plainStatements(text as string);
  if (typeof sql === "string") return [`SELECT ${sql}`];
  const immediate = kind === "immediate" ? (text as { tree: { kind: string; value: string } }).tree : undefined;
  return immediate?.kind === "literal" ? plainStatements(immediate.value) : Object.values(node).flatMap(within);
}
