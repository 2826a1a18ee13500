/**
 * How a table's rows lie in DuckDB. While changes are tracked, each row is stamped with the transaction that wrote it,
 * and a row that is updated or deleted is copied to a table of past versions. So any snapshot since can be read.
 */
import { storageType } from "../values";
import { missesSql, seesSql, type Snapshot } from "./ledger";
import type { Table, TableColumn } from "./objects";

export const ROW_IDS = "CREATE SEQUENCE account.row_ids";
const STAMPS = "tx BIGINT, row_id BIGINT, updated BOOLEAN";

function qualified(table: Table, prefix: string): string {
  return `${table.durability === "TEMPORARY" ? "temp" : "account"}.${prefix}${table.id}`;
}

export const rowsOf = (table: Table): string => qualified(table, "t");
const pastOf = (table: Table): string => qualified(table, "past");

/** Every DuckDB table that has this table's columns. */
export function physicalTables(table: Table): string[] {
  return table.trackedSince === null ? [rowsOf(table)] : [rowsOf(table), pastOf(table)];
}

function create(table: Table, name: string): string {
  return `CREATE ${table.durability === "TEMPORARY" ? "TEMP " : ""}TABLE ${name}`;
}

export function createStorage(table: Table): string {
  const define = ({ physical, type, nullable }: TableColumn): string =>
    `${physical} ${storageType(type)}${nullable ? "" : " NOT NULL"}`;
  return `${create(table, rowsOf(table))} (${STAMPS}, ${table.columns.map(define).join(", ")})`;
}

export function dropStorage(table: Table): string[] {
  return physicalTables(table).map((name) => `DROP TABLE ${name}`);
}

export function startTracking(table: Table): string[] {
  return [
    `${create(table, pastOf(table))} AS SELECT *, 0::BIGINT AS ended FROM ${rowsOf(table)} LIMIT 0`,
    `UPDATE ${rowsOf(table)} SET tx = 0, row_id = nextval('account.row_ids')`,
  ];
}

export function stopTracking(table: Table): string[] {
  return [`DROP TABLE ${pastOf(table)}`];
}

/** The hidden columns that an insert must fill. */
export function stamps(table: Table, transaction: number): { physical: string; sql: string }[] {
  if (table.trackedSince === null) return [];
  return [
    { physical: "tx", sql: String(transaction) },
    { physical: "row_id", sql: "nextval('account.row_ids')" },
  ];
}

/** What to run around a statement that may update or delete rows of a tracked table. */
export function keepPastVersions(
  table: Table,
  transaction: number,
  updates: boolean,
): { before: string[]; after: string[] } {
  const [rows, past, copy] = [rowsOf(table), pastOf(table), `temp.before${table.id}`];
  const gone = updates ? `FROM ${copy} EXCEPT FROM ${rows}` : `FROM ${copy} ANTI JOIN ${rows} USING (row_id)`;
  return {
    before: [`CREATE TEMP TABLE ${copy} AS SELECT * FROM ${rows}`],
    after: [
      `INSERT INTO ${past} BY NAME SELECT *, ${transaction} AS ended FROM (${gone})`,
      `UPDATE ${rows} SET tx = ${transaction}, updated = true WHERE row_id IN (SELECT row_id FROM ${past} WHERE ended = ${transaction})`,
      `DROP TABLE ${copy}`,
    ],
  };
}

function versionColumns(table: Table): string {
  return `row_id, ${table.columns.map(({ physical }) => physical).join(", ")}`;
}

function versions(table: Table, current: string, past: string): string {
  const columns = versionColumns(table);
  return `(SELECT ${columns} FROM ${rowsOf(table)} WHERE ${current} UNION ALL SELECT ${columns} FROM ${pastOf(table)} WHERE ${past})`;
}

/** The rows as they were, with `row_id`. */
export function rowsAt(table: Table, snapshot: Snapshot): string {
  const written = seesSql(snapshot, "tx");
  return versions(table, written, `${written} AND NOT ${seesSql(snapshot, "ended")}`);
}

/** The rows as they were inserted, whatever became of them, with `row_id`. */
export function rowsAppended(table: Table, from: Snapshot, to: Snapshot): string {
  const appended = `updated IS NULL AND ${seesSql(to, "tx")} AND ${missesSql(from, "tx")}`;
  return versions(table, appended, appended);
}

export type Change = "INSERT" | "DELETE";

/**
 * One side of the net change between two snapshots, with `row_id`. It reads only the versions that began or ended in
 * between. `isUpdate` keeps the rows that are, or are not, on the other side too.
 */
export function rowsChanged(table: Table, from: Snapshot, to: Snapshot, side: Change, isUpdate?: boolean): string {
  const between = (column: string): string => `${seesSql(to, column)} AND ${missesSql(from, column)}`;
  const begun = (how: string): string =>
    versions(table, `${how} AND ${between("tx")}`, `${how} AND ${between("tx")} AND ${missesSql(to, "ended")}`);
  const updated = begun("updated");
  const ended = `(SELECT ${versionColumns(table)} FROM ${pastOf(table)} WHERE ${seesSql(from, "tx")} AND ${between("ended")})`;
  const [own, other] = side === "INSERT" ? [updated, ended] : [ended, updated];
  const filter =
    isUpdate === undefined ? "" : ` WHERE ${isUpdate ? "" : "NOT "}row_id IN (SELECT row_id FROM ${other})`;
  // A row that was updated back to what it was has not changed.
  const changed = `(FROM (FROM ${own} EXCEPT FROM ${other})${filter})`;
  return side === "INSERT" && !isUpdate ? `(FROM ${begun("updated IS NULL")} UNION ALL FROM ${changed})` : changed;
}
