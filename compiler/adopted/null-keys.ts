import type { Load } from "../loaders/load";
import { and, sql, type Sql } from "../sql";
import type { Link, LinkKey, Satellite } from "../vault";
import { linkOf } from "./model";

/** Under `nullKeys: skip`, holds for the rows of the batch `b` that have the key of each of a link's roles. */
export function hasAllRoles(load: Load, link: Link, key: LinkKey): Sql {
  return and(load.staging.roleKeys(link, key).map((column) => sql`${load.staged(column)} <> ${load.hashing.unknown}`));
}

/** Under `nullKeys: skip`, holds for the rows of the batch `b` that have every key that the satellite stores. */
export function hasStoredKeys(load: Load, satellite: Satellite, parentKey: Sql): Sql | undefined {
  const [{ layout }, link] = [satellite, linkOf(satellite)];
  if (!layout?.skipsNullKeys) return undefined;
  if (layout.period && link) return hasAllRoles(load, link.table, link.key);
  return sql`${parentKey} <> ${load.hashing.unknown}`;
}
