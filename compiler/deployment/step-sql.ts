// The SQL of the steps that a deployment runs itself, as opposed to the objects that the provider manages.
import { martComments } from "../marts/plan";
import { immediate, raw, sql, text, type Sql } from "../sql";
import { recordAdditions, restoreAdditions } from "./additions";
import type { Content, Deployment } from "./assess";
import { failIfAttached } from "./attachments";
import { block, chunks, unlessGone, when } from "./blocks";
import { createFoundation } from "./foundation";
import { closeGate, markReady, openGate, openGateIfWhole, shutDown, stopGraph, suspendRoot } from "./gate";
import { createRole, createWarehouse, grantsTo, revocationsFrom, rolesOf, type Role } from "./grants";
import { OBJECTS, keyOf, objectKey, record, rewrite, unrecorded, manifestTable, type Entry } from "./manifest";
import { dropPolicies, ownMaskClauses, policiesStep } from "./masking";
import { MODEL, modelEntries } from "./model-entries";
import { createObject, dropObject, fingerprints, teardownDrops, typeOf, type Objects } from "../objects";
import { failForMonitor } from "../objects/warehouse";
import { digest } from "../objects/seal";
import { sourceStatements } from "./source-steps";
import { tableDdl } from "../objects/table/ddl";
import type { TableState } from "../objects/table/compare";

/** Keeps each statement that writes the list of objects well under Snowflake's 1 MB. */
export const OBJECTS_PER_ENTRY = 1500;

export function foundationStep({ plan, foundation }: Content): string {
  const { settings } = plan.vault;
  return immediate(block([...createFoundation(settings, foundation.facts.creates), record(settings, [foundation])]));
}

/** A vault that moves to another database must first stop the graph that it leaves behind. */
export function foundationRevert({ plan }: Content): string {
  return immediate(unlessGone([suspendRoot(plan.vault.settings)]));
}

/** A stack that has lost its state runs every step again, so a revision's changes are guarded by its entry. */
export function tableStep({ plan: { vault }, routines }: Content, { plan, entry }: TableState): string {
  const changes = tableDdl(plan, entry.facts.changes);
  const seeds = plan.seeds.map(({ insert }) => raw(insert));
  const creates = entry.facts.changes.every(({ kind }) => kind === "create");
  const guarded = creates ? changes : [when(unrecorded(vault.settings, entry), changes)];
  return immediate(
    block([
      ...guarded,
      ...seeds,
      ...(routines.get(objectKey(keyOf("table", plan))) ?? []).map((each) => createObject(each)),
      record(vault.settings, [entry]),
    ]),
  );
}

/** The revision is in the text so that the function is made again in a database that was. */
export function functionStep({ foundation }: Content, deployed: Objects["functions"][number]): string {
  return `-- Revision ${foundation.revision}\n${createObject(deployed)}`;
}

export function functionRevert({ plan, record }: Objects["functions"][number]): string {
  return immediate(unlessGone([dropObject(plan.name.database, record)]));
}

const revoking = (revocations: readonly Sql[]): Sql[] => revocations.map((revocation) => unlessGone([revocation]));

/** Where a grant can leave while its role stays, the text follows the grants, so that the old step's revert runs. */
export function rolesStep(roles: readonly Role[]): string {
  const [first] = roles;
  if (first && roles.length === 1 && !first.barred) return String(createRole(first));
  return immediate(sql`
    -- Grants ${raw(digest(roles.flatMap(grantsTo).join()))}
    ${block([...roles.map(createRole), ...barring(roles)])}`);
}

/** Whatever became of the step that granted them. */
export function barring(roles: readonly Role[]): Sql[] {
  return revoking(roles.flatMap((role) => revocationsFrom({ ...role, grants: role.barred ?? [] })));
}

export function rolesRevert(roles: readonly Role[]): string {
  return immediate(block(revoking(roles.flatMap(revocationsFrom))));
}

/** Any change to the deployment changes this, and so replaces the gates. */
export function contentDigest(content: Content): string {
  const { plan, objects, tables, records } = content;
  const { settings } = plan.vault;
  const parts = [
    foundationStep(content),
    ...tables.map((table) => tableStep(content, table)),
    ...objects.functions.map((deployed) => functionStep(content, deployed)),
    ...fingerprints(objects),
    ...[policiesStep(content) ?? []].flat(),
    ...rolesOf(plan).flatMap(grantsTo),
    ...martComments(plan.vault),
    JSON.stringify(records),
    ...sourceStatements(settings, content.sources, plan.policies.length > 0).flat(),
    [closeGate(settings, 0), openGateIfWhole(settings, 0), plan.wake],
  ];
  return digest(parts.map((part) => digest(String(part))).join());
}

function stamped({ entry }: Deployment, body: Sql): string {
  return immediate(sql`
    -- Revision ${entry.revision}, deployment ${raw(entry.facts.digest)}
    ${body}`);
}

export function gateStep(deployment: Deployment): string {
  const { plan, entry } = deployment;
  const { settings } = plan.vault;
  const drops = entry.facts.drops
    .filter((object) => !typeOf(object).drops.last)
    .map((object) => dropObject(settings.database, object));
  const once = when(unrecorded(settings, entry), [...recordAdditions(deployment), ...drops]);
  return stamped(deployment, block([closeGate(settings, entry.revision), once]));
}

export function gateRevert({ plan }: Content): string {
  return immediate(openGate(plan.vault.settings));
}

/** The provider resumes a root that it has updated. */
export function secondGateStep(deployment: Deployment): string {
  return stamped(deployment, stopGraph(deployment.plan.vault.settings));
}

/** The provider's CREATE fails on an object that exists. None of these holds a row of the vault. */
export function adoptionStep(deployment: Deployment): string {
  const { plan, leftovers, live, entry } = deployment;
  const { settings } = plan.vault;
  const monitored = leftovers.find((object) => live.objects.get(objectKey(object))?.settings?.RESOURCE_MONITOR);
  return immediate(
    block([
      monitored && failForMonitor(monitored.name),
      ...failIfAttached(settings.database, leftovers, ownMaskClauses(deployment)),
      leftovers.length > 0 && closeGate(settings, entry.revision),
      ...leftovers.map((object) => dropObject(settings.database, object)),
    ]),
  );
}

/** The sources come first: until they are recorded, the old list of objects must say what each table was loaded from. */
export function inventoryParts({ plan, records, sources, entry: { revision } }: Deployment): Sql[][] {
  const { settings } = plan.vault;
  const objects = chunks(records, OBJECTS_PER_ENTRY).map((facts, index) => ({
    entry: `${OBJECTS}${index + 1}`,
    revision,
    facts,
  }));
  const entries: Entry<unknown>[] = [...objects, ...modelEntries(plan.vault, revision)];
  const [first = [], ...others] = entries.map((entry) => rewrite(settings, entry));
  const batches = sourceStatements(settings, sources, plan.policies.length > 0);
  return [...batches.slice(0, -1), [...(batches.at(-1) ?? []), ...first], ...others];
}

/** Comments and grants, then the manifest's word that this revision is whole. */
export function completion(deployment: Deployment): Sql[] {
  const { plan, entry } = deployment;
  const { settings } = plan.vault;
  return [
    ...martComments(plan.vault),
    ...dropPolicies(deployment),
    ...rolesOf(plan).flatMap((role) => [createRole(role), ...createWarehouse(role), ...grantsTo(role)]),
    ...[OBJECTS, MODEL].map(
      (prefix) =>
        sql`DELETE FROM ${manifestTable(settings)} WHERE STARTSWITH("ENTRY", ${text(prefix)}) AND "REVISION" <> ${entry.revision}`,
    ),
    ...rewrite(settings, entry),
    markReady(settings, settings.paused),
  ];
}

export function activationStep(deployment: Deployment): string {
  const { plan, objects } = deployment;
  const restored = when(unrecorded(plan.vault.settings, deployment.entry), restoreAdditions(deployment));
  const wake = plan.wake !== undefined && raw(plan.wake);
  return stamped(
    deployment,
    block([restored, ...completion(deployment), wake, openGateIfWhole(plan.vault.settings, objects.tasks.length)]),
  );
}

/** Runs first in a destroy. It drops what no resource of its own will. */
export function teardownStep({ plan, objects }: Content): string {
  const { settings } = plan.vault;
  const drops = teardownDrops(objects).map((object) => dropObject(settings.database, object));
  return immediate(block([shutDown(settings), drops.length > 0 && unlessGone(drops)]));
}
