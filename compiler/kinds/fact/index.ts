import type { Check, Scope } from "../../audit/scope";
import { appliedColumn } from "../../layout";
import { copied, mapperOf, type Mapping } from "../../lineage/mappings";
import { shownAs, storageFacts } from "../../marts/facts";
import { DATE_KEY, UNKNOWN_DATE } from "../../marts/keys";
import type { FactRole, FactTable } from "../../marts/types";
import { and, columnOf, id, sql, text } from "../../sql";
import type { Fact, MartKind } from "../kind";
import { factQuery, factRows, linkChildKeys } from "./query";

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
    ...(fact.calendars.length > 0 ? [missingDays(scope, fact)] : []),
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

function missingDays(scope: Scope, fact: FactTable): Check {
  const day = id(DATE_KEY.name);
  const outside = fact.calendars.map(
    ({ from, to }) => sql`${day} NOT BETWEEN ${text(from)}::DATE AND ${text(to)}::DATE`,
  );
  const query = sql`
    SELECT TO_VARCHAR(${day}, 'YYYY-MM-DD') AS KEY FROM ${scope.table(fact)}
    WHERE ${and([sql`${day} <> ${UNKNOWN_DATE}`, ...outside])}`;
  const calendars = fact.calendars.map(({ table }) => table).join(" or ");
  const fault = `${DATE_KEY.name} is not in ${calendars}, so a join loses rows. Widen its from and to`;
  return { name: "grain", fault, query };
}
