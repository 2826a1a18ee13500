import type { Context } from "../../context";
import { appliedColumn, payloadColumns } from "../../layout";
import { inVault, pitView } from "../../names";
import type { ViewPlan } from "../../plan";
import { SNAPSHOT_DATE } from "../../snapshots/calendar";
import { and, id, lines, list, sql, type Sql } from "../../sql";
import type { Pit, Satellite } from "../../vault";
import { pointer } from "./content";

/** One name to select from: a PIT table with its hub's keys and its satellites' attributes. */
export function planPitView(context: Context, pit: Pit, table: string): ViewPlan {
  const { settings } = context;
  const { hub } = pit;
  const joined = pit.satellites
    .map((satellite) => ({
      satellite,
      columns: [...payloadColumns(satellite), ...context.historyOf(satellite).retired],
    }))
    .filter(({ columns }) => columns.length > 0);
  const keys = [...hub.keys, ...(hub.audit.collisionCode === undefined ? [] : [hub.audit.collisionCode])];
  const nameOf = uniqueNames([
    SNAPSHOT_DATE,
    hub.hashKey,
    ...keys,
    ...joined.flatMap(({ columns }) => columns.map(({ name }) => name)),
  ]);
  const shown = (alias: Sql, owner: string, name: string): Sql => {
    const unique = nameOf(owner, name);
    return sql`${alias}.${id(name)}${unique !== name && sql` AS ${id(unique)}`}`;
  };
  const selected = [
    sql`p.${id(SNAPSHOT_DATE)}`,
    sql`p.${id(hub.hashKey)}`,
    ...keys.map((key) => (key === SNAPSHOT_DATE ? shown(sql`h`, hub.name, key) : sql`h.${id(key)}`)),
    ...joined.flatMap(({ satellite, columns }, index) =>
      columns.map(({ name }) => shown(sql`s${index + 1}`, satellite.name, name)),
    ),
  ];

  // Outer joins, so that a vault whose ghosts are dated differently loses no row.
  const joinOf = (satellite: Satellite, alias: Sql): Sql => {
    const { hashKey, applied, loaded } = pointer(satellite);
    return sql`
      LEFT JOIN ${context.table(satellite)} ${alias}
        ON ${and([
          sql`${alias}.${id(satellite.hashKey)} = p.${id(hashKey)}`,
          sql`${alias}.${id(appliedColumn(satellite))} = p.${id(applied)}`,
          sql`${alias}.${id(satellite.audit.loaded)} = p.${id(loaded)}`,
        ])}`;
  };
  const query = sql`
    SELECT ${list(selected)}
    FROM ${context.table({ table })} p
    JOIN ${context.table(hub)} h ON h.${id(hub.hashKey)} = p.${id(hub.hashKey)}
    ${lines(joined.map(({ satellite }, index) => joinOf(satellite, sql`s${index + 1}`)))}`;

  return {
    name: pitView(settings, table),
    owner: pit,
    comment: pit.description,
    role: "snapshot",
    query: String(query),
    reads: [table, hub.table, ...joined.map(({ satellite }) => satellite.table)].map((name) => inVault(settings, name)),
    changeTracking: false,
  };
}

/** A name that occurs once stays as it is. Any other gets its owner's name in front, until it is unique. */
function uniqueNames(all: readonly string[]): (owner: string, name: string) => string {
  const counts = new Map<string, number>();
  for (const name of all) counts.set(name, (counts.get(name) ?? 0) + 1);
  return (owner, name) => {
    if (counts.get(name) === 1) return name;
    let unique = name;
    while (counts.has(unique)) unique = `${owner}_${unique}`;
    counts.set(unique, Infinity);
    return unique;
  };
}
