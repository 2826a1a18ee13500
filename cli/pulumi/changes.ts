// Puts what the engine did in the vault's own terms.
import { type Finding, objectLabel } from "../../compiler/deployment/findings";
import { OBJECT_TYPES } from "../../compiler/objects";
import { count, oneLine } from "../../operations/format";
import type { Step } from "./events";

/** One line of a preview or of a deployment's report. */
export interface Change {
  readonly action: "create" | "update" | "replace" | "delete" | "drift";
  readonly object: string;
  readonly reason: string;
}

const INPUTS: Readonly<Record<string, string>> = {
  sqlStatement: "body",
  statement: "query",
  afters: "place in the graph",
  when: "condition",
  started: "state",
  warehouseSize: "size",
  userTaskTimeoutMs: "timeout",
};

/** The engine's steps and the program's findings as one list. `removing` says why an object is deleted. */
export function describeChanges(steps: readonly Step[], findings: readonly Finding[], removing: string): Change[] {
  const found = findings.flatMap(({ action, object, reason }) =>
    action === "keep" ? [] : [{ action, object, reason }],
  );
  const changes = [...found, ...steps.flatMap((step) => describeStep(step, removing) ?? []).sort(byObject)];
  // Only the vault's own statements differ, as when it is paused. That is still a change.
  if (changes.length === 0 && steps.length > 0) {
    return [{ action: "update", object: "deployment", reason: "The vault's settings or its manifest change." }];
  }
  return changes;
}

const byObject = (a: Change, b: Change): number => a.object.localeCompare(b.object, "en");

/** Nothing for an `Execute`: the program says what those do to tables. */
export function describeStep({ action, kind, inputs, changedInputs }: Step, removing: string): Change | undefined {
  const noun = OBJECT_TYPES.find(({ provider }) => provider?.types.some((type) => type === kind))?.kind;
  if (!noun) return undefined;
  const object = objectLabel(inputs as { schema?: string; name: string });
  if (action === "create") return { action, object, reason: `The ${noun} is created.` };
  if (action === "delete") return { action, object, reason: `The ${noun} is dropped${removing}.` };
  const changed = changedInputs.map((key) => INPUTS[key] ?? key.replace(/[A-Z]/g, " $&").toLowerCase());
  // A comment carries the digest that makes the provider notice another change.
  const causes = changed.filter((name) => name !== "comment");
  return { action, object, reason: `The ${noun} gets a new ${causes.join(", ") || "definition"}.` };
}

export function formatChanges(changes: readonly Change[]): string {
  const width = changes.reduce((widest, { object }) => Math.max(widest, object.length), 0);
  return changes
    .map(({ action, object, reason }) =>
      oneLine(`${action.padEnd("replace".length)}  ${object.padEnd(width)}  ${reason}`),
    )
    .join("\n");
}

const PARTICIPLES = { create: "created", update: "updated", replace: "replaced", delete: "deleted" };

/** Such as `3 to create, 1 drifted`, or `3 created` once it is done. */
export function summarize(changes: readonly Change[], done: boolean): string {
  const tally = (action: string): number => changes.filter((change) => change.action === action).length;
  const parts = Object.entries(PARTICIPLES)
    .filter(([action]) => tally(action) > 0)
    .map(([action, participle]) => `${tally(action)} ${done ? participle : `to ${action}`}`);
  if (tally("drift") > 0) parts.push(`${count(tally("drift"), "case")} of drift`);
  return parts.join(", ") || "no changes";
}
