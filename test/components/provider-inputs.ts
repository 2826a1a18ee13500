// The inputs that we use, with their types in @pulumi/snowflake 2.17.0. A `!` marks a required one.
const PLACE = { database: "string!", schema: "string!", name: "string", comment: "string" };
const STREAM = { ...PLACE, appendOnly: "string", showInitialRows: "string" };

export const PROVIDER_2_INPUTS: Record<string, Record<string, string>> = {
  "snowflake:index/execute:Execute": { execute: "string!", revert: "string!", query: "string" },
  "snowflake:index/view:View": { ...PLACE, statement: "string!", changeTracking: "string", copyGrants: "boolean" },
  "snowflake:index/streamOnView:StreamOnView": { ...STREAM, view: "string!" },
  "snowflake:index/streamOnTable:StreamOnTable": { ...STREAM, table: "string!" },
  "snowflake:index/dynamicTable:DynamicTable": {
    ...PLACE,
    query: "string!",
    warehouse: "string!",
    refreshMode: "string",
    orReplace: "boolean",
    targetLag: "object!",
    "targetLag.maximumDuration": "string",
  },
  "snowflake:index/warehouse:Warehouse": {
    name: "string",
    comment: "string",
    warehouseSize: "string",
    maxConcurrencyLevel: "number",
    autoSuspend: "number",
    autoResume: "string",
    initiallySuspended: "boolean",
  },
  "snowflake:index/task:Task": {
    ...PLACE,
    sqlStatement: "string!",
    started: "boolean!",
    allowOverlappingExecution: "string",
    afters: "string[]",
    finalize: "string",
    schedule: "object",
    "schedule.minutes": "number",
    "schedule.usingCron": "string",
    when: "string",
    config: "string",
    warehouse: "string",
    userTaskManagedInitialWarehouseSize: "string",
    queryTag: "string",
    userTaskTimeoutMs: "number",
    suspendTaskAfterNumFailures: "number",
    errorIntegration: "string",
  },
};
