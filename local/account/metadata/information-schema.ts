import type { Result, ResultColumn } from "../../../syntax/connection";
import type { DataType } from "../../../syntax/data-types";
import { nameOf, type CatalogObject } from "../catalog";
import {
  DYNAMIC_TABLE,
  FUNCTION,
  isKind,
  PROCEDURE,
  SCHEMA,
  TABLE,
  VIEW,
  type Container,
  type Key,
  type SqlFunction,
  type StoredProcedure,
  type Table,
  type View,
} from "../objects";
import { columnsOf, numberColumn, tabulate, timeColumn, type Layout } from "../results";
import type { LocalSession } from "../session";
import { inNameOrder } from "../show";
import { columnItems, tablesAndViews, type ColumnItem, type WithColumns } from "./describe";
import { countRows } from "./row-counts";

export interface MetadataView {
  readonly columns: readonly ResultColumn[];
  /** `mentions` tells whether the statement can need a column, so that a costly one is filled only then. */
  rows(session: LocalSession, database: string, mentions: (column: string) => boolean): Promise<Result["rows"]>;
}

function view<A extends unknown[]>(
  layout: Layout<A>,
  items: (...args: Parameters<MetadataView["rows"]>) => A[] | Promise<A[]>,
): MetadataView {
  return { columns: columnsOf(layout), rows: async (...args) => tabulate(layout, await items(...args)).rows };
}

const yesNo = (value: boolean): string => (value ? "YES" : "NO");

function named(prefix: string): Layout<[CatalogObject]> {
  return {
    [`${prefix}_CATALOG`]: ({ path }) => path[0],
    [`${prefix}_SCHEMA`]: ({ path }) => path[1],
    [`${prefix}_NAME`]: nameOf,
  };
}

const CREATED: Layout<[CatalogObject]> = {
  CREATED: timeColumn(({ createdOn }) => createdOn),
  COMMENT: ({ comment }) => comment,
};

function tableType(object: CatalogObject): string {
  if (object.kind === VIEW.name) return "VIEW";
  return isKind(TABLE, object) && object.durability === "TEMPORARY" ? "TEMPORARY TABLE" : "BASE TABLE";
}

const tables = view<[object: WithColumns, rowCount: number | undefined]>(
  {
    ...named("TABLE"),
    TABLE_OWNER: ({ owner }) => owner,
    TABLE_TYPE: tableType,
    IS_TRANSIENT: (object) => (isKind(TABLE, object) ? yesNo(object.durability !== "PERMANENT") : null),
    CLUSTERING_KEY: (object) => (isKind(TABLE, object) ? object.clusterBy : null),
    ROW_COUNT: numberColumn((_object, rowCount) => rowCount),
    // Neither is kept. They are there for the tools that select them.
    BYTES: numberColumn(() => undefined),
    LAST_ALTERED: timeColumn(() => null),
    IS_DYNAMIC: ({ kind }) => yesNo(kind === DYNAMIC_TABLE.name),
    ...CREATED,
  },
  async (session, database, mentions) => {
    const counts = await countRows(session, mentions("ROW_COUNT") ? session.names.list(TABLE, [database]) : []);
    return tablesAndViews(session, [database]).map((object) => [object, counts.get(object.id)]);
  },
);

const ofType = (read: (type: DataType) => number | false): Layout<ColumnItem>[string] =>
  numberColumn((_object, { type }) => (read(type) === false ? null : read(type)));

const columns = view<ColumnItem>(
  {
    ...named("TABLE"),
    COLUMN_NAME: (_object, column) => column.name,
    ORDINAL_POSITION: numberColumn((_object, _column, position) => position + 1),
    COLUMN_DEFAULT: (_object, column) => column.default,
    IS_NULLABLE: (_object, column) => yesNo(column.nullable),
    DATA_TYPE: (_object, { type }) => (type.kind === "VARCHAR" ? "TEXT" : type.kind),
    CHARACTER_MAXIMUM_LENGTH: ofType((type) => "length" in type && type.length),
    NUMERIC_PRECISION: ofType((type) => type.kind === "NUMBER" && type.precision),
    NUMERIC_PRECISION_RADIX: ofType((type) => type.kind === "NUMBER" && 10),
    NUMERIC_SCALE: ofType((type) => type.kind === "NUMBER" && type.scale),
    DATETIME_PRECISION: ofType((type) => type.kind !== "NUMBER" && "precision" in type && type.precision),
    COLLATION_NAME: () => null,
    IS_IDENTITY: () => "NO",
    COMMENT: (_object, column) => column.comment,
  },
  (session, database) => columnItems(tablesAndViews(session, [database])),
);

const schemata = view<[Container]>(
  {
    CATALOG_NAME: ({ path }) => path[0],
    SCHEMA_NAME: nameOf,
    SCHEMA_OWNER: ({ owner }) => owner,
    IS_TRANSIENT: ({ transient }) => yesNo(transient),
    ...CREATED,
  },
  (session, database) => inNameOrder(session.names.list(SCHEMA, [database])).map((schema) => [schema]),
);

const views = view<[View]>(
  {
    ...named("TABLE"),
    TABLE_OWNER: ({ owner }) => owner,
    VIEW_DEFINITION: ({ text }) => text,
    IS_SECURE: ({ secure }) => yesNo(secure),
    ...CREATED,
  },
  (session, database) => inNameOrder(session.names.list(VIEW, [database])).map((each) => [each]),
);

const functions = view<[SqlFunction]>(
  {
    ...named("FUNCTION"),
    FUNCTION_OWNER: ({ owner }) => owner,
    FUNCTION_LANGUAGE: () => "SQL",
    FUNCTION_DEFINITION: ({ body }) => body,
    ...CREATED,
  },
  (session, database) => inNameOrder(session.names.list(FUNCTION, [database])).map((each) => [each]),
);

const procedures = view<[StoredProcedure]>(
  {
    ...named("PROCEDURE"),
    PROCEDURE_OWNER: ({ owner }) => owner,
    ARGUMENT_SIGNATURE: ({ parameters }) =>
      `(${parameters.map(({ name, type }) => `${name} ${type.kind}`).join(", ")})`,
    PROCEDURE_LANGUAGE: () => "SQL",
    PROCEDURE_DEFINITION: ({ body }) => body,
    ...CREATED,
  },
  (session, database) => inNameOrder(session.names.list(PROCEDURE, [database])).map((each) => [each]),
);

const constraints = view<[Table, Key]>(
  {
    ...named("CONSTRAINT"),
    CONSTRAINT_NAME: (_table, key) => key.name,
    ...named("TABLE"),
    CONSTRAINT_TYPE: (_table, key) => key.kind,
    ENFORCED: () => "NO",
    RELY: (_table, key) => yesNo(key.rely),
  },
  (session, database) =>
    inNameOrder(session.names.list(TABLE, [database])).flatMap((table) =>
      table.keys.map((key): [Table, Key] => [table, key]),
    ),
);

export const INFORMATION_SCHEMA: ReadonlyMap<string, MetadataView> = new Map([
  ["SCHEMATA", schemata],
  ["TABLES", tables],
  ["COLUMNS", columns],
  ["VIEWS", views],
  ["FUNCTIONS", functions],
  ["PROCEDURES", procedures],
  ["TABLE_CONSTRAINTS", constraints],
]);
