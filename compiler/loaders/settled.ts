// A PIT, a bridge or a derived source has no stream. The finalizer notes a digest of the state that each was left in,
// and the root hands those down. A loader whose digest is still the same has nothing to do, and needs no warehouse.
import type { Context } from "../context";
import { manifestTable } from "../deployment/manifest";
import { allTables, readsOf } from "../graph/dependencies";
import { inVault } from "../names";
import { digest } from "../objects/seal";
import type { LoadStep } from "../plan";
import { newestDate } from "../snapshots/calendar";
import { definitionOf } from "../snapshots/plan";
import { ifThen, list, objectId, sql, text, type Part, type Sql } from "../sql";
import { stagingQuery } from "../staging";
import { holdsRowsForLater } from "../streams";
import type { LoadedTable, Source } from "../vault";
import { ofRun } from "./frame";
import { NOTHING_TO_DO } from "./reading";

export function stateDigest(context: Context, step: LoadStep): Sql | undefined {
  const inputs = inputsOf(context, step);
  if (!inputs) return undefined;
  const { task, source, target } = step;
  const [written, definition] = source
    ? [[target.table], [stagingQuery(context.settings, context.staging(source)).query, source.recordSource]]
    : [target.tables.map(({ table }) => table), [definitionOf(target, target.kind.content(context, target))]];
  const tables = [...new Set([...inputs, ...written])].map((table) => objectId(inVault(context.settings, table)));
  // A deployment may change what a loader makes of the same rows.
  if (source) tables.push(manifestTable(context.settings));
  const tokens = tables.map((table) => sql`SYSTEM$LAST_CHANGE_COMMIT_TIME(${text(String(table))})`);
  const newest = !source && sql`TO_VARCHAR(${newestDate(target, sql`load_timestamp`)}, 'YYYY-MM-DD')`;
  return sql`LEFT(MD5(TO_JSON(ARRAY_CONSTRUCT(${list([text(digest([task, ...definition].join())), newest, ...tokens])}))), 16)`;
}

export function unlessSettled(context: Context, step: LoadStep): Part {
  const state = stateDigest(context, step);
  const isNoReplay = step.source && sql`${ofRun("input")} IS NULL AND `;
  return (
    state &&
    sql`
      -- Nothing has changed since the last run left this table up to date.
      ${ifThen(sql`${isNoReplay}ARRAY_CONTAINS(${state}::VARIANT, ${ofRun("settled")}::ARRAY)`, NOTHING_TO_DO)}`
  );
}

/** Undefined if the result can change while the vault's own loaders write nothing. */
function inputsOf(context: Context, { source, target }: LoadStep): readonly string[] | undefined {
  if (source && !readsInVain(source, target)) return undefined;
  const names = source ? readsOf(source) : target.kind.content(context, target).inputs.map(({ table }) => table);
  const loadedHere = allTables(context.vault).flatMap((table) => {
    if (!table.load) return [];
    if ("tables" in table) return table.targetLag === undefined ? table.tables.map((each) => each.table) : [];
    return table.readOnly ? [] : table.table;
  });
  return names.every((name) => loadedHere.includes(name)) ? names : undefined;
}

/** Whether a load of the same vault rows as last time would write nothing. */
function readsInVain(source: Source, target: LoadedTable): boolean {
  if (source.origin.kind !== "query" || !source.origin.isClosed || holdsRowsForLater(source, target)) return false;
  // Rows without a time of their own are seen anew by each run.
  const notesEachSighting = "source" in target ? !target.kind.hasTimeline : target.audit.lastSeen !== undefined;
  return source.appliedAt !== undefined || !notesEachSighting;
}
