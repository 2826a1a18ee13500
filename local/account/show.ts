/** What every SHOW has in common: LIKE, IN, STARTS WITH and LIMIT. */
import type { Cursor } from "../../syntax/cursor";
import { readObjectName } from "../../syntax/parse";
import { keyOf, nameOf, type CatalogObject, type ObjectKind, type Path } from "./catalog";
import { compilationError } from "./errors";
import type { Binds } from "./extension";
import { countRows } from "./metadata/row-counts";
import { DATABASE, isKind, SCHEMA, TABLE, type Table } from "./objects";
import { tabulate, timeColumn, type Layout } from "./results";
import type { LocalSession } from "./session";
import { pathOf, type Handler } from "./statements/grammar";

export type ObjectLayout<T> = Layout<[object: T, session: LocalSession, rowCount?: number]>;

/** The first columns of most listings of a schema's objects. */
export const IDENTITY: ObjectLayout<CatalogObject> = {
  created_on: timeColumn(({ createdOn }) => createdOn),
  name: nameOf,
  database_name: ({ path }) => path[0],
  schema_name: ({ path }) => path[1],
};

/** Reads an optional `LIKE 'pattern'`, which ignores case. */
export function readLike(cursor: Cursor): (name: string) => boolean {
  if (!cursor.accept("LIKE")) return () => true;
  const source = cursor.string().replace(/\\.|[^]/gsu, (part) => {
    if (part === "%" || part === "_") return part === "%" ? ".*" : ".";
    return part.replace(/^\\(?=.)/s, "").replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");
  });
  const pattern = new RegExp(`^${source}$`, "isu");
  return (name) => pattern.test(name);
}

export type Scope = (session: LocalSession, binds: Binds) => Path;

/** Reads an optional `IN …`. Left out, it is the current schema, else the current database, else the account. */
function readScope(cursor: Cursor, depth: number, missing?: () => Error): Scope {
  const current = (session: LocalSession, length: number): Path =>
    [session.database, session.schema].slice(0, length).filter((part) => part !== undefined);
  if (!cursor.accept("IN")) return (session) => current(session, depth - 1);
  if (cursor.accept("ACCOUNT")) return () => [];
  const written = cursor.acceptAny("DATABASE", "SCHEMA");
  const kind = written === "DATABASE" || (!written && depth === 2) ? DATABASE : SCHEMA;
  const name =
    cursor.atIdentifier() && !cursor.at("STARTS") && !cursor.at("LIMIT") ? readObjectName(cursor) : undefined;
  return (session, binds) => {
    const path = name ? pathOf(name, session, binds) : current(session, kind.depth);
    if (missing && !session.find(kind, path)) throw missing();
    return session.require(kind, path).path;
  };
}

/** Like `readScope`, but it may also name one table or view. */
export function readTablesScope(cursor: Cursor): Scope {
  if (!cursor.at("IN") || ["ACCOUNT", "DATABASE", "SCHEMA"].includes(cursor.keyword(1))) return readScope(cursor, 3);
  cursor.expect("IN");
  cursor.acceptAny("TABLE", "VIEW");
  const name = readObjectName(cursor);
  return (session, binds) => session.names.relation(pathOf(name, session, binds)).path;
}

export function inNameOrder<T extends CatalogObject>(objects: readonly T[]): T[] {
  const keyed = objects.map((object) => ({ object, key: keyOf(object.path) }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ object }) => object);
}

export interface Listing<T extends CatalogObject> {
  readonly starts: readonly string[];
  readonly kind: ObjectKind<T>;
  /** Other kinds that are listed with it. */
  readonly also?: readonly ObjectKind<T>[];
  readonly columns: ObjectLayout<T>;
  /** Its own error for a database or schema that is not there. */
  readonly missingScope?: () => Error;
  /** Reads an option after the scope, and gives the filter that it stands for. */
  readFilter?(cursor: Cursor): ((object: T) => boolean) | undefined;
}

/** Snowflake stops here, and takes no higher LIMIT. */
const MOST_ROWS = 10_000;

const TERSE_COLUMNS = ["created_on", "name", "kind", "database_name", "schema_name"];

export function showStatement<T extends CatalogObject>({
  starts,
  kind,
  also = [],
  columns,
  missingScope,
  readFilter,
}: Listing<T>): Handler {
  return {
    starts,
    parse(cursor) {
      cursor.expect("SHOW");
      const terse = cursor.accept("TERSE");
      starts.some((start) => cursor.accept(...start.split(" ").slice(1)));
      const like = readLike(cursor);
      const scope = readScope(cursor, kind.depth, missingScope);
      const prefix = cursor.accept("STARTS", "WITH") ? cursor.string() : "";
      const filter = readFilter?.(cursor) ?? (() => true);
      const limit = cursor.accept("LIMIT") ? cursor.integer() : undefined;
      if (limit !== undefined && limit > MOST_ROWS) {
        throw compilationError(`page size "${limit}" must be less than or equal to ${MOST_ROWS} in limit clause`);
      }
      const after = limit !== undefined && cursor.accept("FROM") ? cursor.string() : "";
      const layout = terse
        ? Object.fromEntries(TERSE_COLUMNS.map((name) => [name, columns[name] ?? (() => null)]))
        : columns;
      const wanted = (name: string): boolean => name.startsWith(prefix) && name > after && like(name);
      return async (session, binds) => {
        const container = scope(session, binds);
        const all = [kind, ...also].flatMap((each) => session.names.list(each, container));
        const objects = inNameOrder(all.filter((object) => wanted(nameOf(object)) && filter(object))).slice(
          0,
          limit ?? MOST_ROWS,
        );
        const tables = "rows" in layout ? objects.filter((object): object is T & Table => isKind(TABLE, object)) : [];
        const counts = await countRows(session, tables);
        return tabulate(
          layout,
          objects.map((object): [T, LocalSession, number?] => [object, session, counts.get(object.id)]),
        );
      };
    },
  };
}
