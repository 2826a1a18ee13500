import { BOOLEAN } from "../../../syntax/data-types";
import { commonType, unify } from "../coercion";
import { NULL, numberLiteral } from "../literals";
import { numeric } from "../numbers/arithmetic";
import { binary, caseWhen, isNull } from "../operators";
import { once, unlessNull } from "../../../common/duckdb-sql";
import { comparable, type Typed } from "../typed";
import { type Call, COUNT, define, type Definition, type Definitions, pairs, plain } from "./definition";

const ZERO = numberLiteral("0");

/** A function whose arguments and result share one type. */
function uniform(call: Call, values: readonly Typed[], write: (operands: string[]) => string): Typed {
  return { sql: write(unify(values, call).map(({ sql }) => sql)), type: commonType(values) };
}

function coalesce(call: Call, ...values: Typed[]): Typed {
  return uniform(call, values, (operands) => `coalesce(${operands.join(", ")})`);
}

function nullIf(call: Call, value: Typed, other: Typed): Typed {
  const type = value.untyped ? other.type : value.type;
  const [first = value] = value.untyped ? unify([value, other], call) : [value];
  const sql = once([first.sql, other.sql], (kept, compared) => {
    const operands = unify(
      [
        { ...first, sql: kept },
        { ...other, sql: compared },
      ],
      call,
    ).map(comparable);
    return `(CASE WHEN ${operands.join(" = ")} THEN NULL ELSE ${kept} END)`;
  });
  return { sql, type };
}

function extremes(name: string): Definitions {
  const skippingNulls = (operands: readonly string[]): string => `${name}(${operands.join(", ")})`;
  const strict = (operands: readonly string[]): string =>
    once(operands, (...names) => unlessNull(names, skippingNulls(names)));
  const using = (write: typeof strict): Definition =>
    define(1, Infinity, (call, ...values) => uniform(call, values, write));
  return { [name]: using(strict), [`${name}_IGNORE_NULLS`]: using(skippingNulls) };
}

export const CONDITIONAL_FUNCTIONS: Definitions = {
  COALESCE: define(2, Infinity, coalesce),
  "NVL IFNULL": define(2, 2, coalesce),
  ZEROIFNULL: define(1, 1, (call, value) => coalesce(call, numeric(value, call.name, call), ZERO)),
  NULLIF: define(2, 2, nullIf),
  NULLIFZERO: define(1, 1, (call, value) => nullIf(call, numeric(value, call.name, call), ZERO)),
  IFF: define(3, 3, (call, when, then, otherwise) => caseWhen([{ when, then }], otherwise, call)),
  NVL2: define(3, 3, (call, value, present, absent) =>
    caseWhen([{ when: isNull(value), then: absent }], present, call),
  ),
  EQUAL_NULL: define(2, 2, (call, a, b) => binary("IS NOT DISTINCT FROM", a, b, call)),
  DECODE: define(3, Infinity, (call, value, ...rest) => {
    const cases = pairs(rest);
    const searched = cases.map(([search]) => search);
    const sql = once(unify([value, ...searched], call).map(comparable), (tested, ...others) => {
      const arms = others.map((other, position) => `WHEN ${tested} IS NOT DISTINCT FROM ${other} THEN ${position}`);
      return `(CASE ${arms.join(" ")} END)`;
    });
    const branches = cases.map(([, then], position) => ({ when: numberLiteral(String(position)), then }));
    return caseWhen(branches, rest.length % 2 === 1 ? rest.at(-1) : NULL, call, { sql, type: COUNT });
  }),
  ...extremes("GREATEST"),
  ...extremes("LEAST"),
  BOOLAND: plain(["boolean", "boolean"], BOOLEAN, (a, b) => `(${a} AND ${b})`),
  BOOLOR: plain(["boolean", "boolean"], BOOLEAN, (a, b) => `(${a} OR ${b})`),
  BOOLXOR: plain(["boolean", "boolean"], BOOLEAN, (a, b) => `(${a} <> ${b})`),
  BOOLNOT: plain(["boolean"], BOOLEAN, (a) => `(NOT ${a})`),
};
