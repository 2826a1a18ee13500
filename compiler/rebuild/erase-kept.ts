// Erasure in the tables that a migration or an undo has kept. They are in the hashes and names of the model of their time.

import { QUARANTINE } from "../bookkeeping";
import { compile } from "../compile";
import { Context } from "../context";
import type { Manifest } from "../deployment/manifest";
import { retainedColumns } from "../deployment/masking";
import { EARLIER_ROWS } from "../editions/editions";
import { inUtilities, inVault, sightingsTable } from "../names";
import type { Plan } from "../plan";
import { holdsLanded, holdsQuarantined, landingOf, sourceHoldings } from "../privacy/erase-landed";
import { storedHoldings } from "../privacy/erase-stored";
import type { Erased } from "../privacy/erasures";
import { occurrencesOf, type Declaration } from "../privacy/people";
import type { Reach } from "../privacy/reach";
import { and, columnOf, id, list, objectId, or, sql, type Sql } from "../sql";
import type { ObjectName, Vault } from "../vault";

export interface KeptErasure {
  readonly name: ObjectName;
  /** Holds for the rows `t` that it changes. */
  readonly condition: Sql;
  readonly statement: Sql;
  /** Whether those rows are hers, and not just any that may be. */
  readonly isCounted: boolean;
}

/** An earlier model, in which all that today's calls personal is so too. */
export function earlierPlan(earlier: Vault, manifest: Manifest, today: Vault): Plan {
  const added = (today.personal ?? []).flatMap(({ source: { name }, column, hubs, people }): Declaration | [] => {
    const source = earlier.sources.find((each) => each.name === name);
    const isDeclared = earlier.personal?.some((each) => each.source === source && each.column === column);
    if (!source || isDeclared || ![...source.columns, ...source.derived].some((each) => each.name === column))
      return [];
    const columnsOf = ({ key }: Declaration["people"][number]): string => key.columns.map((each) => each.name).join();
    return {
      source,
      column,
      hubs: earlier.hubs.filter((hub) => hubs.some((each) => each.name === hub.name)),
      people: people.flatMap(
        (person) =>
          occurrencesOf(earlier, source).find(
            (each) => each.hub.name === person.hub.name && columnsOf(each) === columnsOf(person),
          ) ?? [],
      ),
    };
  });
  const personal = [...(earlier.personal ?? []), ...added];
  const vault = personal.length > 0 ? { ...earlier, personal } : earlier;
  return compile(vault, {}, undefined, retainedColumns(compile(vault).tables, manifest));
}

/**
 * Her values become null and their hashdiffs zeros, and her sighted, landed and quarantined rows go.
 * `kept` says where a table was kept, if it was. `asItWas` gives a link's rows of that time.
 */
export function keptErasures(
  plan: Plan,
  erased: Erased,
  kept: (table: ObjectName) => ObjectName | undefined,
  asItWas: (table: ObjectName) => ObjectName,
): KeptErasure[] {
  const { vault } = plan;
  const { settings } = vault;
  const context = new Context(vault);
  const deletion = (table: ObjectName | undefined, conditions: readonly Sql[], isCounted = true): KeptErasure[] => {
    const [name, condition] = [table && kept(table), or(conditions.map((each) => sql`(${each})`))];
    return name && conditions.length > 0
      ? [{ name, condition, isCounted, statement: sql`DELETE FROM ${objectId(name)} t WHERE ${condition}` }]
      : [];
  };
  const isHers = ({ hub, column, through }: Reach): Sql => {
    if (!through) return sql`${columnOf("t", column)} IN (${erased(hub)})`;
    const link = objectId(asItWas(inVault(settings, through.link.table)));
    const paired = and([sql`${id(through.person)} IN (${erased(hub)})`, context.hashing.isReal(id(through.column))]);
    return sql`${columnOf("t", column)} IN (SELECT ${id(through.column)} FROM ${link} WHERE ${paired})`;
  };

  const stored = storedHoldings(plan).flatMap(({ table, holdings }) => {
    const name = kept(inVault(settings, table.table));
    const hashdiff =
      "hashdiff" in table && !table.layout?.lacksHashdiff && sql`${id(table.hashdiff)} = ${context.hashing.unknown}`;
    const updates = holdings.flatMap(({ columns, reaches }) => {
      // A set's hashdiff covers the values of all its rows.
      const isLeft = [
        ...columns.map((column) => sql`${columnOf("t", column)} IS NOT NULL`),
        hashdiff && sql`NOT ${hashdiff}`,
      ];
      const condition = sql`(${or(reaches.map(isHers))}) AND (${or(isLeft)})`;
      const nulls = list([...columns.map((column) => sql`${id(column)} = NULL`), hashdiff]);
      return name
        ? {
            name,
            condition,
            isCounted: true,
            statement: sql`UPDATE ${objectId(name)} t SET ${nulls} WHERE ${condition}`,
          }
        : [];
    });
    const reaches = holdings.flatMap((holding) => holding.reaches);
    return [...updates, ...deletion(sightingsTable(settings, table.table), reaches.map(isHers), false)];
  });

  const quarantine = inUtilities(settings, QUARANTINE);
  const schemas = { ...settings.schemas, utilities: kept(quarantine)?.schema ?? "" };
  const aside = new Context({ ...vault, settings: { ...settings, schemas } });
  const bySource = vault.sources.map((source) => ({ source, holdings: sourceHoldings(plan, source) }));
  return [
    ...stored,
    ...bySource.flatMap(({ source, holdings }) =>
      deletion(
        landingOf(source),
        holdings.map((each) => holdsLanded(context, source, each, erased)),
      ),
    ),
    ...deletion(
      quarantine,
      bySource.flatMap(({ source, holdings }) => holdings.map((each) => holdsQuarantined(aside, source, each, erased))),
    ),
    // A hash of a whole row does not say whose it is.
    ...deletion(inUtilities(settings, EARLIER_ROWS), [sql`TRUE`], false),
  ];
}
