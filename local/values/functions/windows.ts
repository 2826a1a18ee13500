import { type DataType, FLOAT } from "../../../syntax/data-types";
import { coerce, commonType } from "../coercion";
import { compilationError } from "../errors";
import { NULL } from "../literals";
import { arithmetic } from "../numbers/arithmetic";
import { comparable, sortKeys, type Typed, type Window } from "../typed";
import { argument, type Call, COUNT, define, type Definition, type Definitions } from "./definition";

const WHOLE_PARTITION = "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING";

export function overClause({ partitionBy, orderBy, frame }: Window): string {
  if (frame && orderBy.length === 0) throw compilationError("Window frame requires an ORDER BY clause.", "002062");
  const clauses = [
    partitionBy.length > 0 && `PARTITION BY ${partitionBy.map(comparable).join(", ")}`,
    orderBy.length > 0 && `ORDER BY ${sortKeys(orderBy)}`,
    frame,
  ];
  return ` OVER (${clauses.filter(Boolean).join(" ")})`;
}

function windowOf({ name, clauses: { over } }: Call): Window {
  if (over) return over;
  throw compilationError(`Missing window specification for function [${name}].`, "002060");
}

function ordered(call: Call, args: readonly string[], defaultFrame?: string): string {
  const window = windowOf(call);
  if (window.orderBy.length === 0) {
    throw compilationError(`Window function type [${call.name}] requires ORDER BY in window specification.`, "002061");
  }
  const over = overClause({ ...window, frame: window.frame ?? defaultFrame });
  return `${call.name}(${args.join(", ")}${call.clauses.ignoreNulls ? " IGNORE NULLS" : ""})${over}`;
}

const ranking = (type: DataType): Definition => define(0, 0, (call) => ({ sql: ordered(call, []), type }));

/** The window functions that take IGNORE NULLS. Unlike DuckDB's, they see the whole partition by default. */
export const VALUE_WINDOWS: Definitions = {
  "LAG LEAD": define(1, 3, (call, value, offset?: Typed, fallback = NULL) => {
    const type = commonType([value, fallback]);
    const distance = offset ? argument(call, offset, "integer") : "1";
    return { sql: ordered(call, [coerce(value, type, call).sql, distance, coerce(fallback, type, call).sql]), type };
  }),
  "FIRST_VALUE LAST_VALUE": define(1, 1, (call, { sql, type }) => ({
    sql: ordered(call, [sql], WHOLE_PARTITION),
    type,
  })),
  NTH_VALUE: define(2, 2, (call, { sql, type }, position) => ({
    sql: ordered(call, [sql, argument(call, position, "integer")], WHOLE_PARTITION),
    type,
  })),
};

export const WINDOWS: Definitions = {
  "ROW_NUMBER RANK DENSE_RANK": ranking(COUNT),
  "PERCENT_RANK CUME_DIST": ranking(FLOAT),
  NTILE: define(1, 1, (call, buckets) => ({ sql: ordered(call, [argument(call, buckets, "integer")]), type: COUNT })),
  RATIO_TO_REPORT: define(1, 1, (call, value) => {
    const type = value.type.kind === "NUMBER" ? { ...value.type, precision: 38 } : FLOAT;
    const share = coerce(value, type, call);
    const total = `nullif(sum(${share.sql})${overClause({ ...windowOf(call), orderBy: [] })}, 0)`;
    return arithmetic("/", share, { sql: total, type }, call);
  }),
};
