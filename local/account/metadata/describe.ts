import { formatDataType, type DataType } from "../../../syntax/data-types";
import { readObjectName } from "../../../syntax/parse";
import { MASKING_POLICY, type Bearer } from "../../policies/objects";
import { nameOf, type CatalogObject } from "../catalog";
import { displayName, doesNotExist } from "../errors";
import { DYNAMIC_TABLE, isKind, STREAM, TABLE, VIEW, type Column, type Key, type TableColumn } from "../objects";
import { tabulate, type Layout } from "../results";
import type { LocalSession } from "../session";
import { inNameOrder, readLike, readTablesScope } from "../show";
import { acceptKind, pathOf, type Handler } from "../statements/grammar";
import { STREAM_COLUMNS } from "./show-objects";

export type WithColumns = CatalogObject &
  Pick<Bearer, "attachments"> & { readonly columns: readonly (Column & Partial<TableColumn>)[] };
export type ColumnItem = [object: WithColumns, column: WithColumns["columns"][number], position: number];

export function columnItems(objects: readonly WithColumns[]): ColumnItem[] {
  return objects.flatMap((object) => object.columns.map((column, position): ColumnItem => [object, column, position]));
}

export function tablesAndViews(session: LocalSession, container: readonly string[]): WithColumns[] {
  return inNameOrder([TABLE, VIEW, DYNAMIC_TABLE].flatMap((kind) => session.names.list<WithColumns>(kind, container)));
}

function withColumns(object: CatalogObject): WithColumns {
  if (!("columns" in object)) throw doesNotExist(TABLE.name, object.path);
  return object as WithColumns;
}

const inKey =
  (kind: Key["kind"]) =>
  (object: CatalogObject, { name }: Column): string =>
    isKind(TABLE, object) && object.keys.some((key) => key.kind === kind && key.columns.includes(name)) ? "Y" : "N";

const DESCRIPTION: Layout<ColumnItem> = {
  name: (_object, column) => column.name,
  type: (_object, column) => formatDataType(column.type),
  kind: () => "COLUMN",
  "null?": (_object, column) => (column.nullable ? "Y" : "N"),
  default: (_object, column) => column.default,
  "primary key": inKey("PRIMARY KEY"),
  "unique key": inKey("UNIQUE"),
  check: () => null,
  expression: () => null,
  comment: (_object, column) => column.comment,
  "policy name": ({ attachments = [] }, { name }) => {
    const mask = attachments.find(({ kind, column }) => kind === MASKING_POLICY.name && column === name);
    return mask && displayName(mask.path);
  },
  "privacy domain": () => null,
};

const describe: Handler = {
  starts: ["DESCRIBE TABLE", "DESCRIBE VIEW", "DESCRIBE DYNAMIC TABLE", "DESCRIBE STREAM"],
  parse(cursor) {
    cursor.next();
    const kind = acceptKind(cursor, [TABLE, VIEW, DYNAMIC_TABLE, STREAM]);
    const name = readObjectName(cursor);
    return async (session, binds) => {
      const path = pathOf(name, session, binds);
      if (kind === STREAM) return tabulate(STREAM_COLUMNS, [[session.require(STREAM, path), session]]);
      return tabulate(DESCRIPTION, columnItems([withColumns(session.names.relation(path))]));
    };
  },
};

function typeAsJson(type: DataType, nullable: boolean): object {
  if (type.kind === "NUMBER") return { type: "FIXED", precision: type.precision, scale: type.scale, nullable };
  if ("length" in type)
    return { type: type.kind === "VARCHAR" ? "TEXT" : type.kind, length: type.length, nullable, fixed: false };
  if ("precision" in type) return { type: type.kind, precision: 0, scale: type.precision, nullable };
  return { type: type.kind === "FLOAT" ? "REAL" : type.kind, nullable };
}

const COLUMNS: Layout<ColumnItem> = {
  table_name: nameOf,
  schema_name: ({ path }) => path[1],
  column_name: (_object, column) => column.name,
  data_type: (_object, { type, nullable }) => JSON.stringify(typeAsJson(type, nullable)),
  "null?": (_object, column) => (column.nullable ? "true" : "NOT_NULL"),
  default: (_object, column) => column.default ?? "",
  kind: () => "COLUMN",
  expression: () => "",
  comment: (_object, column) => column.comment ?? "",
  database_name: ({ path }) => path[0],
  autoincrement: () => "",
};

const showColumns: Handler = {
  starts: ["SHOW COLUMNS"],
  parse(cursor) {
    cursor.expect("SHOW", "COLUMNS");
    const like = readLike(cursor);
    const scope = readTablesScope(cursor);
    return async (session, binds) => {
      const objects = tablesAndViews(session, scope(session, binds));
      return tabulate(
        COLUMNS,
        columnItems(objects).filter(([, { name }]) => like(name)),
      );
    };
  },
};

export const DESCRIBE_STATEMENTS: readonly Handler[] = [describe, showColumns];
