// Hubs and links are lists of keys. They are merged, and only `last_seen_date` ever changes.
import { and, columnOf, countWhere, id, list, or, raw, sql, text, unionAll, type Sql } from "../sql";
import type { Feed, Hub, HubKey, Link, LinkFeed } from "../vault";
import { screenRows } from "./bad-rows";
import type { Assignment, Load } from "./load";
import { orphanCheck, screenOrphans } from "./orphans";

/** One place where the batch holds a key. */
interface Occurrence {
  readonly hashKey: Sql;
  readonly values: readonly Sql[];
  readonly isHeldBack?: Sql;
}

export function hubLoader(load: Load, hub: Hub, { keys }: Feed<HubKey>): string {
  const { collisionCode } = hub.audit;
  const occurrences = keys.map((key) => ({
    hashKey: load.staged(load.staging.hubKey(hub, key)),
    values: [
      ...key.columns.map((column) => load.hashing.storedPart(load.stagedValue(column))),
      ...(collisionCode === undefined ? [] : [text(key.collisionCode)]),
    ],
  }));
  const columns = [...hub.keys, ...(collisionCode === undefined ? [] : [collisionCode])];
  const { step, usable } = screenRows(load, { relevant: anyKnown(load, occurrences) });
  return load.body([step, ...mergeKeys(load, hub, columns, occurrences, usable)]);
}

export function linkLoader(load: Load, link: Link, { keys, orphans }: LinkFeed): string {
  const mappings = keys.map((key) => {
    const roleKeys = load.staging.roleKeys(link, key);
    return {
      hashKey: load.staged(load.staging.linkKey(link, key)),
      parents: link.roles.flatMap(({ hub }, index) => {
        const column = roleKeys[index];
        return column ? { parent: hub, key: load.staged(column) } : [];
      }),
      childKeys: key.childKeys.map((column) => load.hashing.storedPart(load.stagedValue(column))),
    };
  });
  const { step, usable } = screenRows(load, { relevant: anyKnown(load, mappings) });
  const allParents = mappings.flatMap(({ parents }) => parents);
  const { step: orphanStep, isOrphan } = screenOrphans(
    load,
    allParents,
    usable,
    orphans === "sentinel" ? "mark" : orphans,
  );

  const marks = orphans === "sentinel" ? isOrphan : undefined;
  const occurrences = mappings.map(({ hashKey, parents, childKeys }) => ({
    hashKey,
    values: [
      ...parents.map((role) => (marks ? sql`IFF(${marks(role)}, ${load.hashing.invalid}, ${role.key})` : role.key)),
      ...childKeys,
    ],
    isHeldBack: isOrphan && !marks ? or(parents.map(isOrphan)) : undefined,
  }));
  const columns = [...link.roles.map((role) => role.hashKey), ...link.childKeys];
  const storedParents = link.roles.map((role) => ({ parent: role.hub, key: columnOf("t", role.hashKey) }));
  const { rows, secondLook } = orphanCheck(load, storedParents);
  const countOrphans = sql`
    IF (inserted > 0) THEN
      -- Reconcile: each new row has its hubs.
      SELECT COUNT(*) INTO :orphans FROM (
        ${rows}
      );
      ${secondLook}
    END IF;`;
  return load.body([step, orphanStep, ...mergeKeys(load, link, columns, occurrences, usable), countOrphans]);
}

function anyKnown(load: Load, occurrences: readonly { readonly hashKey: Sql }[]): Sql {
  const condition = or(occurrences.map(({ hashKey }) => sql`${hashKey} <> ${load.hashing.unknown}`));
  return occurrences.length > 1 ? sql`(${condition})` : condition;
}

function mergeKeys(
  load: Load,
  table: Hub | Link,
  columns: readonly string[],
  occurrences: readonly Occurrence[],
  usable: Sql,
): Sql[] {
  const parts = columns.map((_, index) => raw(`part_${index + 1}`));
  const staged = (withValues: boolean): Sql =>
    unionAll(
      occurrences.map(({ hashKey, values, isHeldBack }) => {
        const named = withValues ? values.map((value, index) => sql`${value} AS ${parts[index]}`) : [];
        const isKnown = occurrences.length > 1 && sql`${hashKey} <> ${load.hashing.unknown}`;
        return sql`
          SELECT ${list([sql`${hashKey} AS hash_key`, sql`${load.applied} AS applied`, ...named])}
          FROM ${load.batch} b
          WHERE ${and([usable, isKnown, isHeldBack && sql`NOT (${isHeldBack})`])}`;
      }),
    );

  const { lastSeen } = table.audit;
  const key = columnOf("t", table.hashKey);
  const isBehind = (seen: Sql): Sql | undefined =>
    lastSeen === undefined ? undefined : sql`COALESCE(${columnOf("t", lastSeen)} < ${seen}, TRUE)`;
  const row: Assignment[] = [
    [table.hashKey, sql`s.hash_key`],
    ...columns.map((column, index): Assignment => [column, sql`s.${parts[index]}`]),
    ...(lastSeen === undefined ? [] : [[lastSeen, sql`s.last_seen`] as const]),
    ...load.audit(sql`s.applied`),
  ];

  const merge = sql`
    -- A new key takes its values from its earliest row.
    MERGE INTO ${load.target} t
    USING (
      SELECT ${list([sql`hash_key`, sql`applied`, ...parts])}, MAX(applied) OVER (PARTITION BY hash_key) AS last_seen
      FROM (
        ${staged(true)}
      )
      QUALIFY ROW_NUMBER() OVER (PARTITION BY hash_key ORDER BY ${list([sql`applied`, ...parts])}) = 1
    ) s ON ${key} = s.hash_key
    ${lastSeen !== undefined && sql`WHEN MATCHED AND ${isBehind(sql`s.last_seen`)} THEN UPDATE SET ${id(lastSeen)} = s.last_seen`}
    WHEN NOT MATCHED THEN INSERT (${list(row.map(([column]) => id(column)))})
      VALUES (${list(row.map(([, value]) => value))});
    updated := SQLROWCOUNT;`;

  const isUnaccounted = or([sql`${key} IS NULL`, isBehind(sql`s.applied`)]);
  const reconcile = sql`
    -- Reconcile: each staged key is stored once${lastSeen !== undefined && sql`, and was last seen no earlier than its row`}.
    SELECT ${countWhere(isUnaccounted)},
      COUNT(*) - COALESCE(MAX(s.staged_rows), 0),
      COUNT(DISTINCT IFF(${load.isOwnRow("t")}, s.hash_key, NULL)),
      MIN(s.applied)
    INTO :unaccounted, :duplicates, :inserted, :first_applied
    FROM (
      SELECT hash_key, applied, COUNT(*) OVER () AS staged_rows
      FROM (
        ${staged(false)}
      )
    ) s
    LEFT JOIN ${load.target} t ON ${key} = s.hash_key;
    updated := updated - inserted;`;
  return [merge, reconcile];
}
