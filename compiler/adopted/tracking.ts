// Both dbt packages track several sources or satellites in one table, where fixed texts tell the tracks apart.
import type { Check, Scope } from "../audit/scope";
import { duplicates, versionAndLoad } from "../audit/structure";
import { appliedColumn, tracksOf } from "../layout";
import type { Load } from "../loaders/load";
import { storedTwice } from "../loaders/read-back";
import { ownRecordSource } from "../loaders/record-source";
import { satelliteRows } from "../loaders/satellite-rows";
import { TIMESTAMP_NTZ } from "../../syntax/data-types";
import { and, columnOf, list, sql, text, type Sql } from "../sql";
import type { Satellite } from "../vault";
import { chosenHashdiff } from "./stored-rows";

/** Loads the tracks of one source, which all hold the parent's key in the same columns. */
export function tracksLoader(load: Load, satellite: Satellite): string {
  const tracks = tracksOf(satellite).filter(({ source }) => source === load.source);
  const rows = satelliteRows(load, tracks[0] ?? satellite);
  const origin = ownRecordSource(load);
  const steps = tracks.map((track) => {
    const chosen = track.hashedColumns?.map((column) => ({ ...column, ...load.stagedValue(column) }));
    const hashdiff = chosen
      ? chosenHashdiff(track, load.hashing, chosen)
      : load.hashing.hashdiff([{ name: "DV_APPLIED_TIMESTAMP", type: TIMESTAMP_NTZ, sql: load.applied }]);
    const texts = (track.layout?.constants ?? []).map(([name, value]) => [name, text(value)] as const);
    const identity: (readonly [string, Sql])[] = [
      [satellite.hashKey, rows.parentKey],
      [appliedColumn(satellite), load.applied],
      ...(chosen ? [[satellite.hashdiff, hashdiff] as const] : []),
    ];
    const missing = sql`
      FROM ${load.batch} b
      LEFT JOIN ${load.target} t ON ${and([...identity, ...texts].map(([name, value]) => sql`${columnOf("t", name)} = ${value}`))}
      WHERE ${and([rows.usable, sql`${columnOf("t", satellite.hashKey)} IS NULL`])}`;
    load.check({ code: "UNACCOUNTED", applied: load.applied, rows: missing });
    const insert = load.insert(
      [
        [satellite.hashKey, rows.parentKey],
        [satellite.hashdiff, hashdiff],
        ...texts,
        ...load.audit(load.applied, origin),
      ],
      sql`
        ${missing}
        QUALIFY ROW_NUMBER() OVER (PARTITION BY ${list(identity.map(([, value]) => value))} ORDER BY ${origin ?? load.applied}) = 1`,
    );
    return sql`
      -- Store each sighting that is not there yet.
      ${insert}`;
  });
  load.check(
    storedTwice(
      load,
      sighting(satellite).map((name) => columnOf("t", name)),
    ),
  );
  return load.body([rows.screen, ...steps]);
}

export function repeatedSightings(scope: Scope, satellite: Satellite): Check[] {
  return [duplicates(scope, satellite, sighting(satellite))];
}

function sighting(satellite: Satellite): string[] {
  return [...new Set([...versionAndLoad(satellite), satellite.hashdiff, satellite.audit.recordSource])];
}
