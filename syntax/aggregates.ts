import type { Call } from "./ast";
import { wordSet } from "./keywords";

// https://docs.snowflake.com/en/sql-reference/functions-aggregation
const AGGREGATES = wordSet(`
  ANY_VALUE APPROX_COUNT_DISTINCT APPROX_PERCENTILE ARRAYAGG ARRAY_AGG ARRAY_UNION_AGG ARRAY_UNIQUE_AGG AVG BITAND_AGG
  BITOR_AGG BITXOR_AGG BOOLAND_AGG BOOLOR_AGG BOOLXOR_AGG CORR COUNT COUNT_IF COVAR_POP COVAR_SAMP HASH_AGG HLL KURTOSIS
  LISTAGG MAX MAX_BY MEDIAN MIN MIN_BY MODE OBJECT_AGG PERCENTILE_CONT PERCENTILE_DISC SKEW STDDEV STDDEV_POP STDDEV_SAMP
  SUM VARIANCE VARIANCE_POP VARIANCE_SAMP VAR_POP VAR_SAMP`);

/** Whether the function makes one value of several rows, be it over a group or a window. */
export function callsAggregate({ name }: Call): boolean {
  return AGGREGATES.has(name.join("."));
}
