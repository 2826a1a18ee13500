// The first steps of every satellite's loader: which rows of the batch it may take.
import { hasStoredKeys } from "../adopted/null-keys";
import { deliveryOrder, isChained, SEQUENCE, sourceKey, type Versioned } from "../layout";
import { holdsByRule } from "../quality/screening";
import { and, columnOf, or, sql, type Part, type Sql } from "../sql";
import type { Satellite } from "../vault";
import { screenRows } from "./bad-rows";
import type { Assignment, Load } from "./load";
import { screenOrphans } from "./orphans";
import { hasElement, hasOwnElement, namesItsLink } from "./partial-rows";

export interface SatelliteRows {
  readonly screen: Part;
  /** The parent's hash key in the batch `b`. */
  readonly parentKey: Sql;
  /** Holds for the rows that have a key and an applied time. */
  readonly wellFormed: Sql;
  /** Holds for those of them that go on to load. */
  readonly usable: Sql;
}

interface Options {
  /** Other rows are none of this satellite's business. */
  readonly relevant?: Sql;
  readonly keyIsUnknown?: Sql;
  /** Other rows need no parent. */
  readonly needsParent?: Sql;
  /** The key whose rows of one instant make a set, where that is not the parent's. */
  readonly setKey?: Sql;
}

export function satelliteRows(load: Load, satellite: Satellite, options: Options = {}): SatelliteRows {
  const { parent, orphans } = satellite;
  const parentKey = load.staged(parent.table.kind.stagedKey(load.staging, parent.table, parent.key));
  const { needsParent, keyIsUnknown = sql`${parentKey} = ${load.hashing.unknown}` } = options;
  const concerned = options.relevant ?? (needsParent ? undefined : namesItsLink(load, satellite, parentKey));
  const hasKeys = hasStoredKeys(load, satellite, parentKey);
  const relevant = hasKeys ? and([concerned, hasKeys]) : concerned;
  const setKey = options.setKey ?? (satellite.kind.storesSets ? parentKey : undefined);
  const delivered = setKey && deliveryOrder(satellite);
  const set = setKey && [setKey, load.applied, ...(delivered && holdsByRule(load) ? [load.staged(delivered)] : [])];
  const wellFormed = screenRows(load, { relevant, keyIsUnknown, set });

  const key = { parent: parent.table, key: parentKey };
  const effect = orphans === "sentinel" ? "quarantine" : orphans;
  const keys = { staged: [key], stored: [{ ...key, key: columnOf("t", satellite.hashKey) }] };
  const { step, isOrphan } = screenOrphans(load, keys, and([wellFormed, needsParent]), effect);
  return {
    screen: step,
    parentKey,
    wellFormed,
    usable: and([wellFormed, isOrphan && sql`NOT (${and([needsParent, isOrphan(key)])})`]),
  };
}

/** Holds for the rows of the batch that `deletedWhen` marks. An empty array of partners leaves its driving key none. */
export function isDelete(load: Load): Sql | undefined {
  const { staging, step } = load;
  const marked = staging.deleted && load.staged(staging.deleted);
  const hasPartner = "parent" in step.target && !hasOwnElement(load) && hasElement(load, sourceKey(step.target));
  return hasPartner ? sql`(${or([marked, sql`NOT (${hasPartner})`])})` : marked;
}

/** Holds for the rows that are no deletes, where there can be any. */
export function isLive(load: Load): Sql | undefined {
  const deleted = isDelete(load);
  return deleted && sql`NOT ${deleted}`;
}

/** The same for a table with attributes, which may take deletes too. */
export function givesAttributes(load: Load): Sql | undefined {
  return load.staging.withheld && sql`NOT ${load.staged(load.staging.withheld)}`;
}

/** The source's `orderBy` in the batch, where the table stores it. */
export function stagedSequence(load: Load, table: Versioned): Sql | undefined {
  return table.source.orderBy && !isChained(table) ? load.staged(table.source.orderBy) : undefined;
}

export function sequenceAssignment(value: Sql | undefined): Assignment[] {
  return value ? [[SEQUENCE, value]] : [];
}
