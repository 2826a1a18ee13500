// A read-only vault needs the views and functions of tables that it does not own. Where another vault of ours has
// deployed them, it reads those: replacing or dropping them would harm their owner.
import type { Owner, Plan, PlannedObject } from "../plan";
import { objectLabel, refusal, type Finding } from "./findings";
import { deployedKeys, type Live } from "./live";
import { keyOf, objectKey } from "./manifest";

export function isOverForeignTable({ owner }: PlannedObject): boolean {
  return owner !== "vault" && "readOnly" in owner && owner.readOnly;
}

export interface Borrowing {
  /** Without what it borrows. */
  readonly plan: Plan;
  /** The tables whose views both vaults have deployed. They stay in this one's plan, and outlive it. */
  readonly shared: ReadonlySet<Owner>;
  readonly findings: readonly Finding[];
}

export function borrow(plan: Plan, live: Live): Borrowing {
  const deployed = deployedKeys(live);
  const key = (view: PlannedObject): string => objectKey(keyOf("view", view));
  const theirs = plan.views.filter((view) => isOverForeignTable(view) && live.neighbours.has(key(view)));
  const shared = new Set(theirs.filter((view) => deployed.has(key(view))).map(({ owner }) => owner));
  const borrowed = theirs.filter(({ owner }) => !shared.has(owner));
  const tables = new Set(borrowed.map(({ owner }) => owner));
  const isOwn = ({ owner }: PlannedObject): boolean => !tables.has(owner);

  const findings = borrowed
    .filter((view) => !live.objects.has(key(view)))
    .map((view) => {
      const reason = `The view is missing, and belongs to the vault ${live.neighbours.get(key(view))}. Deploy that one first.`;
      return refusal(objectLabel(view.name), reason);
    });
  return {
    plan: { ...plan, views: plan.views.filter(isOwn), functions: plan.functions.filter(isOwn) },
    shared,
    findings,
  };
}
