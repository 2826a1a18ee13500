// Snowflake would refuse a statement past 1 MB only halfway through a deployment.
// https://docs.snowflake.com/en/user-guide/query-size-limits
import type { Plan, PlannedObject } from "../plan";
import { objectLabel, refusal, type Finding } from "./findings";

/** Leaves room for the clauses around a body or a query. */
const MOST_BYTES = 980_000;

export function guardSizes({ graphs, views, functions, dynamicTables }: Plan): Finding[] {
  const tasks = graphs.flatMap((graph) => graph.tasks);
  return [
    ...tasks.flatMap((task) => guardSize(task, task.body + (task.when ?? ""))),
    ...[...views, ...functions, ...dynamicTables].flatMap((object) => guardSize(object, object.query)),
  ];
}

function guardSize({ name, owner }: PlannedObject, text: string): Finding[] {
  const bytes = Buffer.byteLength(text);
  if (bytes <= MOST_BYTES) return [];
  const size = `Its SQL would be ${(bytes / 1e6).toFixed(1)} MB, and Snowflake takes 1 MB in a statement.`;
  const fix = owner === "vault" ? "Split the vault." : `Split "${owner.label}" into smaller ones.`;
  return [refusal(objectLabel(name), `${size} ${fix}`, "create")];
}
