// A read-only vault needs the views and functions of tables that it does not own. Where another vault of ours has
// deployed them, it reads those: replacing or dropping them would harm their owner.
import type { Plan, PlannedObject } from "../plan";
import { objectLabel, refusal, type Finding } from "./findings";
import { deployedKeys, type Live } from "./live";
import { objectKey } from "./manifest";
import { keyOf } from "./objects";

export function isOverForeignTable({ owner }: PlannedObject): boolean {
  return owner !== "vault" && "readOnly" in owner && owner.readOnly;
}

/** The plan without what it borrows. What this vault has deployed itself stays its own, or Pulumi would drop it. */
export function withoutBorrowed(plan: Plan, live: Live): { plan: Plan; findings: Finding[] } {
  const deployed = deployedKeys(live);
  const borrowed = plan.views.filter((view) => {
    const key = objectKey(keyOf("view", view));
    return isOverForeignTable(view) && live.neighbours.has(key) && !deployed.has(key);
  });
  const tables = new Set(borrowed.map(({ owner }) => owner));
  const isOwn = ({ owner }: PlannedObject): boolean => !tables.has(owner);

  const findings = borrowed.flatMap((view) => {
    const key = objectKey(keyOf("view", view));
    const reason = `The view is missing, and belongs to the vault ${live.neighbours.get(key)}. Deploy that one first.`;
    return live.objects.has(key) ? [] : refusal(objectLabel(view.name), reason);
  });
  return { plan: { ...plan, views: plan.views.filter(isOwn), functions: plan.functions.filter(isOwn) }, findings };
}
