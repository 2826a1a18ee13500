/** https://docs.snowflake.com/en/sql-reference/sql/copy-into-table */
import type { Expression } from "../../syntax/ast";
import type { Cursor } from "../../syntax/cursor";
import { parseName, readExpression } from "../../syntax/parse";
import type { Path } from "../account/catalog";
import { compilationError, notSupported } from "../account/errors";
import type { Settings } from "../account/objects";
import { readFormatOptions } from "./file-format";
import { readChoice, readLocation, type Location } from "./locations";

export const FILE_NAME = "METADATA$FILENAME";

export interface Copy {
  readonly table: Path;
  readonly columns?: readonly string[];
  /** Those of its SELECT. */
  readonly items?: readonly Expression[];
  readonly location: Location;
  readonly format: { readonly name: Path } | { readonly options: Settings };
  readonly pattern?: RegExp;
  readonly force: boolean;
  readonly matchByName?: "CASE_SENSITIVE" | "CASE_INSENSITIVE";
  /** The columns that INCLUDE_METADATA fills with the file's name. */
  readonly nameColumns: readonly string[];
}

export function readCopy(cursor: Cursor): Copy {
  cursor.expect("COPY", "INTO");
  if (!cursor.atIdentifier()) throw notSupported("COPY INTO a location");
  const table = cursor.name();
  const columns = cursor.at("(") ? cursor.parenthesized(() => cursor.columnName()) : undefined;
  if (!cursor.accept("FROM")) throw notSupported("COPY without FROM");
  const items = cursor.accept("(", "SELECT") ? cursor.list(() => readExpression(cursor)) : undefined;
  if (items) cursor.expect("FROM");
  const location = readLocation(cursor);
  if (items) cursor.expect(")");

  let copy: Copy = { table, columns, items, location, format: { options: {} }, force: false, nameColumns: [] };
  while (cursor.peek().kind === "word") {
    const name = cursor.next().value;
    cursor.expect("=");
    copy = { ...copy, ...readOption(cursor, name) };
    cursor.accept(",");
  }
  cursor.expectEnd();
  if (copy.matchByName && (items ?? columns)) {
    throw compilationError("MATCH_BY_COLUMN_NAME is not supported with a COPY transformation or a list of columns.");
  }
  if (copy.nameColumns.length > 0 && !copy.matchByName) {
    throw compilationError("INCLUDE_METADATA needs MATCH_BY_COLUMN_NAME.");
  }
  return copy;
}

function readOption(cursor: Cursor, name: string): Partial<Copy> {
  switch (name) {
    case "FILE_FORMAT":
      return { format: cursor.enclosed(() => readFormat(cursor)) };
    case "PATTERN":
      return { pattern: wholeMatch(cursor.string()) };
    case "FORCE":
      return { force: readChoice(cursor, name, ["TRUE", "FALSE"]) === "TRUE" };
    case "MATCH_BY_COLUMN_NAME":
      return { matchByName: cursor.expectAny("CASE_SENSITIVE", "CASE_INSENSITIVE") };
    case "INCLUDE_METADATA":
      return { nameColumns: cursor.parenthesized(() => readNameColumn(cursor)) };
    default:
      readChoice(cursor, name, name === "ON_ERROR" ? ["ABORT_STATEMENT"] : []);
      return {};
  }
}

function readFormat(cursor: Cursor): Copy["format"] {
  if (!cursor.accept("FORMAT_NAME", "=")) return { options: readFormatOptions(cursor) };
  const name = cursor.peek().kind === "string" ? parseName(cursor.string()) : cursor.name();
  cursor.accept(",");
  if (cursor.at("TYPE")) throw compilationError("FORMAT_NAME and TYPE are mutually exclusive.");
  if (!cursor.at(")")) throw notSupported("options beside FORMAT_NAME");
  return { name };
}

function readNameColumn(cursor: Cursor): string {
  const column = cursor.columnName();
  cursor.expect("=");
  readChoice(cursor, column, [FILE_NAME]);
  return column;
}

function wholeMatch(pattern: string): RegExp {
  try {
    return new RegExp(`^(?:${pattern})$`);
  } catch {
    throw compilationError(`Invalid regular expression: '${pattern}'`, "100048");
  }
}
