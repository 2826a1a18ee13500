/** https://docs.snowflake.com/en/sql-reference/functions/system_last_change_commit_time */
import type { Catalog, CatalogObject } from "./catalog";
import { LAST_CHANGE, type LastChange, type Table } from "./objects";

const NANOSECONDS = 1_000_000;

/** An id fills the digits below the millisecond, so that two changes within one differ. */
const tokenAt = (time: number, id: number): bigint => BigInt(time) * BigInt(NANOSECONDS) + BigInt(id % NANOSECONDS);

export function lastChangeToken(catalog: Catalog, { id, createdOn }: CatalogObject): bigint {
  return BigInt(catalog.get(LAST_CHANGE, [String(id)])?.token ?? tokenAt(createdOn, id));
}

/** To be stored with the commit that writes the table. */
export function nextChange(catalog: Catalog, table: Table, now: number, id: number): LastChange {
  const [last, token] = [lastChangeToken(catalog, table), tokenAt(now, id)];
  const entry = { kind: LAST_CHANGE.name, path: [String(table.id)], id, owner: table.owner, comment: null };
  return { ...entry, createdOn: now, token: String(token > last ? token : last + 1n) };
}
