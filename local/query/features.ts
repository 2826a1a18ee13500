/** What a query uses, of the things that streams and incremental refreshes cannot follow. */
export type Feature =
  | "outer joins"
  | "outer joins without equality predicates"
  | "ASOF joins"
  | "lateral joins"
  | "table functions"
  | "window functions"
  | "aggregate functions"
  | "GROUP BY"
  | "ROLLUP, CUBE or GROUPING SETS"
  | "DISTINCT"
  | "LIMIT"
  | "SAMPLE"
  | "PIVOT or UNPIVOT"
  | "UNION"
  | "EXCEPT or INTERSECT"
  | "subqueries outside FROM"
  | "recursion"
  | "random or sequence functions"
  | "the current time outside a filter";

/** https://docs.snowflake.com/en/user-guide/streams-intro#streams-on-views */
const STREAMABLE: readonly Feature[] = ["random or sequence functions", "the current time outside a filter"];

/** https://docs.snowflake.com/en/user-guide/dynamic-tables/supported-queries */
const NOT_INCREMENTAL: readonly Feature[] = [
  "outer joins without equality predicates",
  "ASOF joins",
  "lateral joins",
  "ROLLUP, CUBE or GROUPING SETS",
  "LIMIT",
  "SAMPLE",
  "PIVOT or UNPIVOT",
  "EXCEPT or INTERSECT",
  "subqueries outside FROM",
  "recursion",
  "random or sequence functions",
  "the current time outside a filter",
];

/** Completes "Change tracking is not supported on queries with …", if a view with these features can have no stream. */
export function streamObstacle(features: ReadonlySet<Feature>): Feature | undefined {
  return [...features].find((feature) => !STREAMABLE.includes(feature));
}

/** Why a dynamic table with these features cannot refresh incrementally, if it cannot. */
export function incrementalObstacle(features: ReadonlySet<Feature>): Feature | undefined {
  return NOT_INCREMENTAL.find((feature) => features.has(feature));
}
