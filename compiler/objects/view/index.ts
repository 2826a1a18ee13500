import type { ViewPlan } from "../../plan";
import { join, raw, sql } from "../../sql";
import { commentClause, creating, inSchema, partsOf } from "../ddl";
import { listAll } from "../listings";
import type { ObjectType } from "../object-type";
import { partOf } from "../outputs";
import { isMisread, liveQuery, queryType, type QueryObject, type QueryRow } from "../query-object";
import { sealedIn } from "../seal";

interface ViewRow extends QueryRow {
  secure?: string | boolean;
  tracking?: string;
}

const SETTINGS = "aggregationPolicy columns comment dataMetricFunctions dataMetricSchedule rowAccessPolicy";

export const views: ObjectType<"view", QueryObject<ViewPlan>> = {
  ...queryType("view", (plan) => plan.views),
  create({ plan, statement }, existing) {
    const options = [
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
    plan.views.map(({ name, owner, role }) => ({ name, scopes: partOf(owner), group: "views", role: `${role} view` })),
  datasets: (plan) => plan.views.flatMap((view) => (view.role === "staging" ? [] : { ...view, shownAs: "view" })),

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
  drops: {},

  provider: {
    types: ["View"],
    names: (plan) => plan.views.flatMap(({ name }) => partsOf(name)),
    resource({ plan, statement }, { found, stays, shared, unmodelled }) {
      // Somebody else may have turned it on, as by making a stream on the view.
      const trackedByOthers = found && String(found.tracked === true && unmodelled("changeTracking").length > 0);
      const changeTracking = plan.changeTracking ? "true" : trackedByOthers;
      const isSecure = found?.secure?.toString();
      const ignored = [...unmodelled(SETTINGS), "showOutputs", ...(isMisread(plan.name) ? ["statement"] : [])];
      return {
        type: "View",
        inputs: { ...plan.name, statement, changeTracking, copyGrants: true, isSecure, comment: plan.comment },
        mayHoldOutputs: ["database", "statement"],
        options: { retainOnDelete: shared, ignoreChanges: stays ? ignored : [] },
      };
    },
  },
};
