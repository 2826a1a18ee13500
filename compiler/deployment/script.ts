// A deployment as plain SQL, for those who apply it without Pulumi.
import type { Plan } from "../plan";
import { id, immediate, list, objectId, sql, text, type Sql } from "../sql";
import { assess, type Deployment } from "./assess";
import { failIfAttached } from "./attachments";
import { chunks } from "./blocks";
import { isOverForeignTable } from "./borrowing";
import { refusalOf } from "./findings";
import { closeGate, openGate } from "./gate";
import { guardReadOnly } from "./guards";
import { NOTHING_DEPLOYED, type Live } from "./live";
import { manifestTable, record, rewrite, type DeployedObject, type TableFacts } from "./manifest";
import { createObject, dropObject } from "../objects";
import type { Existing } from "../objects/ddl";
import { createFoundation, createSchemas } from "./foundation";
import { guardSizes } from "./sizes";
import { sourceStatements } from "./source-steps";
import { completion, inventory } from "./step-sql";
import { altersShape, changeDdl, tableDdl } from "../objects/table/ddl";
import { isBookkeeping, type TableState } from "../objects/table/compare";

const ENTRIES_PER_STATEMENT = 100;

/** The whole deployment, in order. It needs no connection, and is safe to run twice. */
export function deploymentStatements(modelled: Plan): string[] {
  const refusal = refusalOf([...guardReadOnly(modelled), ...guardSizes(modelled)]);
  if (refusal) throw refusal;
  const deployment = assess(withDdlApplied(modelled), NOTHING_DEPLOYED);
  const { plan, foundation, tables, objects, entry } = deployment;
  const { settings } = plan.vault;
  const ours = tables.filter((table) => modelled.vault.settings.ddl !== "external" || isBookkeeping(table.plan));
  const warehouse = settings.warehouses.keys.kind === "existing" ? settings.warehouses.keys : plan.warehouses[0];
  const children = objects.tasks.filter((task) => task.plan.role !== "root");
  // The views and functions of a read-only table may be its owner's, so a script neither replaces nor claims them.
  const unclaimed = new Set(
    [...objects.views, ...objects.functions].filter((each) => isOverForeignTable(each.plan)).map((each) => each.record),
  );
  const existing = (each: { record: DeployedObject }): Existing => (unclaimed.has(each.record) ? "keep" : "replace");
  const records = deployment.records.filter((each) => !unclaimed.has(each));

  return [
    ...objects.warehouses.map((each) => createObject(each)),
    ...(warehouse ? [sql`USE WAREHOUSE ${id(warehouse.name)}`] : []),
    ...createFoundation(settings, foundation.facts.creates),
    immediate(refuseOtherVersions(deployment)),
    ...failIfAttached(settings.database, records).map((guard) => immediate(guard)),
    immediate(closeGate(settings, entry.revision)),
    ...ours.map((table) => changeDdl(table.plan, { kind: "create" })),
    ...tables.flatMap((table) => table.plan.seeds.map(({ insert }) => insert)),
    ...recordTables(deployment, tables),
    ...objects.functions.map((each) => createObject(each, existing(each))),
    ...objects.dynamicTables.map((each) => createObject(each)),
    ...objects.views.map((each) => createObject(each, existing(each))),
    ...objects.streams.map((each) => createObject(each)),
    ...objects.tasks.map((each) => createObject(each)),
    ...children.map((task) => sql`ALTER TASK ${objectId(task.plan.name)} RESUME`),
    ...sourceStatements(settings, deployment.sources).flat(),
    ...inventory({ ...deployment, records }).flatMap((part) => rewrite(settings, part)),
    ...completion(deployment),
    immediate(openGate(settings)),
    ...(plan.wake === undefined ? [] : [plan.wake]),
  ].map(String);
}

/** Whoever runs a script is the one who may change tables. */
function withDdlApplied(plan: Plan): Plan {
  return { ...plan, vault: { ...plan.vault, settings: { ...plan.vault.settings, ddl: "apply" } } };
}

/** A script cannot compare tables with the model, so it must not run over those of another model. */
function refuseOtherVersions({ plan, tables, sources }: Deployment): Sql {
  const entries = [...tables, ...sources].map(({ entry }) => entry);
  return sql`
    DECLARE
      other_version EXCEPTION (-20104, 'This database holds tables of another version of the model. Deploy with dv up, which checks each change.');
    BEGIN
      IF (EXISTS (
        SELECT 1 FROM ${manifestTable(plan.vault.settings)}
        WHERE "ENTRY" IN (${list(entries.map(({ entry }) => text(entry)))})
          AND PARSE_JSON("FACTS"):shape::VARCHAR NOT IN (${list(entries.map(({ facts }) => text(facts.shape)))})
      )) THEN
        RAISE other_version;
      END IF;
    END`;
}

function recordTables({ plan, foundation }: Deployment, tables: readonly TableState[]): Sql[] {
  const entries = [foundation, ...tables.map(({ entry }) => entry)];
  return chunks(entries, ENTRIES_PER_STATEMENT).map((part) => record(plan.vault.settings, part));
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
          .filter(({ kind }) => kind === "dynamic table")
          .map((object) => dropObject(settings.database, object))
      : []),
    ...needed.flatMap((table) =>
      tableDdl(
        table.plan,
        table.needed.filter(({ kind }) => kind !== "empty"),
      ),
    ),
  ].map(String);
}

/** Enters existing tables in the manifest, so that a deployment accepts their rows. Check their hashes first. */
export function adoptionStatements(modelled: Plan, live: Live): string[] {
  const deployment = assess(withDdlApplied(modelled), live, { adopt: true });
  const refusal = refusalOf(deployment.findings);
  if (refusal) throw refusal;
  const { plan, foundation, tables } = deployment;
  const existing = tables.filter(({ plan: table, needed, entry }) => {
    return (
      table.role === "vault" && !live.manifest.tables.has(entry.entry) && !needed.some(({ kind }) => kind === "create")
    );
  });
  const asFound = existing.map((table) => ({ ...table, entry: { ...table.entry, facts: asItStands(table) } }));
  return [...createFoundation(plan.vault.settings, foundation.facts.creates), ...recordTables(deployment, asFound)].map(
    String,
  );
}

/** Adopting changes no table: the columns that it lacks are left for the next deployment to add. */
function asItStands({ entry: { facts }, needed }: TableState): TableFacts {
  const lacking = new Set(needed.flatMap((change) => (change.kind === "add" ? change.column.name : [])));
  const widened = new Set(needed.flatMap((change) => (change.kind === "widen" ? change.column.name : [])));
  const columns = facts.columns.filter(({ name }) => !lacking.has(name) && !widened.has(name));
  return { ...facts, columns, added: [], seeds: [], comments: {}, tracked: false, changes: [] };
}
