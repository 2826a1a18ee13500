import { Cursor } from "./cursor";
import { wordSet } from "./keywords";

const AFTER_BEGIN_OF_TRANSACTION = wordSet("; TRANSACTION WORK NAME");
const BEFORE_A_STATEMENT = wordSet("; AS BEGIN THEN ELSE DO LOOP REPEAT");
/** These open with a keyword that is not counted, so their END is not counted either. */
const UNCOUNTED_ENDS = wordSet("IF FOR WHILE LOOP REPEAT");

/** The statements of a script, without their semicolons. A scripting block is one statement, also as a task's body. */
export function splitStatements(text: string): string[] {
  const cursor = new Cursor(text);
  const statements: string[] = [];
  while (!cursor.atEnd) {
    if (!cursor.accept(";")) statements.push(skipStatement(cursor));
  }
  return statements;
}

/** Moves to the semicolon that ends the statement at the cursor, or to the end, and gives the statement's text. */
export function skipStatement(cursor: Cursor): string {
  const { offset, index } = cursor;
  const defines = cursor.at("CREATE") || cursor.at("ALTER");
  const open: string[] = [];
  while (!cursor.atEnd && (open.length > 0 || !cursor.at(";"))) {
    const keyword = cursor.keyword();
    const previous = cursor.keyword(-1);
    // BEGIN, DECLARE and END are not reserved: anywhere else they are names.
    const startsStatement =
      cursor.index === index || ((defines || open.length > 0) && BEFORE_A_STATEMENT.has(previous));
    if (keyword === "CASE" && previous !== "END" && previous !== ":") open.push(keyword);
    else if (keyword === "DECLARE" && startsStatement && cursor.atIdentifier(1)) open.push(keyword);
    else if (keyword === "BEGIN" && startsStatement && opensBlock(cursor)) {
      if (open.at(-1) === "DECLARE") open.pop();
      open.push(keyword);
    } else if (keyword === "END" && closes(cursor, open.at(-1))) open.pop();
    cursor.next();
  }
  return cursor.sliceFrom(offset);
}

/** Whether the BEGIN at the cursor is that of a block, and not of a transaction or a name. */
export function opensBlock(cursor: Cursor): boolean {
  const next = cursor.keyword(1);
  if (cursor.peek(1).kind === "end" || next === "," || next === "FROM" || next === ")") return false;
  return !AFTER_BEGIN_OF_TRANSACTION.has(next) || cursor.keyword(2) === ":=";
}

function closes(cursor: Cursor, innermost: string | undefined): boolean {
  const previous = cursor.keyword(-1);
  if (previous === ";") return !UNCOUNTED_ENDS.has(cursor.keyword(1));
  return innermost === "CASE" ? previous !== "." && previous !== ":" : previous === "BEGIN";
}
