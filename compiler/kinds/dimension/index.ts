import type { Check, Scope } from "../../audit/scope";
import { appliedColumn } from "../../layout";
import { copied, mapperOf, type Mapping } from "../../lineage/mappings";
import { shownAs, storageFacts } from "../../marts/facts";
import { memberOf } from "../../marts/keys";
import type { Dimension } from "../../marts/types";
import { countWhere, id, sql } from "../../sql";
import type { Column, Satellite } from "../../vault";
import type { MartKind } from "../kind";
import { STATUS } from "../status";
import { IS_CURRENT, IS_DELETED, VALID_FROM, VALID_TO } from "./columns";
import { dimensionQuery } from "./query";

/** A hub's keys with attributes from its satellites: as they are now, or through time. */
export const DIMENSION: MartKind = {
  title: "Dimension",
  plural: "Dimensions",
  tablePattern: "DIM_{name}",
  workload: "snapshots",
  parents: (dimension: Dimension) => [
    dimension.hub,
    ...satellitesOf(dimension),
    ...dimension.lookups.map(({ reference }) => reference),
  ],
  query: dimensionQuery,
  lineage: dimensionMappings,
  audit: grainChecks,
  facts: ({ hub, keepsHistory, parts, status, lookups, targetLag }: Dimension) => ({
    Hub: { parts: [hub] },
    Type: keepsHistory ? "2: a row for each change" : "1: a row for each key",
    Attributes: {
      lines: parts.map(({ satellite, attributes }) => [shownAs(attributes), "from", { parts: [satellite] }]),
    },
    Status: status && { parts: [status] },
    Lookups: {
      lines: lookups.map(({ reference, by, attributes }) => [
        shownAs(attributes),
        "from",
        { parts: [reference] },
        "by",
        { code: by.map(({ name }) => name) },
      ]),
    },
    ...storageFacts(targetLag),
  }),
  drawing: ({ hub, keepsHistory }: Dimension) => ({ under: hub, note: keepsHistory ? "type 2" : "type 1" }),
};

function satellitesOf({ parts, status }: Dimension): Satellite[] {
  return [...parts.map(({ satellite }) => satellite), ...(status ? [status] : [])];
}

function dimensionMappings(dimension: Dimension): Mapping[] {
  const { hub, key, parts, status, lookups, keepsHistory } = dimension;
  const shown = [
    ...hub.keys.map((name) => copied(hub, name)),
    ...parts.flatMap(({ satellite, attributes }) => attributes.map(({ name, from }) => copied(satellite, from, name))),
  ];
  // A label gives its code away, so it comes from the code as well.
  const fromCode = (label: string, code: Column): Mapping[] =>
    shown.filter(({ column }) => column === code.name).map((each) => ({ ...each, column: label, via: "expression" }));
  const labels = lookups.flatMap(({ reference, by, attributes }) =>
    attributes.flatMap(({ name, from }) => [
      copied(reference, from, name),
      ...by.flatMap((code) => fromCode(name, code)),
    ]),
  );
  const dated = keepsHistory ? [key, VALID_FROM.name, VALID_TO.name, IS_CURRENT.name] : [];
  const times = [hub, ...satellitesOf(dimension)].flatMap((table) =>
    dated.map((column) => mapperOf(table)(column, [{ name: appliedColumn(table) }], "expression")),
  );
  return [
    mapperOf(hub)(key, [{ name: hub.hashKey }], "expression"),
    ...shown,
    ...labels,
    ...(status ? [mapperOf(status)(IS_DELETED.name, [STATUS], "expression")] : []),
    ...times,
  ];
}

function grainChecks(scope: Scope, dimension: Dimension): Check[] {
  const [table, key] = [scope.table(dimension), id(dimension.key)];
  const repeated: Check = {
    name: "grain",
    fault: `${dimension.key} is not unique, so a fact that joins it counts twice`,
    query: sql`SELECT ${key} AS KEY FROM ${table} GROUP BY ${key} HAVING COUNT(*) > 1`,
  };
  if (!dimension.keepsHistory) return [repeated];
  const member = memberOf(scope, key);
  const query = sql`
    SELECT dv_member AS KEY
    FROM (
      SELECT ${member} AS dv_member, ${id(IS_CURRENT.name)} AS dv_is_current,
        ${id(VALID_TO.name)} <> LEAD(${id(VALID_FROM.name)}) OVER (PARTITION BY ${member} ORDER BY ${id(VALID_FROM.name)}) AS dv_is_broken
      FROM ${table}
    )
    GROUP BY dv_member
    HAVING ${countWhere(sql`dv_is_current`)} <> 1 OR ${countWhere(sql`dv_is_broken`)} > 0`;
  return [
    repeated,
    { name: "grain", fault: "a key's versions overlap, leave a gap, or do not end in one current row", query },
  ];
}
