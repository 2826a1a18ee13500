/** Column and key definitions, as CREATE TABLE and ALTER TABLE write them. */
import type { Cursor } from "../../../syntax/cursor";
import type { DataType } from "../../../syntax/data-types";
import { parseExpression, readExpression } from "../../../syntax/parse";
import { readInlineMask, withInlineMasks, type Attaching } from "../../policies/attaching";
import { assign } from "../../values";
import { nameOf } from "../catalog";
import { compilationError, displayName, invalidIdentifier, notSupported } from "../errors";
import { TABLE, type Key, type Table, type TableColumn } from "../objects";
import type { LocalSession } from "../session";
import { Translation } from "../translation";
import { readNames, requireDistinct, textOf } from "./grammar";

export interface ColumnDefinition extends Omit<TableColumn, "physical" | "type"> {
  /** Only a table made from a query may leave it out. */
  readonly type: DataType | undefined;
  readonly keys: readonly KeyDefinition[];
  readonly mask?: Attaching;
}

export type KeyDefinition = Omit<Key, "name"> & { readonly name: string | undefined };

export function atKey(cursor: Cursor): boolean {
  return (
    ["CONSTRAINT", "UNIQUE", "CHECK"].includes(cursor.keyword()) ||
    /^(PRIMARY|FOREIGN) KEY$/.test(`${cursor.keyword()} ${cursor.keyword(1)}`)
  );
}

export function readColumn(cursor: Cursor): ColumnDefinition {
  const name = cursor.columnName();
  const type = cursor.at(",") || cursor.at(")") ? undefined : cursor.dataType();
  let column: ColumnDefinition = { name, type, nullable: true, comment: null, default: null, keys: [] };
  for (;;) {
    const unsupported = cursor.acceptAny("AUTOINCREMENT", "IDENTITY", "COLLATE");
    if (unsupported) throw notSupported(`${unsupported} on a column`);
    const mask = readInlineMask(cursor, name);
    if (mask) column = { ...column, mask };
    else if (cursor.accept("NOT", "NULL")) column = { ...column, nullable: false };
    else if (cursor.accept("DEFAULT")) column = { ...column, default: textOf(cursor, readExpression) };
    else if (cursor.accept("COMMENT")) column = { ...column, comment: cursor.string() };
    else if (atKey(cursor) || cursor.at("REFERENCES"))
      column = { ...column, keys: [...column.keys, readKey(cursor, name)] };
    else if (!cursor.accept("NULL")) return column;
  }
}

export function readKeyKind(cursor: Cursor): Key["kind"] {
  if (cursor.accept("UNIQUE")) return "UNIQUE";
  const first = cursor.expectAny("PRIMARY", "FOREIGN");
  cursor.expect("KEY");
  return `${first} KEY`;
}

export function readKey(cursor: Cursor, column?: string): KeyDefinition {
  const name = cursor.accept("CONSTRAINT") ? cursor.identifier() : undefined;
  if (cursor.at("CHECK")) throw notSupported("CHECK constraints");
  const kind = column !== undefined && cursor.at("REFERENCES") ? "FOREIGN KEY" : readKeyKind(cursor);
  const columns = column === undefined ? readNames(cursor) : [column];
  let references: Key["references"];
  if (kind === "FOREIGN KEY") {
    cursor.expect("REFERENCES");
    references = { table: cursor.name(), columns: cursor.at("(") ? readNames(cursor) : [] };
  }
  let rely = false;
  for (;;) {
    const property = cursor.acceptAny("RELY", "NORELY", "ENFORCED", "ENABLE", "DISABLE", "VALIDATE", "NOVALIDATE");
    rely ||= property === "RELY";
    if (!property && !cursor.accept("NOT", "ENFORCED")) return { kind, name, columns, rely, references };
  }
}

export function columnNamed(table: Table, name: string): TableColumn {
  const column = table.columns.find((each) => each.name === name);
  if (!column) throw invalidIdentifier(name);
  return column;
}

export function withColumns(table: Table, definitions: readonly ColumnDefinition[], session: LocalSession): Table {
  const taken = Math.max(0, ...table.columns.map(({ physical }) => Number(physical.slice(1))));
  const added = definitions.map(({ name, type, nullable, comment, default: initial }, index): TableColumn => {
    if (!type) throw compilationError(`Column '${name}' has no data type.`);
    return { name, type, nullable, comment, default: initial, physical: `c${taken + index + 1}` };
  });
  const columns = [...table.columns, ...added];
  requireDistinct(columns.map(({ name }) => name));
  for (const column of added) defaultSql(column, session);
  return withKeys(
    withInlineMasks({ ...table, columns }, definitions, session),
    definitions.flatMap(({ keys }) => keys),
    session,
  );
}

export function defaultSql({ default: text, type, name }: TableColumn, session: LocalSession): string {
  if (text === null) return "NULL";
  const translation = new Translation(session);
  return assign(translation.expression(parseExpression(text)), type, translation.values, name).sql;
}

export function withKeys(table: Table, definitions: readonly KeyDefinition[], session: LocalSession): Table {
  const keys = [...table.keys];
  for (const definition of definitions) {
    for (const name of definition.columns) columnNamed(table, name);
    const name = definition.name ?? `SYS_CONSTRAINT_${session.account.store.nextId()}`;
    if (keys.some((key) => key.name === name || (key.kind === "PRIMARY KEY" && definition.kind === key.kind))) {
      throw compilationError(`The table '${nameOf(table)}' already has this name for a constraint, or a primary key.`);
    }
    keys.push({ ...definition, name, references: referencedKey({ ...table, keys }, definition, session) });
  }
  return { ...table, keys };
}

function referencedKey(table: Table, { references, columns }: KeyDefinition, session: LocalSession): Key["references"] {
  if (!references) return undefined;
  const path = session.qualify(TABLE, references.table);
  const parent = displayName(path) === displayName(table.path) ? table : session.require(TABLE, path);
  const key = parent.keys.find(({ kind, columns }) =>
    references.columns.length === 0
      ? kind === "PRIMARY KEY"
      : kind !== "FOREIGN KEY" && columns.join() === references.columns.join(),
  );
  if (key?.columns.length !== columns.length) {
    throw compilationError(
      `The table '${displayName(path)}' has no primary or unique key that matches this foreign key.`,
    );
  }
  return { table: path, columns: key.columns };
}
