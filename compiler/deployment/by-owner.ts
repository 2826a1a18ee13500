import { createObject, CREATION_ORDER, listObjects } from "../objects";
import type { Owner, PlannedObject } from "../plan";
import type { Deployment } from "./assess";

export interface Statement {
  /** Such as `Dynamic table`. */
  readonly kind: string;
  readonly object: PlannedObject;
  /** A seed row is listed under its table, and is no object itself. */
  readonly creates: boolean;
  readonly sql: string;
}

/** The statements of a deployment, by the part of the model that each belongs to. */
export function statementsByOwner({ objects }: Deployment): Map<Owner, Statement[]> {
  const statements = new Map<Owner, Statement[]>();
  const add = (kind: string, object: PlannedObject, sql: { toString(): string }, creates = true): void => {
    const { owner } = object;
    statements.set(owner, [...(statements.get(owner) ?? []), { kind, object, creates, sql: String(sql) }]);
  };
  for (const object of listObjects(objects, CREATION_ORDER)) {
    const { plan, record } = object;
    if (!("owner" in plan)) continue;
    add(
      record.kind.replace(/^./, (first) => first.toUpperCase()),
      plan,
      createObject(object),
    );
    if ("seeds" in plan) for (const { name, insert } of plan.seeds) add(`${name} row of`, plan, insert, false);
  }
  return statements;
}
