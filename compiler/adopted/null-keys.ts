import type { Load } from "../loaders/load";
import { and, sql, type Sql } from "../sql";
import type { Link, LinkKey, Satellite } from "../vault";

/** Under `nullKeys: skip`, holds for the rows of the batch `b` that have the key of each of a link's roles. */
export function hasAllRoles(load: Load, link: Link, key: LinkKey): Sql {
  return and(load.staging.roleKeys(link, key).map((column) => sql`${load.staged(column)} <> ${load.hashing.unknown}`));
}

/** Under `nullKeys: skip`, holds for the rows of the batch `b` that have every key that the satellite stores. */
export function hasStoredKeys(load: Load, { layout, parent }: Satellite, parentKey: Sql): Sql | undefined {
  if (!layout?.skipsNullKeys) return undefined;
  if (layout.period && parent.type === "link") return hasAllRoles(load, parent.table, parent.key);
  return sql`${parentKey} <> ${load.hashing.unknown}`;
}
