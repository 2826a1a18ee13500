import type { Check, Scope } from "../../audit/scope";
import { appliedColumn } from "../../layout";
import { copied, mapperOf, type Mapping } from "../../lineage/mappings";
import { shownAs, storageFacts } from "../../marts/facts";
import { DATE_KEY } from "../../marts/keys";
import type { Calendar, FactRole, FactTable } from "../../marts/types";
import { columnOf, sql } from "../../sql";
import type { Fact, MartKind } from "../kind";
import { factQuery, factRows, isAmongDays, linkChildKeys, timeOf } from "./query";

/** A satellite's current rows or events, each with the keys of its dimensions. */
export const FACT: MartKind = {
  title: "Fact",
  plural: "Facts",
  tablePattern: "FCT_{name}",
  workload: "snapshots",
  parents: ({ satellite, roles }: FactTable) => [
    satellite,
    satellite.parent.table,
    ...roles.flatMap(({ hops }) => hops.flatMap(({ link, effectivity }) => [link, effectivity])),
    ...roles.map(({ dimension }) => dimension),
  ],
  query: factQuery,
  lineage: factMappings,
  audit: (scope, fact: FactTable) => [
    rowCount(scope, fact),
    ...fact.roles.map((role) => missingMembers(scope, fact, role)),
    ...fact.calendars.slice(0, 1).map((calendar) => missingDays(scope, fact, calendar)),
  ],
  facts: ({ satellite, measures, roles, calendars, at, targetLag }: FactTable) => ({
    "A row for": satellite.kind.storesEvents ? "each event" : "each current row",
    Satellite: { parts: [satellite] },
    Measures: shownAs(measures),
    "Dated by": at ? { code: [at.name] } : "the applied time",
    Dimensions: {
      lines: [
        ...roles.map(describeRole),
        ...calendars.map((calendar) => [{ code: [DATE_KEY.name] }, "to", { parts: [calendar] }]),
      ],
    },
    ...storageFacts(targetLag),
  }),
  drawing: ({ satellite }: FactTable) => ({ under: satellite.parent.table }),
};

function describeRole({ key, dimension, start, hops }: FactRole): Fact[] {
  const role = hops.at(-1)?.leaves ?? start;
  return [
    { code: [key] },
    "to",
    { parts: [dimension] },
    role && role.name !== dimension.hub.name ? `as ${role.name.toLowerCase()}` : undefined,
    ...(hops.length > 0 ? ["through", { parts: hops.flatMap(({ link, effectivity }) => [link, effectivity]) }] : []),
  ];
}

function factMappings({ satellite, measures, at, roles }: FactTable): Mapping[] {
  return [
    mapperOf(satellite)(DATE_KEY.name, [at ?? { name: appliedColumn(satellite) }], "expression"),
    ...roles.map(({ key, dimension }) => copied(dimension, dimension.key, key)),
    ...linkChildKeys(satellite).map(({ name }) => copied(satellite.parent.table, name)),
    ...satellite.childKeys.map(({ name }) => copied(satellite, name)),
    ...measures.map(({ name, from }) => copied(satellite, from, name)),
  ];
}

function rowCount(scope: Scope, fact: FactTable): Check {
  const isAllowed = fact.targetLag !== undefined;
  const fault = `it does not have one row for each of ${fact.satellite.table}${isAllowed ? ", unless it is only behind" : ""}`;
  const query = sql`
    SELECT TO_VARCHAR(f.found) || ' rows in place of ' || TO_VARCHAR(s.wanted) AS KEY
    FROM (SELECT COUNT(*) AS found FROM ${scope.table(fact)}) f
    CROSS JOIN (SELECT COUNT(*) AS wanted FROM (SELECT 1 AS dv_row ${factRows(scope, fact.satellite)})) s
    WHERE f.found <> s.wanted`;
  return { name: "grain", fault, isAllowed, query };
}

function missingMembers(scope: Scope, fact: FactTable, { key, dimension }: FactRole): Check {
  const query = sql`
    SELECT ${columnOf("f", key)} AS KEY FROM ${scope.table(fact)} f
    WHERE NOT EXISTS (SELECT 1 FROM ${scope.table(dimension)} d WHERE ${columnOf("d", dimension.key)} = ${columnOf("f", key)})`;
  return { name: "grain", fault: `${key} is not in ${dimension.table}, so a join loses rows`, query };
}

function missingDays(scope: Scope, fact: FactTable, calendar: Calendar): Check {
  const query = sql`
    SELECT TO_VARCHAR(dv_day, 'YYYY-MM-DD') AS KEY
    FROM (SELECT ${timeOf(fact)}::DATE AS dv_day ${factRows(scope, fact.satellite)})
    WHERE NOT ${isAmongDays(sql`dv_day`, calendar)}`;
  const fault = `a row's date is not in ${calendar.table}, so it joins the unknown date. Widen its from and to`;
  return { name: "grain", fault, query };
}
