import { SqlError } from "../../syntax/connection";
import { INTEGER } from "../../syntax/data-types";
import { INSERTED, type Relation, type TranslatedDml } from "../query";
import { displayName } from "./errors";
import type { Outcome } from "./extension";
import type { LocalSession } from "./session";
import { keepPastVersions } from "./storage";
import type { Translation } from "./translation";

/** Runs one writing statement, with its locks, its change tracking and its effect on streams. Call it within `atomically`. */
export async function write(translation: Translation, { counts, steps }: TranslatedDml): Promise<Outcome> {
  const { session, targets, streams } = translation;
  const { transaction, channel } = session;
  const texts = await translation.complete(steps.map(({ sql }) => sql));
  const rewritten = [...targets]
    .filter(([name]) => steps.some(({ effect }) => effect?.target.sql === name && effect.action !== "INSERT"))
    .map(([, table]) => table);
  for (const table of rewritten)
    await transaction.lock(table, Number(session.parameter("LOCK_TIMEOUT")), session.signal);
  const updates = steps.some(({ effect }) => effect?.action === "UPDATE");
  const kept = rewritten
    .filter((table) => table.trackedSince !== null)
    .map((table) => keepPastVersions(table, transaction.id, updates));

  const totals = counts.map(() => 0);
  let rowsAffected = 0;
  for (const sql of kept.flatMap(({ before }) => before)) await channel.write(sql);
  for (const [index, { count, effect }] of steps.entries()) {
    const { rows } = await channel.write(texts[index] ?? "").catch((error: unknown) => {
      throw withColumnName(error, effect?.target);
    });
    if (count === undefined) continue;
    const number = Number(rows[0]?.[0] ?? 0);
    totals[count] = (totals[count] ?? 0) + number;
    if (effect) rowsAffected += number;
    if (counts[count]?.startsWith(INSERTED)) session.usage.rowsInserted += number;
  }
  for (const sql of kept.flatMap(({ after }) => after)) await channel.write(sql);
  transaction.record({ changed: [...targets.values()], consumed: [...streams] });
  return { columns: counts.map((name) => ({ name, type: INTEGER })), rows: [totals.map(String)], rowsAffected };
}

/** DuckDB names a column that refuses a null by its physical name. */
function withColumnName(error: unknown, target: Relation | undefined): unknown {
  if (!(error instanceof SqlError) || error.code !== "100072") return error;
  const named = (found: string, physical: string): string =>
    displayName([target?.columns.find((column) => column.physical === physical)?.name ?? found]);
  return new SqlError(error.message.replace(/\bt\d+\.(c\d+)$/, named), error.code, error.sqlState);
}

/** Runs DML in the open transaction, in one that it opens if AUTOCOMMIT is off, or in one of its own. */
export async function runDml(session: LocalSession, run: () => Promise<Outcome>): Promise<Outcome> {
  if (session.parameter("AUTOCOMMIT") === "false") await session.begin();
  return session.atomically(run);
}
