// A deployment as plain SQL, for those who apply it without Pulumi.
import { dropObject, typeOf } from "../objects";
import type { TableState } from "../objects/table/compare";
import { altersShape, tableDdl } from "../objects/table/ddl";
import type { Owner, Plan } from "../plan";
import { assess } from "./assess";
import { isOverForeignTable } from "./borrowing";
import { statementsByOwner } from "./by-owner";
import { refusalOf } from "./findings";
import { createFoundation, createSchemas } from "./foundation";
import { guardReadOnly } from "./guards";
import { NOTHING_DEPLOYED, type Live } from "./live";
import { keyOf, leftEntry, objectKey, record, tableEntry, type TableFacts } from "./manifest";
import { recordTables } from "./script-sql";
import { guardSizes } from "./sizes";
import { stagesOf } from "./steps";

export interface Section {
  readonly heading?: string;
  readonly statements: readonly string[];
}

/** The whole deployment, in order. It needs no connection, and is safe to run twice. */
export function deploymentStatements(modelled: Plan): string[] {
  return deploymentSections(modelled).flatMap(({ statements }) => statements);
}

export function deploymentSections(modelled: Plan): Section[] {
  const refusal = refusalOf([...guardReadOnly(modelled), ...guardSizes(modelled)]);
  if (refusal) throw refusal;
  const deployment = assess(withDdlApplied(modelled), NOTHING_DEPLOYED);
  const { views, functions } = deployment.objects;
  // The views and functions of a read-only table may be its owner's, so a script neither replaces nor claims them.
  const unclaimed = new Set(
    [...views, ...functions].filter(({ plan }) => isOverForeignTable(plan)).map(({ record }) => record),
  );
  const records = deployment.records.filter((record) => !unclaimed.has(record));
  const options = { unclaimed, externalDdl: modelled.vault.settings.ddl === "external" };
  return stagesOf({ ...deployment, records })
    .map(({ heading, script }) => ({ heading, statements: script(options).map(String) }))
    .filter(({ statements }) => statements.length > 0);
}

/** The objects of one part of the model, each under its name. They are for reading: no gate stops the graph. */
export function sectionsOf(modelled: Plan, owner: Owner): Section[] {
  const owned = statementsByOwner(assess(withDdlApplied(modelled), NOTHING_DEPLOYED)).get(owner) ?? [];
  return owned.map(({ kind, object, sql }) => ({ heading: `${kind} ${object.name.name}`, statements: [sql] }));
}

/** Whoever runs a script is the one who may change tables. */
export function withDdlApplied(plan: Plan): Plan {
  return { ...plan, vault: { ...plan.vault, settings: { ...plan.vault.settings, ddl: "apply" } } };
}

/** Only the DDL that the tables need, whatever `vault.ddl` says. A change that no DDL can make is refused. */
export function pendingStatements(modelled: Plan, live: Live): string[] {
  const { plan, foundation, tables, findings, entry } = assess(withDdlApplied(modelled), live, { adopt: true });
  const refusal = refusalOf(findings);
  if (refusal) throw refusal;
  const needed = tables.filter((table) => table.needed.some(altersShape));
  const { settings } = plan.vault;
  return [
    ...(foundation === live.manifest.foundation ? [] : createSchemas(settings, foundation.facts.creates)),
    ...(needed.length > 0
      ? entry.facts.drops
          .filter((object) => typeOf(object).turnsInto?.includes("table"))
          .map((object) => dropObject(settings.database, object))
      : []),
    ...needed.flatMap((table) =>
      tableDdl(
        // Only a deployment attaches policies: it stops the loads first, and lets their role through.
        { ...table.plan, personal: undefined },
        table.needed.filter(({ kind }) => !["empty", "mask", "unmask"].includes(kind)),
      ),
    ),
  ].map(String);
}

/**
 * Enters existing tables in the manifest, so that a deployment accepts their rows. Check their hashes first.
 * Those that are not `chosen` are noted as left for later.
 */
export function adoptionStatements(modelled: Plan, live: Live, chosen?: ReadonlySet<Owner>): string[] {
  const left = modelled.tables
    .filter((table) => table.role === "vault" && chosen?.has(table.owner) === false)
    .filter(
      (table) => live.tables.has(objectKey(keyOf("table", table))) && !live.manifest.tables.has(tableEntry(table)),
    )
    .map(({ name }) => name.name);
  const manifest = { ...live.manifest, left: new Set(left) };
  const deployment = assess(withDdlApplied(modelled), { ...live, manifest }, { adopt: true });
  const refusal = refusalOf(deployment.findings);
  if (refusal) throw refusal;
  const { plan, foundation, tables } = deployment;
  const existing = tables.filter(({ plan: table, needed, entry }) => {
    return (
      table.role === "vault" && !live.manifest.tables.has(entry.entry) && !needed.some(({ kind }) => kind === "create")
    );
  });
  const asFound = existing.map((table) => ({ ...table, entry: { ...table.entry, facts: asItStands(table) } }));
  const { settings } = plan.vault;
  const notes = left.map((name) => ({ entry: leftEntry(name), revision: 1, facts: {} }));
  return [
    ...createFoundation(settings, foundation.facts.creates),
    ...(notes.length > 0 ? [record(settings, notes)] : []),
    ...recordTables(deployment, asFound),
  ].map(String);
}

/** Adopting changes no table: the columns that it lacks are left for the next deployment to add. */
function asItStands({ entry: { facts }, needed }: TableState): TableFacts {
  const lacking = new Set(needed.flatMap((change) => (change.kind === "add" ? change.column.name : [])));
  const widened = new Set(needed.flatMap((change) => (change.kind === "widen" ? change.column.name : [])));
  const columns = facts.columns.filter(({ name }) => !lacking.has(name) && !widened.has(name));
  return { ...facts, columns, added: [], seeds: [], comments: {}, tracked: false, personal: undefined, changes: [] };
}
