// Rows whose parent is not in the vault: what each policy does before the load, and the count after it.
import { VARCHAR } from "../../syntax/data-types";
import { appliedColumn } from "../layout";
import { inVault, stagingView } from "../names";
import { and, columnOf, id, join, objectId, or, sql, text, unionAll, where, type Part, type Sql } from "../sql";
import type { Column, Feed, Hub, HubKey, Link, LinkKey, OrphanPolicy, Source } from "../vault";
import { isAppliedAfter, reject } from "./bad-rows";
import type { Load } from "./load";

export interface ParentKey {
  readonly parent: Hub | Link;
  readonly key: Sql;
}

export interface OrphanScreening {
  readonly step: Part;
  /** Holds where the policy has set this key aside. Undefined under a policy that never does. */
  readonly isOrphan?: (key: ParentKey) => Sql;
}

/** `effect` is what happens to an orphan's row: `mark` lets it load. */
export function screenOrphans(
  load: Load,
  keys: readonly ParentKey[],
  among: Sql,
  effect: Exclude<OrphanPolicy, "sentinel"> | "mark",
): OrphanScreening {
  if (effect === "infer" || effect === "pass") return { step: false };
  const table = load.scratch("ORPHANS", [
    { name: "PARENT", type: VARCHAR },
    { name: "HASH_KEY", type: load.hashing.type },
  ]);
  const isOrphan = ({ parent, key }: ParentKey): Sql =>
    sql`${key} IN (SELECT HASH_KEY FROM ${table} WHERE PARENT = ${text(parent.table)})`;
  const orphans = (withStaged: boolean): Sql =>
    unionAll(
      keys.map(
        (key) => sql`
          SELECT DISTINCT ${text(key.parent.table)} AS parent, ${key.key} AS hash_key
          FROM ${load.batch} b
          WHERE ${and([among, isMissing(load, key, withStaged)])}`,
      ),
    );
  const step = sql`
    -- Look for rows whose parent is missing.
    SELECT COUNT(*) INTO :found FROM (
      ${orphans(false)}
    );
    IF (found > 0) THEN
      INSERT INTO ${table}
      ${orphans(true)};
      ${effect !== "mark" && reject(load, effect, [["MISSING_PARENT", or(keys.map(isOrphan))]], among)}
    END IF;`;
  return { step, isOrphan: effect === "fail" ? undefined : isOrphan };
}

export interface OrphanCheck {
  /** A query for the rows just written whose parent is not stored, with `applied`. */
  readonly rows: Sql;
  /** The step to follow their count. */
  readonly recount: Sql;
}

/** `keys` are columns of the target `t`. */
export function orphanCheck(load: Load, keys: readonly ParentKey[]): OrphanCheck {
  const rows = (withStaged: boolean): Sql =>
    unionAll(
      keys.map(
        (key) => sql`
          SELECT ${columnOf("t", appliedColumn(load.step.target))} AS applied
          FROM ${load.target} t
          WHERE ${and([load.isOwnRow("t"), isMissing(load, key, withStaged)])}`,
      ),
    );
  const recount = sql`
    IF (orphans > 0) THEN
      -- A parent that landed after its own loader ran is not missing: the next run brings it.
      SELECT COUNT(*), COALESCE(:first_applied, MIN(applied)) INTO :orphans, :first_applied FROM (
        ${rows(true)}
      );
    END IF;`;
  return { rows: rows(false), recount };
}

/** `withStaged` also counts the parents that a staging view shows. That reads whole views, so it comes second. */
function isMissing(load: Load, { parent, key }: ParentKey, withStaged: boolean): Sql {
  const places = [storedKeys(load, parent), ...(withStaged ? comingKeys(load, parent) : [])];
  const absences = places.map((keys) => sql`NOT EXISTS (SELECT 1 FROM (${keys}) p WHERE p.hash_key = ${key})`);
  return and([load.hashing.isReal(key), ...absences]);
}

function storedKeys({ settings }: Load, parent: Hub | Link): Sql {
  return sql`SELECT ${id(parent.hashKey)} AS hash_key FROM ${objectId(inVault(settings, parent.table))}`;
}

/** The keys that the parent's loaders will bring. In standard mode only the row's own source can be ahead of them. */
function comingKeys(load: Load, parent: Hub | Link): Sql[] {
  if (!parent.load || parent.readOnly) return [];
  const counts = ({ source }: { source: Source }): boolean =>
    source.origin.kind === "table" && (load.settings.mode === "kappa" || source.name === load.source.name);
  const shown = (source: Source, key: Column, conditions: readonly Sql[]): Sql => {
    const applied = id(load.context.staging(source).applied.name);
    const isFuture = source.maxFuture !== undefined && isAppliedAfter([applied], source.maxFuture);
    const hasApplied = source.appliedAt && (isFuture ? sql`NOT (${isFuture})` : sql`${applied} IS NOT NULL`);
    const view = objectId(stagingView(load.settings, source));
    return sql`SELECT ${id(key.name)} AS hash_key FROM ${view} ${where(and([hasApplied, ...conditions]))}`;
  };

  const feeds: readonly Feed<HubKey | LinkKey>[] = parent.feeds;
  return feeds.filter(counts).flatMap(({ source, keys }) =>
    keys.map((key) => {
      const staging = load.context.staging(source);
      // A link row that is itself held back will not come.
      const needed =
        parent.kind.orphanPolicy(parent, source) === "quarantine" ? parent.kind.parentKeys(parent, key) : [];
      const hubsArePresent = needed.map(({ hub, key }) => {
        const present = [sql`SELECT ${load.hashing.unknown}`, storedKeys(load, hub), ...comingKeys(load, hub)];
        return sql`${id(staging.hubKey(hub, key).name)} IN (${join(present, " UNION ALL ")})`;
      });
      return shown(source, parent.kind.stagedKey(staging, parent, key), hubsArePresent);
    }),
  );
}
