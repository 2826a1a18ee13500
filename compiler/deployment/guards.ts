// Reasons to refuse a deployment that concern the vault as a whole.
import { martsOf } from "../marts/plan";
import { typeOf } from "../objects";
import type { Plan } from "../plan";
import { isOverForeignTable } from "./borrowing";
import { objectLabel, refusal, type Finding } from "./findings";
import { deployedKeys, type Live, type LiveObject } from "./live";
import { bareKey, keyOf, objectKey, type DeployedObject } from "./manifest";

export function guardReadOnly({ vault, graphs, dynamicTables }: Plan): Finding[] {
  if (!vault.settings.readOnly || graphs.length + dynamicTables.length + martsOf(vault).length > 0) return [];
  const reason =
    "The vault is readOnly: somebody else loads it, and there is nothing to deploy. " +
    "Add a derived source, a PIT, a bridge or a mart on top of it, or remove vault.readOnly.";
  return [refusal(vault.settings.name, reason)];
}

/** Under a new name a schema would start empty, and the rows would stay behind in the old one. */
export function guardSchemas({ vault: { settings } }: Plan, live: Live): Finding[] {
  const before = (live.strayManifest ?? live.manifest).foundation?.facts.schemas;
  return (["landing", "vault", "utilities"] as const).flatMap((purpose) => {
    const [from, to] = [before?.[purpose], settings.schemas[purpose]];
    if (from === undefined || from === to || !live.schemas.has(from)) return [];
    return refusal(
      from,
      `The vault's ${purpose} tables are in this schema, and the model names ${to}. Change it back, or run destroy, ` +
        `which keeps the data, then ALTER SCHEMA ${from} RENAME TO ${to}, and deploy again.`,
    );
  });
}

/** Under a new URN Pulumi would create every object again, and then drop it as the old resource's. */
export function guardOwner({ vault: { settings } }: Plan, live: Live, owner: string | undefined): Finding[] {
  const before = live.manifest.deployment?.facts.owner;
  if (owner === undefined || before === undefined || before === owner || live.gate?.state === "destroyed") return [];
  if (live.copiedFrom !== undefined) return [];
  const stackOf = (urn: string): string => urn.split("::", 2).join("::");
  if (stackOf(before) === stackOf(owner)) {
    const reason =
      `This stack deployed the vault as ${before}. To rename or move its component, ` +
      "give it an alias, or run destroy first, which keeps the data.";
    return [refusal(settings.name, reason)];
  }
  const unlessCopy = live.deployedTo ? "" : " But if this database is a copy of that stack's, the two are independent.";
  const reason = `Another stack deployed this vault (${before}). This one takes it over: never deploy or destroy that one again.${unlessCopy}`;
  return [{ action: "update", object: settings.name, reason, severity: "warning" }];
}

export function showsEarlierDeployment({ objects }: Live): boolean {
  return [...objects.values()].some((object) => object.ours && typeOf(object).unshared);
}

/** Creating it would fail halfway through the deployment, or take it from another vault. */
export function guardNames({ views }: Plan, planned: readonly DeployedObject[], live: Live): Finding[] {
  const deployed = deployedKeys(live);
  const listIsLost = !live.manifest.deployment && showsEarlierDeployment(live);
  const listIsWhole = !listIsLost && !live.copiedFrom && (live.gate?.state ?? "open") === "open";
  // A script, or a vault whose manifest this role cannot see, may have made these. They must then be the same.
  const shared = new Set(views.filter(isOverForeignTable).map((view) => objectKey(keyOf("view", view))));
  return planned.flatMap((object) => {
    const key = objectKey(object);
    const found = live.objects.get(key) ?? (object.mart && namesakeOf(object, live));
    const alike = shared.has(key) && found?.traits.query === object.traits?.query;
    const { provider, ifNameIsTaken } = typeOf(object);
    if (!found || !provider || deployed.has(objectKey(found)) || (found.ours && (!listIsWhole || alike))) return [];
    const otherwise =
      ifNameIsTaken ?? (shared.has(key) ? "model its table with the same attributes as its owner does" : "rename it");
    const reason = `A ${found.kind} of this name exists, and this vault did not create it. Drop it, or ${otherwise}.`;
    return refusal(objectLabel(object), reason, "create");
  });
}

/** Tables, views and dynamic tables share their names, and a schema of marts often holds other people's. */
function namesakeOf(object: DeployedObject, live: Live): LiveObject | undefined {
  const table = { ...bareKey(object), kind: "table" } as const;
  if (live.tables.has(objectKey(table))) return { ...table, ours: false, traits: {} };
  return typeOf(object).turnsInto?.flatMap((kind) => live.objects.get(objectKey({ ...object, kind })) ?? [])[0];
}
