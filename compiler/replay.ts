// Rows that do not come from a source's table take the same way in: its staging query, then its loaders.
import { Context } from "./context";
import { EarlierRows } from "./editions/earlier-rows";
import type { Editions } from "./editions/editions";
import { NEVER_PASSED, UNSET, readingOf, uptakeOf, withChecks, type Reading } from "./editions/reading";
import { inUtc } from "./hashing/value-text";
import { OWN_APPLIED, quarantinedRows } from "./quarantined-rows";
import { id, list, objectId, sql } from "./sql";
import type { Column, LoadedTable, ObjectName, Source, Vault } from "./vault";

/** The staging query over a table that has the source's columns. `applied` names a column that has the applied time. */
export function stagedFrom(
  vault: Vault,
  source: Source,
  table: ObjectName,
  applied?: Column,
  editions?: Editions,
): string {
  const staging = new Context(vault, {}, editions).staging(source);
  if (!applied) return String(staging.query(objectId(table), { cast: true, isReplay: true }));
  const time = sql`${inUtc({ sql: id(applied.name), type: applied.type })} AS ${id(OWN_APPLIED)}`;
  const rows = sql`(SELECT ${list([...source.columns.map(({ name }) => id(name)), time])} FROM ${objectId(table)})`;
  return String(staging.query(rows, { cast: true, applied: OWN_APPLIED, isReplay: true }));
}

/** The staging query over the source's quarantined rows that meet a condition on `DV_QUARANTINE`. */
export function stagedFromQuarantine(
  vault: Vault,
  source: Source,
  where: string,
  edited?: { readonly editions: Editions; readonly target: LoadedTable },
): string {
  const staging = new Context(vault, {}, edited?.editions).staging(source);
  const known = [...source.columns, ...staging.editions.editions.flatMap(({ columns }) => columns)];
  const columns = known.filter(({ name }, index) => known.findIndex((other) => other.name === name) === index);
  const rows = quarantinedRows(vault.settings, source, columns, where);
  if (!edited || !source.appliedAt || staging.editions.editions.length === 0) {
    const applied = source.appliedAt ? undefined : OWN_APPLIED;
    return String(staging.query(rows, { cast: false, applied, isReplay: true }));
  }
  // A row keeps the meaning that it arrived under. But it may be held for lack of a time or an order, which an edit gives.
  const today = readingOf(source, uptakeOf(edited.target));
  const completed = (reading: Reading): Reading => ({
    ...withChecks(reading, undefined),
    // To replay a row is to ask what today's checks say of it.
    [NEVER_PASSED]: "TRUE",
    appliedAt: `COALESCE(${reading.appliedAt}, ${today.appliedAt})`,
    ...(reading.orderBy === UNSET && { orderBy: today.orderBy ?? UNSET }),
  });
  return String(new EarlierRows(vault.settings, staging, edited.target).stage(rows, completed));
}
