// What the types share that are a sealed query. Such an object is compared by that query's digest.
import type { LiveObject } from "../deployment/live";
import { keyOf } from "../deployment/manifest";
import { martOf } from "../marts/types";
import type { Plan, PlannedObject } from "../plan";
import type { ObjectName } from "../vault";
import { partsOf } from "./ddl";
import type { ObjectKind } from "./index";
import { masksOf } from "./masking-policy/attached";
import type { Defined, ObjectType, PlannedDataset } from "./object-type";
import { digest, seal, sealedDigest, type SealedRow } from "./seal";
import { settingsOf } from "./settings";

interface QueryPlan extends PlannedObject {
  readonly query: string;
  readonly changeTracking?: boolean;
  readonly targetLag?: string;
  readonly warehouse?: string;
}

export interface QueryObject<Planned> extends Defined<Planned> {
  readonly statement: string;
}

export function queryType<Kind extends ObjectKind, Planned extends QueryPlan>(
  kind: Kind,
  planned: (plan: Plan) => readonly Planned[],
): Pick<ObjectType<Kind, QueryObject<Planned>>, "kind" | "define" | "bodies" | "compare" | "isReplaced"> {
  return {
    kind,
    define: (all, { recordOf }) =>
      planned(all).map((plan) => {
        const record = recordOf(keyOf(kind, plan));
        const masks = plan.personal && masksOf(plan);
        // Only making it anew changes the policies of such an object, or anything else about it.
        const variant = masks && JSON.stringify([record.repair, masks, plan.comment, plan.targetLag, plan.warehouse]);
        const statement = seal(plan.query, variant ?? record.repair);
        const settings = settingsOf({
          COMMENT: plan.comment && digest(plan.comment),
          CHANGE_TRACKING: plan.changeTracking && "true",
        });
        const mart = martOf(plan) && ({ mart: true } as const);
        return {
          plan,
          statement,
          record: { ...record, traits: { query: sealedDigest(statement) }, settings, ...mart, masks },
        };
      }),
    bodies: (all) => planned(all).map((plan) => [plan, plan.query]),
    compare({ subject, found, differing }, notes) {
      const edited = differing.length > 0 || !found.ours;
      if (edited) notes.drift(`${subject} was edited. It is restored.`);
      return edited;
    },
    isReplaced: ({ record }, found) => found.traits.query !== record.traits?.query,
  };
}

/** A mart's kind says where its columns come from, more exactly than its query would. */
export function datasetOf(plan: QueryPlan, shownAs: "table" | "view"): PlannedDataset {
  const mart = martOf(plan);
  if (mart) return { ...plan, shownAs: "table", columns: mart.columns };
  return shownAs === "table" ? { ...plan, shownAs } : { ...plan, shownAs: "view" };
}

export interface QueryRow extends SealedRow {
  comment?: string;
}

export function liveQuery(kind: ObjectKind, { schema, name, digest, sealed = false, comment }: QueryRow): LiveObject {
  return { kind, schema, name, ours: sealed, traits: { query: digest }, settings: settingsOf({ COMMENT: comment }) };
}

/**
 * The provider takes a space for the end of a name in an object's DDL, and so reads the rest as part of its query.
 * The deployment compares queries itself, so the provider need not.
 */
export function isMisread(name: ObjectName, warehouse = ""): boolean {
  return [...partsOf(name), warehouse].some((part) => /[\s\u0085]/u.test(part));
}
