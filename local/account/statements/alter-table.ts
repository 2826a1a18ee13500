import { SqlError } from "../../../syntax/connection";
import type { Cursor } from "../../../syntax/cursor";
import { formatDataType, type DataType } from "../../../syntax/data-types";
import { readObjectName } from "../../../syntax/parse";
import { readPolicyChange, readRowPolicyAction, type Attaching } from "../../policies/attaching";
import { storageType } from "../../values";
import { nameOf } from "../catalog";
import { compilationError } from "../errors";
import { TABLE, type Key, type Table, type TableColumn } from "../objects";
import type { LocalSession } from "../session";
import { physicalTables, rowsOf, startTracking, stopTracking } from "../storage";
import { atKey, columnNamed, defaultSql, readColumn, readKey, readKeyKind, withColumns, withKeys } from "./columns";
import { checkRetention, readClusterBy, TABLE_SETTINGS } from "./create-table";
import { pathOf, readNames, requireDistinct } from "./grammar";
import { alterStatement, configured, type Alteration, type Definition } from "./lifecycle";

/** One of the changes that a statement lists. Each starts from the table that the one before it left. */
type Step = (table: Table, session: LocalSession) => Promise<Altered> | Altered;
type Altered = readonly [table: Table, ...sql: string[]];

function inTurn(steps: readonly Step[]): Alteration<Table> {
  return async (table, session) => {
    const sql: string[] = [];
    for (const step of steps) {
      const [next, ...statements] = await step(table, session);
      table = next;
      sql.push(...statements);
    }
    return { put: [table], sql };
  };
}

const attaching =
  (change: Attaching): Step =>
  (table, session) => [change(table, session)];

function everywhere(table: Table, action: string): string[] {
  return physicalTables(table).map((name) => `ALTER TABLE ${name} ${action}`);
}

function replaced(table: Table, column: TableColumn, changes: Partial<TableColumn>): Table {
  return { ...table, columns: table.columns.map((each) => (each === column ? { ...each, ...changes } : each)) };
}

async function anyRow(session: LocalSession, table: Table, condition: string): Promise<boolean> {
  return (await session.channel.run(`SELECT 1 FROM ${rowsOf(table)} WHERE ${condition} LIMIT 1`)).rows.length > 0;
}

function readAddColumn(cursor: Cursor): Step {
  cursor.accept("COLUMN");
  const ifNotExists = cursor.accept("IF", "NOT", "EXISTS");
  const definition = readColumn(cursor);
  if (ifNotExists && (definition.default !== null || definition.keys.length > 0)) {
    throw compilationError("ADD COLUMN IF NOT EXISTS cannot be used with a default or a key.");
  }
  return async (table, session) => {
    if (table.columns.some(({ name }) => name === definition.name)) {
      if (ifNotExists) return [table];
      throw compilationError(`column '${definition.name}' already exists`, "001430", "42601");
    }
    const wider = withColumns(table, [definition], session);
    const column = columnNamed(wider, definition.name);
    if (!column.nullable && column.default === null && (await anyRow(session, table, "true"))) {
      throw compilationError(
        `Non-nullable column '${column.name}' cannot be added to non-empty table '${nameOf(table)}' unless it has a non-null default value.`,
      );
    }
    const type = storageType(column.type);
    const fill = `ALTER ${column.physical} TYPE ${type} USING ${defaultSql(column, session)}`;
    return [
      wider,
      ...everywhere(table, `ADD COLUMN ${column.physical} ${type}`),
      ...(column.default === null ? [] : everywhere(table, fill)),
      ...(column.nullable ? [] : [`ALTER TABLE ${rowsOf(table)} ALTER ${column.physical} SET NOT NULL`]),
    ];
  };
}

function readDropColumns(cursor: Cursor): Step[] {
  cursor.accept("COLUMN");
  const ifExists = cursor.accept("IF", "EXISTS");
  return cursor
    .list(() => cursor.identifier())
    .map((name) => (table) => {
      if (ifExists && !table.columns.some((column) => column.name === name)) return [table];
      const column = columnNamed(table, name);
      if (table.columns.length === 1) throw compilationError("Cannot drop the only column of a table.");
      const columns = table.columns.filter((each) => each !== column);
      const keys = table.keys.filter((key) => !key.columns.includes(name));
      if (table.attachments?.some(({ args }) => args.includes(name))) {
        throw compilationError(`Column '${name}' cannot be dropped, as it is an argument of a policy.`);
      }
      const attachments = table.attachments?.filter((each) => each.column !== name);
      return [{ ...table, columns, keys, attachments }, ...everywhere(table, `DROP COLUMN ${column.physical}`)];
    });
}

function readRenameColumn(cursor: Cursor): Step {
  const from = cursor.identifier();
  cursor.expect("TO");
  const to = cursor.columnName();
  return (table) => {
    const renamed = replaced(table, columnNamed(table, from), { name: to });
    requireDistinct(renamed.columns.map(({ name }) => name));
    const follow = (name: string): string => (name === from ? to : name);
    const keys = table.keys.map((key) => ({ ...key, columns: key.columns.map(follow) }));
    const attachments = table.attachments?.map((each) => ({
      ...each,
      column: each.column && follow(each.column),
      args: each.args.map(follow),
    }));
    return [{ ...renamed, keys, attachments }];
  };
}

function whyNot(from: DataType, to: DataType): string | undefined {
  if (formatDataType(from) === formatDataType(to)) return undefined;
  if (from.kind === "VARCHAR" && to.kind === "VARCHAR") {
    return to.length < from.length ? " because reducing the byte-length of a varchar is not supported." : undefined;
  }
  if (from.kind !== "NUMBER" || to.kind !== "NUMBER") return "";
  return from.scale === to.scale ? undefined : " because changing the scale of a number is not supported.";
}

function retype(name: string, type: DataType): Step {
  return async (table, session) => {
    const column = columnNamed(table, name);
    const refuse = (reason: string): SqlError =>
      compilationError(
        `cannot change column ${name} from type ${formatDataType(column.type)} to ${formatDataType(type)}${reason}`,
        "002108",
        "22000",
      );
    const reason = whyNot(column.type, type);
    if (reason !== undefined) throw refuse(reason);
    const stored = storageType(type);
    if (stored === storageType(column.type)) return [replaced(table, column, { type })];
    if (
      await anyRow(
        session,
        table,
        `${column.physical} IS NOT NULL AND TRY_CAST(${column.physical} AS ${stored}) IS NULL`,
      )
    ) {
      throw refuse(" because some existing values cannot be represented by the new precision.");
    }
    const convert = `ALTER ${column.physical} TYPE ${stored} USING TRY_CAST(${column.physical} AS ${stored})`;
    return [replaced(table, column, { type }), ...everywhere(table, convert)];
  };
}

function setNullable(name: string, nullable: boolean): Step {
  return async (table, session) => {
    const column = columnNamed(table, name);
    if (!nullable && (await anyRow(session, table, `${column.physical} IS NULL`))) {
      throw new SqlError(
        `Column '${name}' contains null values. Not null constraint cannot be added.`,
        "100072",
        "22000",
      );
    }
    const action = `ALTER ${column.physical} ${nullable ? "DROP" : "SET"} NOT NULL`;
    return [replaced(table, column, { nullable }), `ALTER TABLE ${rowsOf(table)} ${action}`];
  };
}

function readAlterColumn(cursor: Cursor): Step {
  cursor.accept("COLUMN");
  const name = cursor.identifier();
  const set =
    (changes: Partial<TableColumn>): Step =>
    (table) => [replaced(table, columnNamed(table, name), changes)];
  const policyChange = readPolicyChange(cursor, name);
  if (policyChange) return attaching(policyChange);
  if (cursor.accept("COMMENT")) return set({ comment: cursor.string() });
  if (cursor.accept("UNSET", "COMMENT")) return set({ comment: null });
  if (cursor.accept("DROP", "DEFAULT")) return set({ default: null });
  if (cursor.accept("DROP", "NOT", "NULL")) return setNullable(name, true);
  if (cursor.accept("SET", "NOT", "NULL") || cursor.accept("NOT", "NULL")) return setNullable(name, false);
  if (!cursor.accept("SET", "DATA", "TYPE")) cursor.accept("TYPE");
  return retype(name, cursor.dataType());
}

function readDropKey(cursor: Cursor): Step {
  const name = cursor.accept("CONSTRAINT") ? cursor.identifier() : undefined;
  const kind = name === undefined ? readKeyKind(cursor) : undefined;
  const columns = kind && kind !== "PRIMARY KEY" ? readNames(cursor).join() : undefined;
  const matches = (key: Key): boolean =>
    key.name === name || (key.kind === kind && (columns ?? key.columns.join()) === key.columns.join());
  return (table) => {
    if (!table.keys.some(matches)) throw compilationError(`constraint '${name ?? kind}' does not exist`, "002003");
    return [{ ...table, keys: table.keys.filter((key) => !matches(key)) }];
  };
}

function readSteps(cursor: Cursor): Step[] | undefined {
  const policyChange = readRowPolicyAction(cursor);
  if (policyChange) return [attaching(policyChange)];
  if (cursor.accept("RENAME", "COLUMN")) return [readRenameColumn(cursor)];
  if (cursor.accept("DROP", "CLUSTERING", "KEY")) return [(table) => [{ ...table, clusterBy: null }]];
  if (cursor.accept("DROP")) return atKey(cursor) ? [readDropKey(cursor)] : readDropColumns(cursor);
  if (cursor.accept("CLUSTER", "BY")) {
    const clusterBy = readClusterBy(cursor);
    return [(table) => [{ ...table, clusterBy }]];
  }
  if (cursor.acceptAny("ALTER", "MODIFY")) {
    const read = (): Step => readAlterColumn(cursor);
    return cursor.at("(") ? cursor.parenthesized(read) : cursor.list(read);
  }
  if (!cursor.accept("ADD")) return undefined;
  if (!atKey(cursor)) return cursor.list(() => readAddColumn(cursor));
  const key = readKey(cursor);
  return [(table, session) => [withKeys(table, [key], session)]];
}

function readSwap(cursor: Cursor): Alteration<Table> {
  const name = readObjectName(cursor);
  return (table, session, binds) => {
    const other = session.require(TABLE, pathOf(name, session, binds));
    session.requirePrivilege("OWNERSHIP", other);
    if ((table.durability === "TEMPORARY") !== (other.durability === "TEMPORARY")) {
      throw compilationError("Swapping of a temporary table with a non-temporary table is not allowed.");
    }
    return {
      put: [
        { ...table, path: other.path },
        { ...other, path: table.path },
      ],
    };
  };
}

export function tracking(table: Table, on: boolean, session: LocalSession): Required<Omit<Definition, "remove">> {
  if (on === (table.trackedSince !== null)) return { put: [table], sql: [] };
  const switched: Table = { ...table, trackedSince: on ? session.account.store.nextId() : null };
  return { put: [switched], sql: on ? startTracking(table) : stopTracking(table) };
}

export const alterTable = alterStatement(TABLE, {
  settings: TABLE_SETTINGS,
  configure(table, { CHANGE_TRACKING: tracked, ...changes }, session) {
    const on = tracked === undefined ? table.trackedSince !== null : tracked === "true";
    return tracking(checkRetention(configured(table, changes)), on, session);
  },
  readAction(cursor) {
    if (cursor.accept("SWAP", "WITH")) return readSwap(cursor);
    const steps = readSteps(cursor);
    return steps && inTurn(steps);
  },
});
