import type { Check, Scope } from "../../audit/scope";
import { DRIVING_KEY, END_DATE, END_OF_TIME, appliedColumn } from "../../layout";
import { sameHubKey, sameLinkKey } from "../../model/keys";
import { and, columnOf, id, join, list, sql, type Sql } from "../../sql";
import type { Satellite } from "../../vault";
import { STATUS, STATUS_TRACKING } from "../status";

/** A link is open from a row without an end date until its next row. No two of one driving key may be open at once. */
export function overlaps(scope: Scope, table: Satellite): Check {
  const link = table.parent.table;
  const { hashing } = scope;
  const [key, applied, loaded] = [id(table.hashKey), id(appliedColumn(table)), id(table.audit.loaded)];
  const roles = table.drivingKey.map((role) => columnOf("l", role.hashKey));
  const parts = roles.map((role) => hashing.hex(sql`NULLIF(${role}, ${hashing.invalid})`));
  const driving = sql`COALESCE(${join(parts, " || ")}, ${hashing.hex(columnOf("v", DRIVING_KEY))})`;
  const query = sql`
    WITH VERSIONS AS (
      SELECT ${key}, ${id(DRIVING_KEY)}, ${id(END_DATE.name)} AS ENDS, ${applied} AS SINCE,
        COALESCE(LEAD(${applied}) OVER (PARTITION BY ${key} ORDER BY ${applied}), ${END_OF_TIME}) AS TILL
      FROM (
        SELECT * FROM ${scope.table(table)} WHERE ${scope.hashing.isReal(key)}
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key}, ${applied} ORDER BY ${loaded} DESC) = 1)
    ), OPENED AS (
      SELECT DISTINCT ${driving} AS KEY, v.${key} AS LINK, v.SINCE, v.TILL
      FROM VERSIONS v LEFT JOIN ${scope.table(link)} l ON ${columnOf("l", link.hashKey)} = v.${key}
      WHERE COALESCE(v.ENDS, ${END_OF_TIME}) >= ${END_OF_TIME}
    )
    SELECT KEY FROM OPENED WHERE KEY IS NOT NULL
    QUALIFY SINCE < LAG(TILL) OVER (PARTITION BY KEY ORDER BY SINCE, TILL, LINK)`;
  return { name: "overlap", fault: "effectivity overlaps: a driving key has two open partners at once", query };
}

/** With many partners, any number may be open. But a list closes only the links that are filed under its driving key. */
export function misfiled(scope: Scope, table: Satellite): Check {
  const { hashing } = scope;
  const link = table.parent.table;
  const roles = table.drivingKey.map((role) => columnOf("l", role.hashKey));
  const driving = (roles.length === 1 && roles[0]) || hashing.combined(roles);
  const query = sql`
    SELECT ${scope.key(table)} AS KEY FROM ${scope.table(table)} t
    JOIN ${scope.table(link)} l ON ${columnOf("l", link.hashKey)} = ${columnOf("t", table.hashKey)}
    WHERE ${and([
      hashing.isReal(columnOf("t", table.hashKey)),
      ...roles.map((role) => sql`${role} <> ${hashing.invalid}`),
      sql`${columnOf("t", DRIVING_KEY)} IS DISTINCT FROM ${driving}`,
    ])}`;
  return { name: "hash", fault: "the driving key does not match the link's roles", query };
}

/** A status satellite of the same source records the same deletes, if it is of the link or of the hub that drives it. */
export function presenceChecks(scope: Scope, table: Satellite): Check[] {
  if (!table.load) return [];
  return scope.vault.satellites
    .filter(({ kind, source, load }) => kind === STATUS_TRACKING && source === table.source && load)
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
  // A delete that names another partner marks the key as deleted, and rightly leaves its present partner alone.
  const hasOtherPartners = sql`${columnOf("e", DRIVING_KEY)} IN (
    SELECT ${id(role.hashKey)} FROM ${scope.table(parent.table)} GROUP BY ${id(role.hashKey)} HAVING COUNT(*) > 1)`;
  return [
    check(fault, DRIVING_KEY, sql`${outlivesDelete} AND NOT ${hasOtherPartners}`),
    check(
      `${fault}, perhaps as the delete named another partner`,
      DRIVING_KEY,
      sql`${outlivesDelete} AND ${hasOtherPartners}`,
      true,
    ),
  ];
}

function current(scope: Scope, satellite: Satellite): Sql {
  const key = id(satellite.hashKey);
  const newestFirst = list([appliedColumn(satellite), satellite.audit.loaded].map((name) => sql`${id(name)} DESC`));
  return sql`
    SELECT * FROM ${scope.table(satellite)} WHERE ${scope.hashing.isReal(key)}
    QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY ${newestFirst}) = 1`;
}
