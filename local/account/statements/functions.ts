/** SQL table functions. */
import type { Cursor } from "../../../syntax/cursor";
import { fromCell } from "../../values";
import { notSupported } from "../errors";
import { FUNCTION, type SqlFunction } from "../objects";
import { readSettings } from "../settings";
import { Translation } from "../translation";
import { readCreateHead, requireDistinct, type Handler } from "./grammar";
import { alterStatement, COMMENT, create, define } from "./lifecycle";

export function readTyped(cursor: Cursor): SqlFunction["parameters"] {
  if (cursor.accept("(", ")")) return [];
  const list = cursor.parenthesized(() => ({ name: cursor.columnName(), type: cursor.dataType() }));
  requireDistinct(list.map(({ name }) => name));
  return list;
}

const createFunction: Handler = {
  starts: ["CREATE FUNCTION"],
  ddl: true,
  parse(cursor) {
    const head = readCreateHead(cursor, FUNCTION, "SECURE");
    const parameters = readTyped(cursor);
    const copyGrants = cursor.accept("COPY", "GRANTS");
    cursor.expect("RETURNS");
    if (!cursor.accept("TABLE")) throw notSupported("scalar user-defined functions");
    const columns = readTyped(cursor).map((column) => ({ ...column, nullable: true, comment: null }));
    if (cursor.accept("LANGUAGE") && !cursor.accept("SQL")) throw notSupported("functions in languages other than SQL");
    const { COMMENT: comment } = readSettings(cursor, COMMENT);
    cursor.expect("AS");
    const body = cursor.string();
    return (session, binds) =>
      create(session, binds, FUNCTION, { ...head, copyGrants, comment }, (base, remove) => {
        const made: SqlFunction = { ...base, parameters, columns, body };
        new Translation(session).environment.call(
          made,
          new Map(parameters.map(({ name, type }) => [name, fromCell(null, type)])),
        );
        return define(session, { remove, put: [made] });
      });
  },
};

export const FUNCTION_STATEMENTS: readonly Handler[] = [createFunction, alterStatement(FUNCTION)];
