// A table's step makes its function, and reverts nothing. So the gate and the teardown drop it.
import { isOverForeignTable } from "../../deployment/borrowing";
import type { Live } from "../../deployment/live";
import type { ObjectKind } from "../index";
import { objectKey, type ObjectKey } from "../../deployment/manifest";
import { allOf, question } from "../../deployment/probes";
import type { FunctionPlan } from "../../plan";
import { id, list, raw, sql, text, typeName, type Sql } from "../../sql";
import type { Column } from "../../vault";
import { AS_OF_PARAMETERS } from "../../views";
import { commentClause, creating, inSchema } from "../ddl";
import type { ObjectType } from "../object-type";
import { liveQuery, queryType, type QueryObject } from "../query-object";
import { sealedIn, type SealedRow } from "../seal";

const typed = (columns: readonly Column[]): Sql =>
  list(columns.map(({ name, type }) => sql`${id(name)} ${typeName(type)}`));

/** Those of a kind that the last deployment made, and that neither this one nor another vault has. */
export const leavingAtGate =
  (kind: ObjectKind) =>
  ({ manifest, objects, neighbours }: Live, planned: ReadonlySet<string>): ObjectKey[] => {
    const leaves = (key: string): boolean => objects.has(key) && !planned.has(key) && !neighbours.has(key);
    return manifest.objects.filter((object) => object.kind === kind && leaves(objectKey(object)));
  };

export const functions: ObjectType<"function", QueryObject<FunctionPlan>> = {
  ...queryType("function", (plan) => plan.functions),
  // The body stands in single quotes, which leaves `$$` to the block around it.
  create: ({ plan, statement }, existing) => sql`
    ${creating(sql`FUNCTION`, plan.name, existing)}(${typed(plan.parameters)})
    ${existing === "replace" && sql`COPY GRANTS`}
    RETURNS TABLE (${typed(plan.returns)})
    ${commentClause(plan.comment)}
    AS ${raw(`'\n${statement.replace(/['\\]/g, "$&$&")}\n'`)}`,
  fingerprint: undefined,
  grants: { reader: (plan) => (plan.functions.length ? [sql`USAGE ON ALL FUNCTIONS ${inSchema(plan, "vault")}`] : []) },
  outputs: undefined,
  datasets: (plan) => plan.functions.map((each) => ({ ...each, shownAs: "function" })),

  // SHOW does not give a function's body.
  *read({ settings }) {
    const fields = { ...sealedIn(sql`FUNCTION_DEFINITION`), schema: sql`FUNCTION_SCHEMA`, name: sql`FUNCTION_NAME` };
    const schemas = list(Object.values(settings.schemas).map(text));
    const from = sql`${id(settings.database)}.INFORMATION_SCHEMA.FUNCTIONS WHERE FUNCTION_SCHEMA IN (${schemas})`;
    const rows = yield* allOf([question<SealedRow>("functions", [[fields, from]])]);
    // Functions with other parameters may share a name with ours, and the last of a name counts.
    return rows.sort((a, b) => Number(a.sealed ?? 0) - Number(b.sealed ?? 0)).map((row) => liveQuery("function", row));
  },
  whenDropped: "It is recreated.",
  isReplaced: undefined,
  additions: {},
  drops: {
    signature: () => sql`(${list(AS_OF_PARAMETERS.map(({ type }) => raw(type.kind)))})`,
    atGate: leavingAtGate("function"),
    atTeardown: ({ plan }) => !isOverForeignTable(plan),
  },
  provider: undefined,
};
