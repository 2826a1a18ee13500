/** Something that a deployment will do, has found, or refuses, in the vault's own terms. */
export interface Finding {
  /** `drift` is a difference that no deployment made. `keep` is a table or column that the model has let go of. */
  readonly action: "create" | "update" | "replace" | "delete" | "drift" | "keep";
  /** Such as `VAULT.SAT_CUSTOMER_PROFILE`. */
  readonly object: string;
  readonly reason: string;
  /** `loss` means that rows or values are gone. One `refusal` stops the deployment before anything changes. */
  readonly severity: "note" | "warning" | "loss" | "refusal";
  /** Of drift: whether the deployment puts it right. */
  readonly mended?: boolean;
}

export function refusal(object: string, reason: string, action: Finding["action"] = "update"): Finding {
  return { action, object, reason, severity: "refusal" };
}

/** Gathers the findings about one object. */
export class Notes {
  readonly findings: Finding[] = [];

  constructor(private readonly object: string) {}

  change(action: Finding["action"], reason: string, severity: "note" | "warning" = "note"): void {
    this.findings.push({ action, object: this.object, reason, severity });
  }

  drift(reason: string, mended = true): void {
    this.findings.push({ action: "drift", object: this.object, reason, severity: "warning", mended });
  }

  loss(reason: string): void {
    const loud = `DATA LOSS: ${reason}`;
    this.findings.push({ action: "drift", object: this.object, reason: loud, severity: "loss", mended: true });
  }

  refuse(reason: string, action?: Finding["action"]): void {
    this.findings.push(refusal(this.object, reason, action));
  }
}

export function objectLabel({ schema, name }: { readonly schema?: string; readonly name: string }): string {
  return schema === undefined ? name : `${schema}.${name}`;
}

export function formatFinding({ action, object, reason }: Finding): string {
  return `${action === "drift" ? "Drift in " : ""}${object}: ${reason}`;
}

const MOST_OBJECTS_NAMED = 4;

/** A new hash algorithm gives every table the same reason, which is said once. */
export function byReason(findings: readonly Pick<Finding, "object" | "reason">[]): string[] {
  const objects = new Map<string, string[]>();
  for (const { object, reason } of findings) objects.set(reason, [...(objects.get(reason) ?? []), object]);
  return [...objects].map(([reason, names]) => {
    const more = names.length > MOST_OBJECTS_NAMED ? ` and ${names.length - MOST_OBJECTS_NAMED} more` : "";
    return `${names.slice(0, MOST_OBJECTS_NAMED).join(", ")}${more}: ${reason}`;
  });
}

/** The vault cannot be deployed as it stands. Nothing has been changed. */
export class DeploymentRefused extends Error {
  constructor(readonly findings: readonly Finding[]) {
    super(["The deployment is refused, and nothing was changed:", ...byReason(findings)].join("\n  "));
    this.name = "DeploymentRefused";
  }
}

export function refusalOf(findings: readonly Finding[]): DeploymentRefused | undefined {
  const refusals = findings.filter(({ severity }) => severity === "refusal");
  return refusals.length > 0 ? new DeploymentRefused(refusals) : undefined;
}
