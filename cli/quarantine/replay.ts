// A loader quarantines a row only if its hash is not there yet. So the rows to replay are set aside under marked
// hashes: those that come back are still bad, and the others have loaded. A replay that dies loses no row.
import { randomUUID } from "node:crypto";
import { appliedColumn } from "../../compiler/layout";
import { inVault } from "../../compiler/names";
import { stagedFromQuarantine } from "../../compiler/replay";
import { and, id, objectId, sql, type Sql, text } from "../../compiler/sql";
import type { LoadedTable, Source, Vault } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import type { Context } from "../context";
import type { OpenVault } from "../runs/attend";
import { requireDeployedStaging, runOver } from "../runs/input";
import type { Filter, Quarantine } from "./rows";

export interface Replayed {
  readonly target: string;
  readonly source: string;
  /** Rows that have left the quarantine. */
  readonly released: number;
  /** Rows that the target gained. A row that changes nothing is released without being stored. */
  readonly inserted: number;
  readonly error: string | null;
}

export interface Batch {
  readonly target: LoadedTable;
  readonly source: Source;
}

const PLAIN_HASH = sql`SPLIT_PART(ROW_HASH, ':', -1)`;

export async function replay(
  context: Context,
  open: OpenVault,
  quarantine: Quarantine,
  { target, source }: Batch,
  filter: Filter,
): Promise<Replayed> {
  const plan = await context.plan();
  const { connection } = open;
  await requireDeployedStaging(connection, plan, source);
  const { table } = quarantine;
  const ofBatch = sql`TARGET = ${text(target.table)} AND SOURCE = ${text(source.name)}`;
  const mark = text(`${randomUUID()}:`);
  const marked = sql`${ofBatch} AND STARTSWITH(ROW_HASH, ${mark})`;
  const dropCopies = sql`
    DELETE FROM ${table} WHERE ${ofBatch} AND ROW_HASH || REASON IN (
      SELECT ${PLAIN_HASH} || REASON FROM ${table} WHERE ${ofBatch} AND CONTAINS(ROW_HASH, ':'))`;
  const unmark = (where: Sql): Sql => sql`UPDATE ${table} SET ROW_HASH = ${PLAIN_HASH} WHERE ${where}`;

  const chosen = and([ofBatch, quarantine.selected, !filter.reason && isUnsettled(plan.vault, table, target)]);
  const [, setAside = 0] = await together(connection, [
    dropCopies,
    sql`UPDATE ${table} SET ROW_HASH = ${mark} || ${PLAIN_HASH} WHERE ${chosen}`,
  ]);
  const outcome = { target: target.table, source: source.name, released: 0, inserted: 0, error: null };
  if (setAside === 0) return outcome;

  try {
    const tables = JSON.stringify([...inferredParents(target, source), target.table]);
    const staged = stagedFromQuarantine(plan.vault, source, String(marked));
    const { tasks } = await runOver(context, open, staged, { source: source.name, tables, partial: "true" });
    const loads = tasks.filter((task) => task.table === target.table && task.status === "succeeded");
    const error = tasks.find((task) => task.error !== null)?.error;
    if (loads.length === 0) return { ...outcome, error: error ?? `No running task loads ${target.table}.` };
    const [released = 0] = await together(connection, [
      sql`
        DELETE FROM ${table} WHERE ${marked} AND ${PLAIN_HASH} || REASON NOT IN (
          SELECT ROW_HASH || REASON FROM ${table} WHERE ${ofBatch} AND ROW_HASH || REASON IS NOT NULL)`,
    ]);
    return {
      ...outcome,
      released,
      inserted: loads.reduce((sum, task) => sum + task.inserted, 0),
      error: error ?? null,
    };
  } finally {
    await together(connection, [dropCopies, unmark(marked)]);
  }
}

/**
 * Leaves out a conflict if a later load has stored something for its instant. That load may have settled it, and the
 * losing row would then count as a correction.
 */
function isUnsettled({ settings }: Vault, quarantine: Sql, target: LoadedTable): Sql {
  return sql`
    NOT (REASON = 'CONFLICT' AND ROW_HASH IN (
      SELECT q.ROW_HASH FROM ${quarantine} q
      JOIN ${objectId(inVault(settings, target.table))} t
        ON t.${id(appliedColumn(target))} = q.APPLIED_TIMESTAMP AND t.${id(target.audit.loaded)} > q.LOAD_TIMESTAMP
      WHERE q.TARGET = ${text(target.table)} AND q.REASON = 'CONFLICT'))`;
}

/** Under `orphans: infer` the rows bring their own parents. */
function inferredParents(table: LoadedTable, source: Source): string[] {
  if (table.type === "satellite" && table.orphans === "infer") {
    return [...inferredParents(table.parent.table, source), table.parent.table.table];
  }
  const infers = table.type === "link" && table.feeds.some((f) => f.source === source && f.orphans === "infer");
  return infers ? table.roles.map(({ hub }) => hub.table) : [];
}

/** Runs the statements as one transaction, and gives the number of rows that each changed. */
async function together(connection: Connection, statements: readonly Sql[]): Promise<number[]> {
  await connection.execute("BEGIN TRANSACTION");
  try {
    const changed: number[] = [];
    for (const statement of statements)
      changed.push(Number((await connection.execute(String(statement))).rows[0]?.[0]));
    await connection.execute("COMMIT");
    return changed;
  } catch (error) {
    await connection.execute("ROLLBACK");
    throw error;
  }
}
