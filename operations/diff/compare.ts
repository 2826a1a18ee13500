// The verdict is that of `assess`, which `up` also goes by. The rest only explains it.
import { assess, type Deployment, type Finding } from "../../compiler/deployment";
import { asLoaded, withForeignTables } from "../../compiler/deployment/as-loaded";
import { Notes } from "../../compiler/deployment/findings";
import { NOTHING_DEPLOYED } from "../../compiler/deployment/live";
import type { Variables } from "../../compiler/model";
import type { Plan } from "../../compiler/plan";
import type { DiffChange } from "./change";
import { effectsOn } from "./effects";
import { modelChanges } from "./model-changes";
import { concealer, formerLiterals, secretChanges, secretsOf } from "./secrets";
import { sqlChanges } from "./sql-changes";
import { touchedBy, type Touched } from "./touched";

export interface ModelDiff {
  readonly changes: readonly DiffChange[];
  /** Why `up` would refuse. */
  readonly refusals: readonly Pick<DiffChange, "action" | "object" | "reason">[];
  readonly touched: Touched;
}

/** A model, with the values that were filled into it. */
export interface Version {
  readonly plan: Plan;
  readonly variables: Variables;
}

/** As if `base` were deployed, and every table held rows. `given` is what the caller has found itself. */
export function diffVersions(base: Version | undefined, head: Version, given: readonly Finding[] = []): ModelDiff {
  const [from, to] = [base?.plan.vault.settings.database, head.plan.vault.settings.database];
  const notes = new Notes(to);
  if (from !== undefined && from !== to) {
    const reason = `This is another database, so the vault starts empty. The rows stay in ${from}, where loading stops.`;
    notes.change("create", reason, "warning");
  }
  const live = base && from === to ? asLoaded(base.plan) : undefined;
  const before = base && live && assess(base.plan, withForeignTables(live, base.plan));
  const after = assess(head.plan, withForeignTables(live ?? NOTHING_DEPLOYED, head.plan));
  return explain(base, head, before, { ...after, findings: [...given, ...notes.findings, ...after.findings] });
}

/** `before` and `after` are the deployments of the two models to one account. */
export function explain(
  base: Version | undefined,
  head: Version,
  before: Deployment | undefined,
  after: Deployment,
): ModelDiff {
  const [old, now] = [base?.plan.vault.definition, head.plan.vault.definition];
  const secrets = [secretsOf(old, base?.variables ?? {}), secretsOf(now, head.variables)] as const;
  const conceal = concealer(secrets, formerLiterals(before, after));
  const refusals = after.findings.filter(({ severity }) => severity === "refusal");
  const sql = sqlChanges(before, after, conceal);
  // A deployment that is refused has no effect.
  const effects = refusals.length > 0 ? [] : [...after.findings, ...(before ? effectsOn(before, after) : [])];
  return {
    changes: [
      ...modelChanges(old, now),
      ...secretChanges(...secrets),
      ...effects.map(({ action, object, reason, severity }): DiffChange => {
        const warning = severity !== "note" || undefined;
        return { part: "effect", action, object, reason: conceal(reason), diff: "", warning };
      }),
      ...sql,
    ],
    refusals: refusals.map(({ action, object, reason }) => ({ action, object, reason: conceal(reason) })),
    touched: touchedBy(before, after, sql),
  };
}
