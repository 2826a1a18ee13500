// What views, functions and dynamic tables share: each is a sealed query, and is compared by that query's digest.
import type { Notes } from "../deployment/findings";
import type { LiveObject } from "../deployment/live";
import { keyOf } from "../deployment/manifest";
import type { PlannedObject } from "../plan";
import type { ObjectName } from "../vault";
import { partsOf } from "./ddl";
import type { ObjectKind } from "./index";
import type { Comparison, Defined, DefinitionContext } from "./object-type";
import { digest, seal, sealedDigest, type SealedRow } from "./seal";
import { settingsOf } from "./settings";

interface QueryPlan extends PlannedObject {
  readonly query: string;
  readonly changeTracking?: boolean;
}

export interface QueryObject<Planned = QueryPlan> extends Defined<Planned> {
  readonly statement: string;
}

export function defineQueries<Planned extends QueryPlan>(
  kind: ObjectKind,
  plans: readonly Planned[],
  { recordOf }: DefinitionContext,
): QueryObject<Planned>[] {
  return plans.map((plan) => {
    const record = recordOf(keyOf(kind, plan));
    const statement = seal(plan.query, record.repair);
    const settings = settingsOf({
      COMMENT: plan.comment && digest(plan.comment),
      CHANGE_TRACKING: plan.changeTracking && "true",
    });
    return { plan, statement, record: { ...record, traits: { query: sealedDigest(statement) }, settings } };
  });
}

export interface QueryRow extends SealedRow {
  comment?: string;
}

export function liveQuery(kind: ObjectKind, { schema, name, digest, sealed = false, comment }: QueryRow): LiveObject {
  return { kind, schema, name, ours: sealed, traits: { query: digest }, settings: settingsOf({ COMMENT: comment }) };
}

export function compareQuery({ subject, found, differing }: Comparison, notes: Notes): boolean {
  const edited = differing.length > 0 || !found.ours;
  if (edited) notes.drift(`${subject} was edited. It is restored.`);
  return edited;
}

export const isRedefined = ({ record }: Defined, found: LiveObject): boolean =>
  found.traits.query !== record.traits?.query;

/**
 * The provider takes a space for the end of a name in an object's DDL, and so reads the rest as part of its query.
 * The deployment compares queries itself, so the provider need not.
 */
export function isMisread(name: ObjectName, warehouse = ""): boolean {
  return [...partsOf(name), warehouse].some((part) => /[\s\u0085]/u.test(part));
}
