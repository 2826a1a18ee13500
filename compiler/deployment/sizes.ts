// Snowflake would refuse a statement past 1 MB only halfway through a deployment.
// https://docs.snowflake.com/en/user-guide/query-size-limits
import { OBJECT_TYPES, typesFrom } from "../objects";
import type { Plan, PlannedObject } from "../plan";
import { objectLabel, refusal, type Finding } from "./findings";
import { MOST_SHOWN } from "../objects/listings";
import type { Live } from "./live";
import { objectKey, type ObjectKey } from "./manifest";

/** Leaves room for the clauses around a body or a query. */
const MOST_BYTES = 980_000;

export function guardSizes(plan: Plan): Finding[] {
  return typesFrom("task").flatMap((type) => type.bodies?.(plan).flatMap((body) => guardSize(...body)) ?? []);
}

function guardSize({ name, owner }: PlannedObject, text: string): Finding[] {
  const bytes = Buffer.byteLength(text);
  if (bytes <= MOST_BYTES) return [];
  const size = `Its SQL would be ${(bytes / 1e6).toFixed(1)} MB, and Snowflake takes 1 MB in a statement.`;
  const fix = owner === "vault" ? "Split the vault." : `Split "${owner.label}" into smaller ones.`;
  return [refusal(objectLabel(name), `${size} ${fix}`, "create")];
}

/** The root, the gate and the commands each list a schema's streams or tasks with one SHOW. */
export function guardCounts(planned: readonly ObjectKey[], live: Live): Finding[] {
  const deployed = new Set(live.manifest.objects.map(objectKey));
  const others = [...live.objects.values()].filter((object) => !deployed.has(objectKey(object)));
  return OBJECT_TYPES.filter(({ listedAtOnce }) => listedAtOnce).flatMap(({ kind }) => {
    const schema = planned.find((object) => object.kind === kind)?.schema;
    const all = [...planned, ...others].filter((each) => each.kind === kind && each.schema === schema);
    const { size } = new Set(all.map(objectKey));
    if (schema === undefined || size <= MOST_SHOWN) return [];
    const reason = `It would hold ${size} ${kind}s, and Snowflake lists ${MOST_SHOWN}. Give the vault a schema of its own, or split it.`;
    return refusal(schema, reason, "create");
  });
}
