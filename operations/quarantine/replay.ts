// A replay's loader quarantines afresh what is still bad. The old entries go only after it has succeeded, so a replay
// that dies loses no row.
import { Context } from "../../compiler/context";
import { appliedColumn } from "../../compiler/layout";
import type { Plan } from "../../compiler/plan";
import { stagedFromQuarantine } from "../../compiler/replay";
import { and, id, objectId, sql, type Sql, text } from "../../compiler/sql";
import type { LoadedTable, Source, Vault } from "../../compiler/vault";
import type { RunControl } from "../runs/follow";
import { catchUp, requireDeployedStaging, runOver, scratchTable } from "../runs/input";
import { openForRuns, type OpenVault } from "../runs/open";
import type { TargetConnection } from "../session";
import { loadedTables } from "../vault-parts";
import { type Quarantine, type Tally, totalRows } from "./rows";

interface Replayed {
  readonly target: string;
  readonly source: string;
  /** Rows that have left the quarantine. */
  readonly released: number;
  /** Rows that the target gained. A row that changes nothing is released without being stored. */
  readonly inserted: number;
  readonly error: string | null;
}

interface Batch {
  readonly target: LoadedTable;
  readonly source: Source;
}

const ENTRY = sql`RUN_ID || ROW_HASH`;

/** Loads the selected rows that can load by now, parents first. Gives what each batch did, and what is left. */
export async function replayQuarantine(
  connection: TargetConnection,
  plan: Plan,
  quarantine: Quarantine,
  control: RunControl,
): Promise<{ tables: (Replayed & { remaining: number })[]; before: Tally[]; after: Tally[] }> {
  const open = await openForRuns(connection, plan);
  const before = await quarantine.tally(connection);
  const replays: Replayed[] = [];
  for (const target of loadedTables(plan.vault)) {
    const feeding = new Set(before.filter((tally) => tally.target === target.table).map(({ source }) => source));
    for (const source of plan.vault.sources.filter(({ name }) => feeding.has(name))) {
      control.reporter.progress(`Replaying the rows of ${source.label} for ${target.table}.`);
      replays.push(await replay(open, control, quarantine, { target, source }));
    }
  }
  const errors = new Map<string, string | null | undefined>();
  for (const source of plan.vault.sources) {
    if (!replays.some((entry) => entry.source === source.name && entry.released > 0)) continue;
    const report = await catchUp(open, control, source);
    errors.set(source.name, report?.tasks.find(({ error }) => error !== null)?.error);
  }
  const after = await quarantine.tally(connection);
  const left = ({ target, source }: Replayed): number =>
    totalRows(after.filter((tally) => tally.target === target && tally.source === source));
  const tables = replays.map((entry) => ({
    ...entry,
    error: entry.error ?? errors.get(entry.source) ?? null,
    remaining: left(entry),
  }));
  return { tables, before, after };
}

async function replay(
  open: OpenVault,
  control: RunControl,
  { table, selected, filter }: Quarantine,
  { target, source }: Batch,
): Promise<Replayed> {
  const { plan } = open;
  const { vault } = plan;
  const editions = await requireDeployedStaging(open.connection, plan, source);
  const execute = async (statement: Sql): Promise<number> =>
    Number((await open.connection.execute(String(statement))).rows[0]?.[0]);

  const ofBatch = sql`TARGET = ${text(target.table)} AND SOURCE = ${text(source.name)}`;
  const picks = objectId(scratchTable(vault.settings));
  await execute(sql`
    CREATE TEMPORARY TABLE ${picks} AS SELECT ${ENTRY} AS PICKED FROM ${table}
    WHERE ${and([ofBatch, selected, !filter.reason && isUnsettled(vault, table, target)])}`);
  const picked = sql`${ofBatch} AND ${ENTRY} IN (SELECT PICKED FROM ${picks})`;
  const outcome = { target: target.table, source: source.name, released: 0, inserted: 0, error: null };
  if ((await execute(sql`SELECT COUNT(*) FROM ${picks}`)) === 0) return outcome;

  const tables = JSON.stringify([...inferredParents(target, source), target.table]);
  const staged = stagedFromQuarantine(vault, source, String(picked), { editions, target });
  const { tasks, runId } = await runOver(open, control, staged, { source: source.name, tables });
  await execute(sql`
    DELETE FROM ${table} WHERE RUN_ID <> ${text(runId)}
      AND TARGET || ROW_HASH IN (SELECT TARGET || ROW_HASH FROM ${table} WHERE RUN_ID = ${text(runId)})
      AND SOURCE = ${text(source.name)}`);
  const loads = tasks.filter((task) => task.table === target.table && task.status === "succeeded");
  const error = tasks.find((task) => task.error !== null)?.error ?? null;
  if (loads.length === 0) return { ...outcome, error: error ?? `No running task loads ${target.table}.` };
  const released = await execute(sql`DELETE FROM ${table} WHERE ${picked}`);
  return { ...outcome, released, inserted: loads.reduce((sum, task) => sum + task.inserted, 0), error };
}

/**
 * Leaves out a conflict if a later load has stored something for its instant. That load may have settled it, and the
 * losing row would then count as a correction.
 */
function isUnsettled(vault: Vault, quarantine: Sql, target: LoadedTable): Sql {
  return sql`
    NOT (REASON = 'CONFLICT' AND ROW_HASH IN (
      SELECT q.ROW_HASH FROM ${quarantine} q
      JOIN ${new Context(vault).table(target)} t
        ON t.${id(appliedColumn(target))} = q.APPLIED_TIMESTAMP AND t.${id(target.audit.loaded)} > q.LOAD_TIMESTAMP
      WHERE q.TARGET = ${text(target.table)} AND q.REASON = 'CONFLICT'))`;
}

/** Under `orphans: infer` the rows bring their own parents. */
function inferredParents(table: LoadedTable, source: Source): string[] {
  if (table.kind.orphanPolicy(table, source) !== "infer") return [];
  return table.kind.parents(table).flatMap((parent) => [...inferredParents(parent, source), parent.table]);
}
