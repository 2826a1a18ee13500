import type { Context } from "../../context";
import { appliedColumn } from "../../layout";
import { inVault, pitView } from "../../names";
import type { ViewPlan } from "../../plan";
import { SNAPSHOT_DATE } from "../../snapshots/calendar";
import { and, id, lines, list, sql, type Sql } from "../../sql";
import type { Hub, Pit, Satellite } from "../../vault";
import { pointer } from "./content";

/** A column of the view. `owner` goes in front of its name where that occurs twice. */
interface Shown {
  readonly alias: Sql;
  readonly owner: string;
  readonly name: string;
}

/** One name to select from: a PIT table with its business keys and its satellites' attributes. */
export function planPitView(context: Context, pit: Pit, table: string): ViewPlan {
  const { settings } = context;
  const { subject, childKeys } = pit;
  const joined = pit.satellites
    .map((satellite) => ({
      satellite,
      columns: [...satellite.kind.ownColumns, ...satellite.attributes, ...context.historyOf(satellite).retired],
    }))
    .filter(({ columns }) => columns.length > 0);
  const roles = "roles" in subject ? subject.roles : [];
  const ownKeys = "roles" in subject ? subject.childKeys : keysOf(subject);
  const keys: Shown[] = [
    ...roles.flatMap(({ name: owner, hub }, index) =>
      keysOf(hub).map((name) => ({ alias: sql`r${index + 1}`, owner, name })),
    ),
    ...ownKeys.map((name) => ({ alias: sql`h`, owner: subject.name, name })),
    ...childKeys.map(({ name }) => ({ alias: sql`p`, owner: "CHILD", name })),
  ];
  const attributes = joined.flatMap(({ satellite, columns }, index) =>
    columns.map(({ name }): Shown => ({ alias: sql`s${index + 1}`, owner: satellite.name, name })),
  );
  const fixed = [SNAPSHOT_DATE, subject.hashKey];
  const nameOf = uniqueNames([...fixed, ...[...keys, ...attributes].map(({ name }) => name)]);
  const shown = ({ alias, owner, name }: Shown): Sql => {
    const unique = nameOf(owner, name);
    return sql`${alias}.${id(name)}${unique !== name && sql` AS ${id(unique)}`}`;
  };
  // A key yields its name only to another key.
  const isContested = (key: Shown): boolean =>
    fixed.includes(key.name) || keys.some((other) => other !== key && other.name === key.name);
  const selected = [
    ...fixed.map((name) => sql`p.${id(name)}`),
    ...keys.map((key) => (isContested(key) ? shown(key) : sql`${key.alias}.${id(key.name)}`)),
    ...attributes.map(shown),
  ];
  const roleJoins = roles.map(
    ({ hub, hashKey }, index) =>
      sql`LEFT JOIN ${context.table(hub)} r${index + 1} ON r${index + 1}.${id(hub.hashKey)} = h.${id(hashKey)}`,
  );

  // Outer joins, so that a vault whose ghosts are dated differently loses no row.
  const joinOf = (satellite: Satellite, alias: Sql): Sql => {
    const { hashKey, applied, loaded } = pointer(satellite);
    return sql`
      LEFT JOIN ${context.table(satellite)} ${alias}
        ON ${and([
          sql`${alias}.${id(satellite.hashKey)} = p.${id(hashKey)}`,
          sql`${alias}.${id(appliedColumn(satellite))} = p.${id(applied)}`,
          sql`${alias}.${id(satellite.audit.loaded)} = p.${id(loaded)}`,
          ...satellite.childKeys.map(({ name }) => sql`${alias}.${id(name)} IS NOT DISTINCT FROM p.${id(name)}`),
        ])}`;
  };
  const query = sql`
    SELECT ${list(selected)}
    FROM ${context.table({ table })} p
    JOIN ${context.table(subject)} h ON h.${id(subject.hashKey)} = p.${id(subject.hashKey)}
    ${lines(roleJoins)}
    ${lines(joined.map(({ satellite }, index) => joinOf(satellite, sql`s${index + 1}`)))}`;
  const read = [subject, ...new Set(roles.map(({ hub }) => hub)), ...joined.map(({ satellite }) => satellite)];

  return {
    name: pitView(settings, table),
    owner: pit,
    comment: pit.description,
    role: "snapshot",
    query: String(query),
    reads: [table, ...read.map((each) => each.table)].map((name) => inVault(settings, name)),
    changeTracking: false,
  };
}

function keysOf({ keys, audit }: Hub): string[] {
  return [...keys, ...(audit.collisionCode === undefined ? [] : [audit.collisionCode])];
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
