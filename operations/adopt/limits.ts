// What a table that agrees with the model still cannot promise, and hashes that only its source can confirm.
import { isDatedByDay } from "../../compiler/adopted/model";
import type { Scope } from "../../compiler/audit/scope";
import {
  appliedColumn,
  hasHashKey,
  hasPartners,
  hashedAttributes,
  isTracker,
  versionKey,
  type Versioned,
} from "../../compiler/layout";
import { beyondKey } from "../../compiler/model/keys";
import { and, columnOf, countWhere, id, list, sql, text, type Sql } from "../../compiler/sql";
import { stagingQuery } from "../../compiler/staging";
import type { Column, Link, LoadedTable, Source } from "../../compiler/vault";
import type { Connection } from "../../syntax/connection";
import { ifReadable } from "../audit/check";
import { count, listNames } from "../format";
import type { Candidate } from "./columns";

export async function limitsOf(
  connection: Connection,
  scope: Scope,
  { table, plan, found }: Candidate,
): Promise<string[]> {
  const counted = async (query: Sql): Promise<number> => Number((await connection.execute(String(query))).rows[0]?.[0]);
  const limits: string[] = [];
  if ("source" in table && table.audit.applied !== undefined && table.kind.hasTimeline) {
    const keys = await counted(reordered(scope, table));
    if (keys > 0)
      limits.push(
        `For ${count(keys, "key")} of the sample, the last row loaded is not the last by ${table.audit.applied}, which the views take as current.`,
      );
  }
  if (table.readOnly) return limits;
  const spare = found.columns
    .map(({ name }) => name)
    .filter((name) => !plan.columns.some((column) => column.name === name));
  if (spare.length > 0) limits.push(`New rows leave ${listNames(spare)} null, which the model does not name.`);
  if ("roles" in table && beyondKey(table).length > 0) {
    limits.push(
      `It has one row for each hash key, so a load fails if a key comes with another ${listNames(beyondKey(table))}.`,
    );
  }
  if (!("source" in table)) return limits;
  if (isDatedByDay(table))
    limits.push(
      "It tells loads apart only by their day, so a second load in one day fails if it has a change to store.",
    );
  if (isTracker(table) && [table.layout?.loadedType, table.layout?.appliedType].some((type) => type?.kind === "DATE"))
    limits.push("It dates sightings by their day, so those of one day count as one.");
  if (table.layout?.period && hasPartners(table) && table.source.deletedWhen !== undefined) {
    limits.push(
      "A link that has ended when it is first seen is not stored, since a delete only closes the open link of its driving key.",
    );
  }
  if (table.kind.storesSets && !scope.hashing.isStable) {
    limits.push(
      "Sets are compared by their values. New rows bear the hashdiff of their whole set, which the old tool would not give.",
    );
  }
  const unhashed = hashedAttributes(table).filter(({ from }) => table.hashedColumns?.includes(from) === false);
  if (unhashed.length > 0)
    limits.push(`A change of ${listNames(unhashed.map(({ name }) => name))} alone is not stored, as before.`);
  const loaded = id(table.audit.loaded);
  const early = await counted(
    sql`SELECT COUNT(*) FROM ${scope.table(table)} t WHERE ${loaded} > SYSDATE() AND YEAR(${loaded}) < 8888`,
  );
  if (early > 0)
    limits.push(
      `The load time of ${count(early, "row")} of the sample is still to come. Until then, a load that has a change to store fails.`,
    );
  return limits;
}

function reordered(scope: Scope, table: Versioned): Sql {
  const [key, applied, loaded] = [list(versionKey(table).map(id)), id(appliedColumn(table)), id(table.audit.loaded)];
  return sql`
    SELECT COUNT(*) FROM (
      SELECT 1 FROM ${scope.table(table)} t
      QUALIFY ROW_NUMBER() OVER (PARTITION BY ${key} ORDER BY ${loaded} DESC, ${applied} DESC) = 1
        AND ${applied} < MAX(${applied}) OVER (PARTITION BY ${key})
    )`;
}

export interface SourceVerdict {
  readonly problems: readonly string[];
  readonly limits: readonly string[];
}

/** For `hashedColumns` that the vault does not store: a source's row that is stored must come out with its hash. */
export async function checkAgainstSources(
  connection: Connection,
  scope: Scope,
  table: LoadedTable,
): Promise<SourceVerdict> {
  const pairings =
    "roles" in table ? linkPairings(scope, table) : "source" in table ? [versionPairing(scope, table)] : [];
  const verdict = { problems: [] as string[], limits: [] as string[] };
  for (const { source, alike, hash } of pairings) {
    const query = sql`
      SELECT COUNT(*), ${countWhere(hash)} FROM ${scope.table(table)} t
      JOIN (
        ${stagingQuery(scope.settings, scope.staging(source)).query}
      ) s ON ${and(alike)}`;
    const [paired = 0, agreeing = 0] =
      (await ifReadable(connection.execute(String(query))))?.rows[0]?.map(Number) ?? [];
    if (paired === 0 || (agreeing === 0 && isTracker(table))) {
      verdict.limits.push(
        `Its hashedColumns are unchecked: it does not store them all, and "${source.label}" shows none of its rows. If they are wrong, stored rows load once more.`,
      );
    } else if (agreeing === 0) {
      verdict.problems.push(
        `"${source.label}" has ${count(paired, "row")} of the sample, and gives each another hash. Check hashedColumns and vault.hash.`,
      );
    } else if (agreeing < paired && "source" in table && !isTracker(table)) {
      verdict.limits.push(
        `"${source.label}" gives ${paired - agreeing} of ${count(paired, "row")} another hashdiff than the stored row with the same attributes. Unless a hashed column has changed, they load once more.`,
      );
    }
  }
  return verdict;
}

interface Pairing {
  readonly source: Source;
  /** Together they hold where the stored row `t` and the staged row `s` say the same. */
  readonly alike: readonly Sql[];
  readonly hash: Sql;
}

const equal = (stored: string, staged: Column | undefined): Sql =>
  sql`${columnOf("t", stored)} = ${columnOf("s", staged?.name ?? "")}`;
const same = (stored: string, staged: Column): Sql =>
  sql`EQUAL_NULL(${columnOf("t", stored)}, ${columnOf("s", staged.name)})`;

function versionPairing(scope: Scope, table: Versioned): Pairing {
  const staging = scope.staging(table.source);
  const key = hasHashKey(table)
    ? [equal(table.hashKey, table.parent.table.kind.stagedKey(staging, table.parent.table, table.parent.key))]
    : table.keys.map(({ name, from }) => equal(name, from));
  const alike = [...key, ...hashedAttributes(table).map(({ name, from }) => same(name, from))];
  const own = (table.layout?.constants ?? []).map(([name, value]) => sql`${columnOf("t", name)} = ${text(value)}`);
  return { source: table.source, alike: [...alike, ...own], hash: equal(table.hashdiff, staging.hashdiff(table)) };
}

function linkPairings(scope: Scope, link: Link): Pairing[] {
  return link.feeds.flatMap(({ source, keys, payload }) =>
    keys.map((key) => {
      const staging = scope.staging(source);
      const roles = staging.roleKeys(link, key).map((column, index) => equal(link.roles[index]?.hashKey ?? "", column));
      const alike = [...roles, ...payload.map((column) => same(column.name, column))];
      return { source, alike, hash: equal(link.hashKey, staging.linkKey(link, key)) };
    }),
  );
}
