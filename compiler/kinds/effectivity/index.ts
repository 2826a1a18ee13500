import { periodMappings } from "../../adopted/periods";
import { hashdiffCheck } from "../../audit/hashes";
import { duplicates, versionAndLoad } from "../../audit/structure";
import { DRIVING_KEY, END_DATE, START_DATE, extractTime } from "../../layout";
import { deletionColumns, mapperOf } from "../../lineage/mappings";
import type { SatelliteKind } from "../kind";
import { satelliteKind } from "../satellite";
import { misfiled, overlaps, presenceChecks } from "./audit";
import { effectivityLoader } from "./loader";

/** A row each time that a relationship opens or closes. */
export const EFFECTIVITY: SatelliteKind = satelliteKind({
  name: "effectivity",
  title: "Satellite, effectivity",
  modelKeys: ["drivingKey", "partners", "maxDeletes"],
  ownColumns: [START_DATE, END_DATE],
  hasAttributes: false,
  hasTimeline: true,
  storesSets: false,
  storesEvents: false,
  recordsPresence: true,
  barsPit: false,
  check({ path, given }, problems) {
    if (given.hub === undefined) return;
    const cause = "An effectivity satellite says when a relationship held, so its parent is a link.";
    problems.add("misplaced-key", [...path, "hub"], cause, "Name a `link`, or use kind status for a hub.");
  },
  advise: () => {},
  loader: effectivityLoader,
  lineage(satellite) {
    const { parent, source, hashdiff, drivingKey } = satellite;
    if (parent.type !== "link") return [];
    const driving = drivingKey.flatMap((role) => parent.key.roles[parent.table.roles.indexOf(role)]?.columns ?? []);
    const [map, time] = [mapperOf(source), extractTime(satellite) ?? source.appliedAt];
    const ending = [time, ...deletionColumns(source)];
    return periodMappings(satellite, [
      map(DRIVING_KEY, driving, "hash"),
      map(START_DATE.name, [time], "expression"),
      map(END_DATE.name, ending, "expression"),
      map(hashdiff, ending, "hash"),
    ]);
  },
  auditDuplicates: (scope, table) => [duplicates(scope, table, versionAndLoad(table))],
  auditContent: (scope, table) => [
    table.partners === "many" ? misfiled(scope, table) : overlaps(scope, table),
    ...presenceChecks(scope, table),
    hashdiffCheck(scope, table),
  ],
});
