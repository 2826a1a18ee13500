import { ARRAY, BOOLEAN, FLOAT, INTEGER, OBJECT, VARCHAR } from "../../../syntax/data-types";
import { compilationError } from "../errors";
import { arrayOf, toElement, toVariant } from "../json/variant";
import { numberType, numeric, quotient } from "../numbers/arithmetic";
import { once, text, unlessNull } from "../../../common/duckdb-sql";
import { comparable, type SortKey, sortable, sortKeys, storageType, type Typed } from "../typed";
import { argument, type Call, constant, COUNT, define, type Definition, type Definitions } from "./definition";
import { HASH, rowHash, signed } from "./hashes";
import { objectFromPairs } from "./objects";
import { overClause } from "./windows";

/** A call of a DuckDB aggregate, with the DISTINCT and OVER of the Snowflake call. */
function aggregate(call: Call, name: string, args: string, order = ""): string {
  const { distinct, over } = call.clauses;
  return `${name}(${distinct ? "DISTINCT " : ""}${args}${order && ` ORDER BY ${order}`})${over ? overClause(over) : ""}`;
}

/** The texts of a group, joined in the order of WITHIN GROUP. */
function joined(call: Call, value: Typed, write: (value: Typed) => string, separator: string): string {
  const { distinct, withinGroup = [] } = call.clauses;
  const sql = write(value);
  const [key] = withinGroup;
  if (!distinct || !key)
    return `coalesce(${aggregate(call, "string_agg", `${sql}, ${separator}`, sortKeys(withinGroup))}, '')`;
  if (withinGroup.length > 1 || key.value.sql !== value.sql) {
    throw compilationError(
      `The ORDER BY of ${call.name}(DISTINCT …) must be its argument: not a valid order by expression`,
      "002024",
    );
  }
  const ordered = `list_sort(${aggregate(call, "list", value.sql)}, '${key.descending ? "DESC" : "ASC"}')`;
  const texts = `list_transform(${ordered}, lambda _item: ${write({ sql: "_item", type: value.type })})`;
  return `coalesce(list_aggregate(${texts}, 'string_agg', ${separator}), '')`;
}

function collect(call: Call, value: Typed): Typed {
  return { sql: `('[' || ${joined(call, value, (item) => toVariant(item, call), "','")} || ']')`, type: ARRAY };
}

function count(call: Call, ...values: Typed[]): Typed {
  const keys = values.map(comparable);
  const counted = keys.length > 1 ? once(keys, (...names) => unlessNull(names, `row(${names.join(", ")})`)) : keys[0];
  return { sql: aggregate(call, "count", counted ?? "*"), type: COUNT };
}

function sum(call: Call, value: Typed): Typed {
  const { sql, type } = numeric(value, call.name, call);
  if (type.kind !== "NUMBER") return { sql: aggregate(call, "sum", sql), type };
  const total = numberType(type.precision + 12, type.scale);
  return { sql: `CAST(${aggregate(call, "sum", sql)} AS ${storageType(total)})`, type: total };
}

function average(call: Call, written: Typed): Typed {
  const value = numeric(written, call.name, call);
  const total = sum(call, value);
  if (total.type.kind !== "NUMBER") return { sql: aggregate(call, "avg", value.sql), type: FLOAT };
  const scale = Math.max(total.type.scale, Math.min(total.type.scale + 6, 12));
  return quotient(total.sql, total.type, count(call, value).sql, COUNT, numberType(38, scale));
}

const extreme = (name: "min" | "max"): Definition =>
  define(1, 1, (call, value) => {
    const { sql, type } = value;
    return {
      sql:
        type.kind === "VARIANT"
          ? aggregate(call, `arg_${name}`, `${sql}, ${sortable(value)}`)
          : aggregate(call, name, sql),
      type,
    };
  });

/** The value on the row with the least or greatest key, even if that value is null. */
const extremeBy = (name: "min" | "max"): Definition =>
  define(2, 3, (call, value, key, limit?: Typed) => {
    if (!limit) return { sql: aggregate(call, `arg_${name}_null`, `${value.sql}, ${sortable(key)}`), type: value.type };
    const args = `${toElement(value, call)}, ${sortable(key)}, ${Number(constant(call, limit))}`;
    return { sql: `coalesce(${arrayOf(aggregate(call, `arg_${name}`, args))}, '[]')`, type: ARRAY };
  });

const keepingType = (name: string): Definition =>
  define(1, 1, (call, { sql, type }) => ({ sql: aggregate(call, name, sql), type }));

/** An aggregate whose arguments and result have one fixed type. */
const ofType = (wanted: "boolean" | "float" | "integer", name: string, arity = 1): Definition =>
  define(arity, arity, (call, ...args) => ({
    sql: aggregate(call, name, args.map((value) => argument(call, value, wanted)).join(", ")),
    type: { boolean: BOOLEAN, float: FLOAT, integer: INTEGER }[wanted],
  }));

function interpolated(call: Call, value: Typed, fraction: number): Typed {
  const { sql, type: from } = numeric(value, call.name, call);
  const type = from.kind === "NUMBER" ? numberType(from.precision + 3, Math.min(37, from.scale + 3)) : FLOAT;
  return { sql: aggregate(call, "quantile_cont", `CAST(${sql} AS ${storageType(type)}), ${fraction}`), type };
}

function percentile(build: (call: Call, key: SortKey, fraction: number) => Typed): Definition {
  return define(1, 1, (call, written) => {
    const [key, ...others] = call.clauses.withinGroup ?? [];
    if (!key || others.length > 0)
      throw compilationError(`${call.name} needs WITHIN GROUP with one ORDER BY expression`);
    const fraction = Number(constant(call, written));
    if (!(fraction >= 0 && fraction <= 1)) throw compilationError(`The percentile of ${call.name} must be from 0 to 1`);
    return build(call, key, fraction);
  });
}

const distinctly = (call: Call): Call => ({ ...call, clauses: { ...call.clauses, distinct: true } });

/** The aggregates that take WITHIN GROUP. */
export const ORDERED_AGGREGATES: Definitions = {
  LISTAGG: define(1, 2, (call, value, separator?: Typed) => {
    const between = text(separator ? constant(call, separator) : "");
    return { sql: joined(call, value, (item) => argument(call, item, "text"), between), type: VARCHAR };
  }),
  "ARRAY_AGG ARRAYAGG": define(1, 1, collect),
  PERCENTILE_CONT: percentile((call, { value, descending }, fraction) =>
    interpolated(call, value, descending ? 1 - fraction : fraction),
  ),
  PERCENTILE_DISC: percentile((call, { value, descending }, fraction) => {
    const { sql, type } = numeric(value, call.name, call);
    const sign = descending ? "-" : "+";
    return { sql: `(${sign} ${aggregate(call, "quantile_disc", `${sign} ${sql}, ${fraction}`)})`, type };
  }),
};

export const AGGREGATES: Definitions = {
  COUNT: define(0, Infinity, count),
  "APPROX_COUNT_DISTINCT HLL": define(1, Infinity, (call, ...values) => count(distinctly(call), ...values)),
  COUNT_IF: define(1, 1, (call, test) => ({
    sql: aggregate(call, "count", `CASE WHEN ${argument(call, test, "boolean")} THEN 1 END`),
    type: COUNT,
  })),
  SUM: define(1, 1, sum),
  AVG: define(1, 1, average),
  MIN: extreme("min"),
  MAX: extreme("max"),
  MIN_BY: extremeBy("min"),
  MAX_BY: extremeBy("max"),
  // DuckDB's any_value skips nulls, which Snowflake does not promise.
  ANY_VALUE: keepingType("first"),
  MODE: keepingType("mode"),
  MEDIAN: define(1, 1, (call, value) => interpolated(call, value, 0.5)),
  APPROX_PERCENTILE: define(2, 2, (call, value, fraction) =>
    interpolated(call, { sql: argument(call, value, "float"), type: FLOAT }, Number(constant(call, fraction))),
  ),
  BOOLOR_AGG: ofType("boolean", "bool_or"),
  BOOLAND_AGG: ofType("boolean", "bool_and"),
  BOOLXOR_AGG: define(1, 1, (call, test) => ({
    sql: `(${aggregate(call, "sum", `CAST(${argument(call, test, "boolean")} AS INTEGER)`)} = 1)`,
    type: BOOLEAN,
  })),
  BITAND_AGG: ofType("integer", "bit_and"),
  BITOR_AGG: ofType("integer", "bit_or"),
  BITXOR_AGG: ofType("integer", "bit_xor"),
  "STDDEV STDDEV_SAMP": ofType("float", "stddev_samp"),
  STDDEV_POP: ofType("float", "stddev_pop"),
  "VARIANCE VARIANCE_SAMP VAR_SAMP": ofType("float", "var_samp"),
  "VARIANCE_POP VAR_POP": ofType("float", "var_pop"),
  CORR: ofType("float", "corr", 2),
  COVAR_POP: ofType("float", "covar_pop", 2),
  COVAR_SAMP: ofType("float", "covar_samp", 2),
  ARRAY_UNIQUE_AGG: define(1, 1, (call, value) => collect(distinctly(call), value)),
  OBJECT_AGG: define(2, 2, (call, key, value) => {
    const pair = `${toElement({ sql: argument(call, key, "text"), type: VARCHAR }, call)} || ',' || ${argument(call, value, "variant")}`;
    return {
      sql: objectFromPairs(`'[' || coalesce(${aggregate(call, "string_agg", `${pair}, ','`)}, '') || ']'`),
      type: OBJECT,
    };
  }),
  HASH_AGG: define(1, Infinity, (call, ...values) => {
    const total = aggregate(call, "sum", `hash(CAST(${rowHash(call, values)} AS VARCHAR))`);
    return { sql: `coalesce(${signed(`${total} % 18446744073709551616`)}, 0)`, type: HASH };
  }),
};
