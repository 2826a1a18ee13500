import type { ObjectName, Query } from "../../../syntax/ast";
import type { Cursor } from "../../../syntax/cursor";
import { readExpression, readObjectName, readQuery } from "../../../syntax/parse";
import { translateInsert } from "../../query";
import { containersOf } from "../access";
import type { CatalogObject } from "../catalog";
import { compilationError } from "../errors";
import type { Binds } from "../extension";
import { TABLE, type Table } from "../objects";
import type { LocalSession } from "../session";
import { flag, readSettings, RETENTION, type SettingRules } from "../settings";
import { createStorage, startTracking } from "../storage";
import { Translation } from "../translation";
import { write } from "../writes";
import { cloneTable, readCloned } from "./clone";
import {
  atKey,
  readColumn,
  readKey,
  withColumns,
  withKeys,
  type ColumnDefinition,
  type KeyDefinition,
} from "./columns";
import { pathOf, readCreateHead, textOf, type Creation, type Handler } from "./grammar";
import { COMMENT, create, stage, type Definition } from "./lifecycle";

export const TABLE_SETTINGS: SettingRules = { ...RETENTION, CHANGE_TRACKING: flag(false) };

interface CreateTable extends Creation {
  readonly columns: ColumnDefinition[];
  readonly keys: KeyDefinition[];
  settings: Record<string, string>;
  copyGrants: boolean;
  clusterBy: string | null;
  like?: ObjectName;
  cloned?: ObjectName;
  query?: Query;
}

export function readClusterBy(cursor: Cursor): string {
  cursor.accept("LINEAR");
  return `LINEAR(${cursor.parenthesized(() => textOf(cursor, readExpression)).join(", ")})`;
}

function readCreateTable(cursor: Cursor): CreateTable {
  const head = readCreateHead(cursor, TABLE, "TEMPORARY", "TRANSIENT");
  const table: CreateTable = { ...head, columns: [], keys: [], settings: {}, copyGrants: false, clusterBy: null };
  const cloned = readCloned(cursor);
  if (cloned) return { ...table, cloned, copyGrants: cursor.accept("COPY", "GRANTS") };
  const readElement = (): unknown =>
    atKey(cursor) ? table.keys.push(readKey(cursor)) : table.columns.push(readColumn(cursor));
  for (let start = -1; start < cursor.index;) {
    start = cursor.index;
    const bare = table.columns.length === 0 && !table.like;
    if (bare && cursor.at("(")) cursor.parenthesized(readElement);
    else if (bare && cursor.accept("LIKE")) table.like = readObjectName(cursor);
    else if (cursor.accept("CLUSTER", "BY")) table.clusterBy = readClusterBy(cursor);
    else if (cursor.accept("COPY", "GRANTS")) table.copyGrants = true;
    else Object.assign(table.settings, readSettings(cursor, { ...COMMENT, ...TABLE_SETTINGS }));
  }
  if (!table.like && cursor.accept("AS")) table.query = readQuery(cursor);
  else if (!table.like && table.columns.length === 0) throw cursor.unexpected("a list of columns, LIKE or AS");
  return table;
}

export function checkRetention(table: Table): Table {
  const days = Number(table.settings.DATA_RETENTION_TIME_IN_DAYS ?? 0);
  if (table.durability === "PERMANENT" || days <= 1) return table;
  throw compilationError(`invalid value [${days}] for parameter 'DATA_RETENTION_TIME_IN_DAYS'`, "001008", "22023");
}

function emptyTable(session: LocalSession, base: CatalogObject, statement: CreateTable): Table {
  const { modifier, clusterBy } = statement;
  const settings = Object.fromEntries(Object.entries(statement.settings).filter(([name]) => name in RETENTION));
  const transient =
    modifier === "TRANSIENT" || containersOf(session.account.catalog, base.path).some((each) => each.transient);
  const durability = modifier === "TEMPORARY" ? modifier : transient ? "TRANSIENT" : "PERMANENT";
  const trackedSince = statement.settings.CHANGE_TRACKING === "true" ? base.id : null;
  return checkRetention({ ...base, settings, durability, clusterBy, trackedSince, columns: [], keys: [] });
}

async function build(session: LocalSession, binds: Binds, statement: CreateTable, empty: Table): Promise<Definition> {
  const translation = new Translation(session, binds);
  const source = statement.query && translation.query(statement.query);
  const declared = statement.columns;
  if (source && declared.length > 0 && declared.length !== source.columns.length) {
    throw compilationError("Invalid column definition list", "002026", "42601");
  }
  const definitions = source?.columns.map(({ name, type }, index): ColumnDefinition => {
    return {
      name,
      nullable: true,
      comment: null,
      default: null,
      keys: [],
      ...declared[index],
      type: declared[index]?.type ?? type,
    };
  });
  const model = statement.like && session.require(TABLE, pathOf(statement.like, session, binds));
  const table = model
    ? { ...empty, columns: model.columns, keys: model.keys, clusterBy: empty.clusterBy ?? model.clusterBy }
    : withKeys(withColumns(empty, definitions ?? declared, session), statement.keys, session);
  const sql = [createStorage(table), ...(table.trackedSince === null ? [] : startTracking(table))];
  if (!source) return { put: [table], sql };
  for (const each of sql) await session.channel.write(each);
  const { environment } = translation;
  await write(
    translation,
    translateInsert(environment.writable(table), { sql: `(${source.sql})`, columns: source.columns }, environment),
  );
  return { put: [table] };
}

/** COPY GRANTS takes the original's, unless the copy replaces a table. */
function copyOf(session: LocalSession, original: Table, empty: Table, takesGrants: boolean): Definition {
  session.requirePrivilege("SELECT", original);
  if (original.durability !== "PERMANENT" && empty.durability === "PERMANENT")
    throw compilationError(
      `A ${original.durability.toLowerCase()} table cannot be cloned to a permanent one.`,
      "002120",
    );
  const { kind, id, path, owner, createdOn, durability } = empty;
  const grants = takesGrants ? original.grants : empty.grants;
  return cloneTable(original, { kind, id, path, owner, createdOn, durability, grants, comment: original.comment });
}

export const createTable: Handler = {
  starts: ["CREATE TABLE"],
  ddl: true,
  parse(cursor) {
    const statement = readCreateTable(cursor);
    return (session, binds) =>
      create(session, binds, TABLE, { ...statement, comment: statement.settings.COMMENT }, (base, remove) =>
        session.atomically(async () => {
          const empty = emptyTable(session, base, statement);
          const original = statement.cloned && session.require(TABLE, pathOf(statement.cloned, session, binds));
          const made = original
            ? copyOf(session, original, empty, statement.copyGrants && remove.length === 0)
            : await build(session, binds, statement, empty);
          stage(session, { ...made, remove });
        }),
      );
  },
};
