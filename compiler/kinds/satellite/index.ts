// What all kinds of satellite share.
import type { Check, Scope } from "../../audit/scope";
import { orphanRows, seedChecks } from "../../audit/structure";
import { inWords, keyExpression } from "../../deployment/identity";
import type { Identity, Traits } from "../../deployment/manifest";
import { requiredColumn, sourceKey, tracksOf, versionColumns } from "../../layout";
import { mapperOf, versionMappings, type Mapping } from "../../lineage/mappings";
import type { Load } from "../../loaders/load";
import type { Problems } from "../../model/problems";
import { tablePath } from "../../model/scope";
import type { Draft } from "../../model/shape";
import { ghosts } from "../../tables";
import type { Satellite } from "../../vault";
import type { SatelliteKind, SatelliteTraits } from "../kind";

const MOST_ATTRIBUTES = 30;

/** What a kind of satellite must decide. */
export interface SatelliteDefinition extends SatelliteTraits, Pick<SatelliteKind, "name" | "title"> {
  advise(satellite: Satellite, problems: Problems): void;
  loader(load: Load, satellite: Satellite): string;
  /** Beyond the hash key, the attributes and the times. */
  lineage(satellite: Satellite): Mapping[];
  /** The checks that no row is stored twice. */
  auditDuplicates(scope: Scope, satellite: Satellite): Check[];
  /** The checks of what the rows say. Orphans and the ghost are checked for every kind. */
  auditContent(scope: Scope, satellite: Satellite): Check[];
}

export function satelliteKind(own: SatelliteDefinition): SatelliteKind {
  return {
    ...own,
    plural: "Satellites",
    tablePattern: "SAT_{name}",
    workload: "satellites",
    foreignColumns: ["lastSeen", "collisionCode"],
    keepsHistory: true,
    parents: ({ parent }: Satellite) => [parent.table],
    advise(satellite: Satellite, problems) {
      const { label, attributes } = satellite;
      if (attributes.length > MOST_ATTRIBUTES) {
        const cause = `Satellite "${label}" is very wide: a change in one of its ${attributes.length} attributes stores them all again.`;
        problems.add("wide-satellite", tablePath(satellite), cause, "Split it by how often the attributes change.");
      }
      own.advise(satellite, problems);
    },
    columns: (table: Satellite, hashType) => [
      requiredColumn(table.hashKey, hashType),
      ...versionColumns(table, hashType),
    ],
    seeds: ghosts,
    orphanPolicy: ({ orphans }: Satellite) => orphans,
    lineage: (satellite: Satellite) =>
      tracksOf(satellite).flatMap((table) => [
        ...versionMappings(table),
        mapperOf(table.source)(table.hashKey, sourceKey(table), "hash"),
        ...own.lineage(table),
      ]),
    identity: satelliteIdentity,
    audit: (scope, table: Satellite) => [
      ...own.auditDuplicates(scope, table),
      orphanRows(scope, table, table.hashKey, table.parent.table),
      ...seedChecks(scope, table),
      ...own.auditContent(scope, table),
    ],
    facts: ({
      parent,
      drivingKey,
      partners,
      splitFrom,
      hashedColumns,
      source,
      otherTracks = [],
      lateRows,
      orphans,
    }: Satellite) => ({
      Parent: { parts: [parent.table] },
      "Driving key": { code: drivingKey.map(({ name }) => name) },
      ...(partners && { Partners: partners }),
      ...(hashedColumns && { "Hashdiff over": { code: hashedColumns.map(({ name }) => name) } }),
      "Loaded from": { parts: [...new Set([source, ...otherTracks.map((track) => track.source)])] },
      ...(splitFrom !== undefined && { "Split from": splitFrom.toLowerCase() }),
      "Late rows": lateRows,
      Orphans: orphans,
    }),
    drawing: ({ parent }: Satellite) => ({ under: parent.table }),
  };
}

/** Whether the model leaves a key out or empty. One that could not be read has been reported. */
export function lacks({ path, given }: Draft<"satellites">, key: keyof typeof given, problems: Problems): boolean {
  return Object.keys(given[key] ?? {}).length === 0 && !problems.isUnreadable([...path, key]);
}

export function requireAttributes(draft: Draft<"satellites">, problems: Problems): void {
  if (!lacks(draft, "attributes", problems)) return;
  const fix = "List them under `attributes`, or use kind status or recordTracking to record keys alone.";
  problems.add("missing-key", [...draft.path, "attributes"], `Satellite "${draft.label}" has no attributes.`, fix);
}

function satelliteIdentity(satellite: Satellite): Identity {
  const { parent } = satellite;
  const sources = new Map<string, Traits>();
  for (const { source, parent: own, hashedColumns, layout } of tracksOf(satellite)) {
    const track = inWords((layout?.constants ?? []).map(([, value]) => value).sort());
    const hashed = satellite.otherTracks && hashedColumns && keyExpression(source, hashedColumns);
    sources.set(source.name, {
      ...sources.get(source.name),
      ...parent.table.kind.keyIdentity(source, parent.table, own.key),
      ...(hashed && {
        [`the hashed expression of the track ${track}`]: `${hashed}${layout?.hashesAsKey ? " as a key" : ""}`,
      }),
    });
  }
  return {
    table: {
      "the kind": satellite.kind.name,
      "the parent": parent.table.table,
      "the child keys": inWords(satellite.childKeys.map(({ name }) => name).sort()),
      "the driving key":
        inWords(satellite.drivingKey.map(({ name }) => name)) + (satellite.partners ? " with many partners" : ""),
      "the hash columns": inWords([satellite.hashKey, satellite.hashdiff]),
    },
    sources: Object.fromEntries(sources),
  };
}
