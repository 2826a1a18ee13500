// The account's objects against what the last deployment left.
import { typeOf } from "../objects";
import { Notes, objectLabel, type Finding } from "./findings";
import type { Live } from "./live";
import { objectKey, type DeployedObject } from "./manifest";

export interface Drift {
  readonly findings: readonly Finding[];
  /** By `objectKey`, what has to be written again although the provider may see no difference. */
  readonly damaged: ReadonlySet<string>;
}

/** Only objects that stay in the model count: the others are about to go anyway. */
export function findDrift(live: Live, planned: ReadonlySet<string>): Drift {
  const findings: Finding[] = [];
  const damaged = new Set<string>();
  const drifted: DeployedObject[] = [];
  for (const deployed of live.manifest.objects.filter((object) => planned.has(objectKey(object)))) {
    const { compare, whenDropped } = typeOf(deployed);
    if (!compare) continue;
    const key = objectKey(deployed);
    const found = live.objects.get(key);
    const notes = new Notes(objectLabel(deployed));
    const subject = `The ${deployed.kind}${deployed.table ? ` that loads ${deployed.table}` : ""}`;

    if (found) {
      const traits = Object.keys({ ...deployed.traits, ...found.traits });
      const differing = traits.filter((trait) => deployed.traits?.[trait] !== found.traits[trait]);
      if (compare({ subject, deployed, found, differing, live, drifted }, notes)) damaged.add(key);
    } else {
      notes.drift(`${subject} was dropped. ${whenDropped ?? "It is recreated."}`);
      if (whenDropped) damaged.add(key);
    }
    if (notes.findings.length > 0) drifted.push(deployed);
    findings.push(...notes.findings);
  }
  return { findings, damaged };
}
