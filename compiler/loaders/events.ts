// Non-historized and record-tracking satellites have no timeline: each distinct row is stored once.
import { TIMESTAMP_NTZ } from "../../syntax/data-types";
import { SEQUENCE, appliedColumn } from "../layout";
import { and, columnOf, list, sql, where, type Sql } from "../sql";
import type { Satellite } from "../vault";
import type { Load } from "./load";
import { Payload } from "./payload";
import { storedTwice } from "./read-back";
import { ownRecordSource } from "./record-source";
import { satelliteRows, sequenceAssignment, stagedSequence } from "./satellite-rows";

export function eventsLoader(load: Load, satellite: Satellite): string {
  const rows = satelliteRows(load, satellite);
  const payload = satellite.kind.hasAttributes ? new Payload(load, satellite) : undefined;
  const sequence = stagedSequence(load, satellite);
  const { place } = load.step;

  // Two events may differ in nothing but their sequence. A key seen twice at one instant is seen once.
  const numbered = payload && sequence;
  const identity = (key: Sql, applied: Sql, state: Sql | undefined, number: Sql | undefined): Sql[] =>
    [key, applied, state, numbered && number].filter((part) => part !== undefined);
  const stagedIdentity = identity(rows.parentKey, load.applied, payload?.staged, sequence);
  const [storedKey, storedApplied] = [columnOf("t", satellite.hashKey), columnOf("t", appliedColumn(satellite))];

  const described = (key: Sql, applied: Sql, state?: Sql, number?: Sql, traits: readonly Sql[] = []): Sql =>
    list([
      sql`${key} AS hash_key`,
      sql`${applied} AS applied`,
      state && sql`${state} AS hashdiff`,
      numbered && sql`${number} AS sequence_no`,
      ...traits,
    ]);
  const missing = sql`
    FROM (
      SELECT ${described(rows.parentKey, load.applied, payload?.staged, sequence, payload?.stagedTraits)}
      FROM ${load.batch} b
      ${where(rows.usable)}
    ) o
    LEFT JOIN (
      SELECT ${described(storedKey, storedApplied, payload?.stored, columnOf("t", SEQUENCE), payload?.storedTraits)}
      FROM ${load.target} t
    ) s ON ${and([
      sql`s.hash_key = o.hash_key AND s.applied = o.applied`,
      payload?.resembles("o", "s"),
      numbered && sql`COALESCE(s.sequence_no = o.sequence_no, s.sequence_no IS NULL)`,
    ])}
    WHERE s.hash_key IS NULL`;

  const seenAt = { name: "DV_APPLIED_TIMESTAMP", type: TIMESTAMP_NTZ, sql: load.applied };
  const origin = ownRecordSource(load);
  const insert = load.insert(
    [
      [satellite.hashKey, rows.parentKey],
      [satellite.hashdiff, payload?.staged ?? load.hashing.hashdiff([seenAt])],
      ...(payload?.assignments ?? []),
      ...sequenceAssignment(place === undefined ? sequence : sql`${place}`),
      ...load.audit(load.applied, origin),
    ],
    sql`
      FROM ${load.batch} b
      JOIN (
        SELECT o.*
        ${missing}
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ${list(identity(sql`o.hash_key`, sql`o.applied`, payload && sql`o.hashdiff`, sql`o.sequence_no`))} ORDER BY o.applied) = 1
      ) m ON ${and([
        sql`m.hash_key = ${rows.parentKey} AND m.applied = ${load.applied}`,
        payload && sql`m.hashdiff = ${payload.staged}`,
        numbered && sql`EQUAL_NULL(m.sequence_no, ${sequence})`,
      ])}
      QUALIFY ROW_NUMBER() OVER (
        PARTITION BY ${list(stagedIdentity)}
        ORDER BY ${sequence ?? load.applied} DESC NULLS LAST${origin && sql`, ${origin}`}) = 1`,
  );

  const storedIdentity = identity(storedKey, storedApplied, columnOf("t", satellite.hashdiff), columnOf("t", SEQUENCE));
  load.check({ code: "UNACCOUNTED", applied: sql`o.applied`, rows: missing }, storedTwice(load, storedIdentity));
  return load.body([
    rows.screen,
    sql`
      -- Store each row that is not there yet.
      ${insert}`,
  ]);
}
