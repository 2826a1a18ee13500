/** Stored procedures in Snowflake Scripting. */
import type { Result } from "../../syntax/connection";
import { Cursor } from "../../syntax/cursor";
import { formatDataType, type DataType } from "../../syntax/data-types";
import type { Block } from "../../syntax/scripting/ast";
import { readBlock } from "../../syntax/scripting/parse";
import { nameOf } from "../account/catalog";
import { compilationError, notSupported } from "../account/errors";
import type { Value } from "../account/extension";
import { PROCEDURE, type StoredProcedure } from "../account/objects";
import type { LocalSession } from "../account/session";
import { readSettings } from "../account/settings";
import { readTyped } from "../account/statements/functions";
import { readCreateHead, textOf, type Handler } from "../account/statements/grammar";
import { COMMENT, create, define } from "../account/statements/lifecycle";
import { Translation } from "../account/translation";
import { coerce, fromCell } from "../values";
import { runBlock } from "./blocks";
import { convert } from "./evaluate";
import { scriptError } from "./frame";

/** Ends a procedure that calls itself. */
const DEEPEST = 16;

type Definition = Pick<StoredProcedure, "parameters" | "body">;

const parsed = new WeakMap<Definition, Block>();

function blockOf(definition: Definition): Block {
  const known = parsed.get(definition);
  if (known) return known;
  const cursor = new Cursor(definition.body);
  const block = readBlock(
    cursor,
    definition.parameters.map(({ name }) => name),
  );
  cursor.accept(";");
  cursor.expectEnd();
  parsed.set(definition, block);
  return block;
}

export const createProcedure: Handler = {
  starts: ["CREATE PROCEDURE"],
  ddl: true,
  parse(cursor) {
    const head = readCreateHead(cursor, PROCEDURE);
    const parameters = readTyped(cursor);
    const copyGrants = cursor.accept("COPY", "GRANTS");
    cursor.expect("RETURNS");
    if (cursor.at("TABLE")) throw notSupported("procedures that return a table");
    const returns = cursor.dataType();
    if (cursor.accept("LANGUAGE") && !cursor.accept("SQL"))
      throw notSupported("procedures in languages other than SQL");
    const { COMMENT: comment } = readSettings(cursor, COMMENT);
    const asCaller = cursor.accept("EXECUTE", "AS") && cursor.expectAny("OWNER", "CALLER") === "CALLER";
    cursor.expect("AS");
    const isBare = cursor.at("DECLARE") || cursor.at("BEGIN");
    const names = parameters.map(({ name }) => name);
    const body = isBare ? textOf(cursor, () => readBlock(cursor, names)) : cursor.string();
    blockOf({ parameters, body });
    return (session, binds) =>
      create(session, binds, PROCEDURE, { ...head, copyGrants, comment }, (base, remove) => {
        const made: StoredProcedure = { ...base, parameters, returns, asCaller, body };
        return define(session, { remove, put: [made] });
      });
  },
};

export async function callProcedure(
  session: LocalSession,
  procedure: StoredProcedure,
  given: readonly Value[],
): Promise<Result> {
  const { parameters, returns, body } = procedure;
  session.requirePrivilege("USAGE", procedure);
  const args = new Map<string, Value>();
  for (const [index, { name, type }] of parameters.entries()) {
    const value = given[index];
    if (value && isAssignable(session, value, type)) args.set(name, await convert(session, value, type));
  }
  if (args.size !== parameters.length || given.length !== parameters.length) {
    const types = given.map(({ type }) => formatDataType(type)).join(", ");
    throw compilationError(`Invalid argument types for function '${nameOf(procedure)}': (${types})`, "001044", "42P13");
  }
  const { columns, rows } = await inScopeOf(session, procedure, () =>
    runBlock(session, blockOf(procedure), body, args),
  );
  const { value } = await convert(session, { type: columns[0]?.type ?? returns, value: rows[0]?.[0] ?? null }, returns);
  return { columns: [{ name: nameOf(procedure), type: returns }], rows: [[value]] };
}

function isAssignable(session: LocalSession, { value, type }: Value, wanted: DataType): boolean {
  if (value === null || type.kind === wanted.kind) return true;
  if (type.kind === "VARCHAR" && wanted.kind === "VARIANT") return false;
  try {
    coerce(fromCell(value, type), wanted, new Translation(session).values);
    return true;
  } catch {
    return false;
  }
}

/** With owner's rights it has its owner's role and its own schema, and passes those rights on to what it calls. */
async function inScopeOf<T>(session: LocalSession, procedure: StoredProcedure, work: () => Promise<T>): Promise<T> {
  const { call: outer, role, secondaryRoles, database, schema } = session;
  const { asCaller, owner, path } = procedure;
  const depth = (outer?.depth ?? 0) + 1;
  if (depth > DEEPEST) throw scriptError(`Stored procedures are nested more than ${DEEPEST} levels deep.`);
  session.call = { depth, inCallersTransaction: session.inTransaction, asOwner: !asCaller || outer?.asOwner === true };
  if (!asCaller) session.use({ role: owner, secondaryRoles: [], database: path[0], schema: path[1] });
  try {
    return await work();
  } finally {
    session.call = outer;
    if (!asCaller) session.use({ role, secondaryRoles, database, schema });
  }
}
