import { mayBeUnlisted, type Live, type LiveObject } from "../../deployment/live";
import { objectKey } from "../../deployment/manifest";
import type { ViewPlan } from "../../plan";
import { join, raw, sql } from "../../sql";
import { commentClause, creating, inSchema, partsOf } from "../ddl";
import { listAll } from "../listings";
import type { ObjectType } from "../object-type";
import { partOf } from "../outputs";
import { datasetOf, isMisread, liveQuery, queryType, type QueryObject, type QueryRow } from "../query-object";
import { sealedIn } from "../seal";
import { columnInputs, columnList } from "./columns";

interface ViewRow extends QueryRow {
  secure?: string | boolean;
  tracking?: string;
}

const SETTINGS = "aggregationPolicy columns comment dataMetricFunctions dataMetricSchedule rowAccessPolicy";

/** A mart may turn into a dynamic table of the same name. So, like those, it is dropped by the gate and the teardown. */
function ownMartViews(live: Live): LiveObject[] {
  const listed = new Set(live.manifest.objects.filter(({ mart }) => mart).map(objectKey));
  const { marts, ...others } = live.manifest.foundation?.facts.schemas ?? {};
  const unlistedIn =
    mayBeUnlisted(live) && !Object.values(others).some((schema) => schema === marts) ? marts : undefined;
  return [...live.objects].flatMap(([key, found]) => {
    const isOwn = listed.has(key) || (found.ours && found.schema === unlistedIn && !live.neighbours.has(key));
    return found.kind === "view" && isOwn ? found : [];
  });
}

export const views: ObjectType<"view", QueryObject<ViewPlan>> = {
  ...queryType("view", (plan) => plan.views),
  create({ plan, statement }, existing) {
    const options = [
      columnList(plan),
      plan.changeTracking && sql`CHANGE_TRACKING = TRUE`,
      existing === "replace" && sql`COPY GRANTS`,
      commentClause(plan.comment),
    ];
    return sql`
      ${creating(sql`VIEW`, plan.name, existing)} ${join(options, " ")} AS
      ${raw(statement)}`;
  },
  fingerprint: ({ plan }) => [plan.comment, plan.changeTracking],
  grants: { reader: (plan) => [sql`SELECT ON ALL VIEWS ${inSchema(plan, "vault")}`] },
  outputs: (plan) =>
    plan.views.map(({ name, owner, role }) => ({
      name,
      scopes: partOf(owner),
      group: "views",
      role: role === "mart" ? "table" : `${role} view`,
    })),
  datasets: (plan) => plan.views.flatMap((view) => (view.role === "staging" ? [] : datasetOf(view, "view"))),

  *read({ settings, withFormerStaging }) {
    const rows = yield* listAll<ViewRow>("VIEWS", settings.database, withFormerStaging, {
      ...sealedIn(sql`"text"`),
      comment: sql`"comment"`,
      secure: sql`"is_secure"`,
      tracking: sql`"change_tracking"`,
    });
    return rows.map((row) => {
      return { ...liveQuery("view", row), secure: String(row.secure) === "true", tracked: row.tracking === "ON" };
    });
  },
  additions: {
    copiesGrants: true,
    columnComments: true,
    policies: { domain: "VIEW", listedBy: "TABLE_TYPE = 'VIEW'" },
  },
  turnsInto: ["dynamic table"],
  drops: {
    atGate: (live, planned) => ownMartViews(live).filter((found) => !planned.has(objectKey(found))),
    atTeardown: ({ record }) => record.mart === true,
  },

  provider: {
    types: ["View"],
    names: (plan) => plan.views.flatMap(({ name }) => partsOf(name)),
    resource({ plan, statement, record }, { found, stays, shared, unmodelled }) {
      // Somebody else may have turned it on, as by making a stream on the view.
      const trackedByOthers = found && String(found.tracked === true && unmodelled("changeTracking").length > 0);
      const changeTracking = plan.changeTracking ? "true" : trackedByOthers;
      const isSecure = found?.secure?.toString();
      const columns = columnInputs(plan);
      // The provider finds the end of a column list by its spaces and brackets, which a name may hold too.
      const mayBeMisread = isMisread(plan.name) || columns !== undefined;
      const ignored = [...unmodelled(SETTINGS), "showOutputs", ...(mayBeMisread ? ["statement"] : [])];
      return {
        type: "View",
        inputs: { ...plan.name, statement, columns, changeTracking, copyGrants: true, isSecure, comment: plan.comment },
        mayHoldOutputs: ["database", "statement", "columns"],
        options: { retainOnDelete: record.mart ?? shared, ignoreChanges: stays ? ignored : [] },
      };
    },
  },
};
