import type { Plan } from "../plan";
import { keepAdditions } from "./additions";
import { assess, type AssessOptions, type Deployment } from "./assess";
import { refusalOf } from "./findings";
import { inspect } from "./inspect";
import type { Inquiry } from "./probes";
import { guardSight } from "./sight";
import { guardUnreadRows } from "./unread-rows";

/** Reads the account, and works out the deployment with all its findings. It changes nothing. */
export function* prepare(plan: Plan, options?: AssessOptions): Inquiry<Deployment> {
  const live = yield* inspect(plan);
  const assessed = assess(plan, live, options);
  const kept = refusalOf(assessed.findings) ? assessed : yield* keepAdditions(assessed);
  const sight = kept.pending && !refusalOf(kept.findings) ? yield* guardSight(kept.plan, live) : [];
  const deployment = { ...kept, findings: [...kept.findings, ...sight] };
  if (refusalOf(deployment.findings) || live.gate?.state !== "open" || live.copiedFrom) return deployment;
  return { ...deployment, findings: [...deployment.findings, ...(yield* guardUnreadRows(deployment, live))] };
}
