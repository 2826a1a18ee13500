// A status and an effectivity satellite of one source record the same deletes, so each can vouch for the other.
import { appliedColumn, DRIVING_KEY, END_DATE, END_OF_TIME, STATUS } from "../../layout";
import { sameHubKey, sameLinkKey } from "../../model/keys";
import { columnOf, id, list, sql, type Sql } from "../../sql";
import type { LoadedTable, Satellite } from "../../vault";
import type { Check } from "../../../operations/audit/check";
import type { Scope } from "../../audit/scope";

/** For an effectivity satellite: a check against each status satellite of its link, or of the hub that drives it. */
export function presenceChecks(scope: Scope, table: LoadedTable): Check[] {
  if (table.type !== "satellite" || table.kind !== "effectivity" || !table.load) return [];
  return scope.vault.satellites
    .filter(({ kind, source, load }) => kind === "status" && source === table.source && load)
    .flatMap((status) => agreement(scope, table, status));
}

function agreement(scope: Scope, effectivity: Satellite, status: Satellite): Check[] {
  const { parent, drivingKey, source } = effectivity;
  if (parent.type !== "link") return [];
  const isOpen = sql`${columnOf("e", END_DATE.name)} = ${END_OF_TIME}`;
  const isDeleted = sql`${columnOf("s", STATUS.name)} = 'D'`;
  const check = (fault: string, column: string, differs: Sql, isAllowed = false): Check => ({
    name: "presence",
    fault: `it disagrees with ${status.table}: ${fault}`,
    isAllowed,
    query: sql`
      SELECT ${scope.hashing.hex(columnOf("e", column))} AS KEY
      FROM (${current(scope, effectivity)}) e
      JOIN (${current(scope, status)}) s ON ${columnOf("s", status.hashKey)} = ${columnOf("e", column)}
      WHERE ${differs}`,
  });
  const outlivesDelete = sql`${isOpen} AND ${isDeleted}`;

  if (status.parent.type === "link") {
    if (status.parent.table !== parent.table || !sameLinkKey(status.parent.key, parent.key)) return [];
    const open = check("a deleted relationship is open", effectivity.hashKey, outlivesDelete);
    // Where only some roles drive, a new partner closes a link that nobody has deleted.
    if (drivingKey.length < parent.table.roles.length) return [open];
    return [
      open,
      check("a present relationship is closed", effectivity.hashKey, sql`NOT ${isOpen} AND NOT ${isDeleted}`),
    ];
  }

  const [role, ...others] = drivingKey;
  const key = role && parent.key.roles[parent.table.roles.indexOf(role)];
  if (!key || others.length > 0 || role.hub !== status.parent.table || !sameHubKey(key, status.parent.key)) return [];
  const fault = "a deleted key has an open relationship";
  if (source.deletedWhen === undefined) return [check(fault, DRIVING_KEY, outlivesDelete)];
  // A delete that names a former partner marks the key as deleted, and rightly leaves its present partner alone.
  return [
    check(fault, DRIVING_KEY, sql`${outlivesDelete} AND e.PARTNERS = 1`),
    check(
      `${fault}, perhaps as the delete named a former partner`,
      DRIVING_KEY,
      sql`${outlivesDelete} AND e.PARTNERS > 1`,
      true,
    ),
  ];
}

function current(scope: Scope, satellite: Satellite): Sql {
  const key = id(satellite.hashKey);
  const newestFirst = list([appliedColumn(satellite), satellite.audit.loaded].map((name) => sql`${id(name)} DESC`));
  const rows = sql`
    SELECT * FROM ${scope.table(satellite)} WHERE ${scope.hashing.isReal(key)}
    QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY ${newestFirst}) = 1`;
  if (satellite.kind === "status") return rows;
  return sql`SELECT *, COUNT(*) OVER (PARTITION BY ${id(DRIVING_KEY)}) AS PARTNERS FROM (${rows})`;
}
