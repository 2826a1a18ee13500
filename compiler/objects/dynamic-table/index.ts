// A PIT, bridge or mart keeps its name when it turns dynamic or back, and Pulumi would drop the old one only after making
// the new. So the gate and the teardown drop dynamic tables, and the provider never does.
import { deployedKeys, mayBeUnlisted, type Live, type LiveObject } from "../../deployment/live";
import { objectKey } from "../../deployment/manifest";
import type { DynamicTablePlan } from "../../plan";
import { id, join, objectId, raw, sql, text, typeName, type Sql } from "../../sql";
import { commentClause, inSchema, partsOf } from "../ddl";
import { listAll } from "../listings";
import { inlineMask } from "../masking-policy/attached";
import type { ObjectType } from "../object-type";
import { partOf } from "../outputs";
import { datasetOf, isMisread, liveQuery, queryType, type QueryObject, type QueryRow } from "../query-object";
import { sealedIn } from "../seal";

const kind = "dynamic table";

/** A seal may be another vault's. It has to do only where the manifest may not list all that this one has made. */
function ownDynamicTables(live: Live): LiveObject[] {
  const deployed = deployedKeys(live);
  const isOwn = (key: string): boolean => deployed.has(key) || (mayBeUnlisted(live) && !live.neighbours.has(key));
  return [...live.objects.values()].filter((found) => found.kind === kind && found.ours && isOwn(objectKey(found)));
}

function columnList(plan: DynamicTablePlan): Sql | undefined {
  const columns = plan.columns?.map(({ name, type }) => join([id(name), typeName(type), inlineMask(plan, name)], " "));
  return (
    columns &&
    sql` (
  ${join(columns, ",\n")})`
  );
}

export const dynamicTables: ObjectType<typeof kind, QueryObject<DynamicTablePlan>> = {
  ...queryType(kind, (plan) => plan.dynamicTables),
  create: ({ plan, statement }) => sql`
    CREATE OR REPLACE DYNAMIC TABLE ${objectId(plan.name)}${columnList(plan)}
      TARGET_LAG = ${text(plan.targetLag)}
      WAREHOUSE = ${id(plan.warehouse)}
      ${plan.refreshMode && sql`REFRESH_MODE = ${raw(plan.refreshMode)}`}
      ${commentClause(plan.comment)}
      COPY GRANTS
    AS
    ${raw(statement)}`,
  fingerprint: ({ plan }) => [
    plan.comment,
    plan.targetLag,
    plan.warehouse,
    ...(plan.refreshMode ? [plan.refreshMode] : []),
  ],
  grants: {
    reader: (plan) => (plan.dynamicTables.length ? [sql`SELECT ON ALL DYNAMIC TABLES ${inSchema(plan, "vault")}`] : []),
  },
  outputs: (plan) =>
    plan.dynamicTables.map(({ name, owner }) => ({ name, scopes: partOf(owner), group: "tables", role: "table" })),
  datasets: (plan) => plan.dynamicTables.map((table) => datasetOf(table, "table")),

  *read({ settings, schemas }) {
    const fields = { ...sealedIn(sql`"text"`), comment: sql`"comment"` };
    const rows = yield* listAll<QueryRow>("DYNAMIC TABLES", settings.database, schemas, fields);
    return rows.map((row) => liveQuery(kind, row));
  },
  additions: { columnComments: true, policies: { domain: "TABLE", listedBy: "IS_DYNAMIC = 'YES'" } },
  turnsInto: ["table", "view"],
  drops: {
    atGate: (live, planned) => [
      ...ownDynamicTables(live).filter((found) => !planned.has(objectKey(found))),
      ...live.manifest.objects.filter(
        (table) => live.tables.has(objectKey(table)) && planned.has(objectKey({ ...table, kind })),
      ),
    ],
    atTeardown: () => true,
  },

  provider: {
    types: ["DynamicTable"],
    previewFeature: "snowflake_dynamic_table_resource",
    names: (plan) => plan.dynamicTables.flatMap(({ name }) => partsOf(name)),
    splitsAtBars: true,
    resource: (
      { plan: { name, targetLag, warehouse, refreshMode, comment }, statement: query },
      { stays, unmodelled },
    ) => ({
      type: "DynamicTable",
      inputs: {
        ...name,
        query,
        targetLag: { maximumDuration: targetLag },
        warehouse,
        refreshMode,
        orReplace: true,
        comment,
      },
      mayHoldOutputs: ["database", "query", "warehouse"],
      options: {
        retainOnDelete: true,
        replaceOnChanges: ["database", "schema"],
        ignoreChanges: stays ? [...unmodelled("comment"), ...(isMisread(name, warehouse) ? ["query"] : [])] : [],
        // Creating it fills it. The provider would give up after 20 minutes, and Snowflake does after two days.
        customTimeouts: { create: "48h" },
      },
    }),
  },
};
