// A view with policies of its own lists its columns, so that it never exists without them.
import { tokenize } from "../../../syntax/tokens";
import type { ViewPlan } from "../../plan";
import { id, join, objectId, sql, type Sql } from "../../sql";
import { inlineMask } from "../masking-policy/attached";

/** Each item of a staging view's select list ends in its name. The user's SQL in it may be more than the parser takes. */
function columnNames({ query, personal }: ViewPlan): string[] | undefined {
  if (!personal) return undefined;
  const names: string[] = [];
  let [depth, last] = [0, ""];
  for (const { kind, value } of tokenize(query)) {
    const mark = kind === "symbol" || kind === "word" ? value : "";
    if (mark === "(") depth++;
    if (mark === ")") depth--;
    const isEnd = depth === 0 && mark === "FROM" && last !== "DISTINCT";
    if (isEnd || (depth === 0 && mark === ",")) names.push(last);
    if (isEnd) break;
    last = value;
  }
  return names;
}

export function columnList(plan: ViewPlan): Sql | undefined {
  const columns = columnNames(plan)?.map((name) => join([id(name), inlineMask(plan, name)], " "));
  return (
    columns &&
    sql`
      (
        ${join(columns, ",\n")}
      )`
  );
}

/** The same list, as the provider takes it. */
export function columnInputs(plan: ViewPlan): object[] | undefined {
  return columnNames(plan)?.map((columnName) => {
    const policy = plan.personal?.find(({ column }) => column === columnName)?.policy;
    const maskingPolicy = policy && { policyName: String(objectId(policy)), usings: [columnName] };
    return { columnName, ...(maskingPolicy && { maskingPolicy }) };
  });
}
