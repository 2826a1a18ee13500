import { isSemiStructured, VARCHAR, VARIANT } from "../../../syntax/data-types";
import { compilationError, invalidArguments } from "../errors";
import { numberLiteral, textLiteral } from "../literals";
import { once, text } from "../../../common/duckdb-sql";
import type { Typed } from "../typed";
import { fromElement, variantText } from "./variant";

/** One step into a value: an object's member by name, or an array's element by index. */
export function element(value: Typed, step: Typed): Typed {
  const { kind } = step.type;
  if (kind === "VARIANT") return element(value, { sql: variantText(step.sql, "shown"), type: VARCHAR });
  if (!(value.untyped || isSemiStructured(value.type)) || (kind !== "VARCHAR" && kind !== "NUMBER")) {
    throw invalidArguments("GET", [value, step]);
  }
  if (kind === "NUMBER") {
    const index = once([step.sql], (sql) => `(CASE WHEN ${sql} >= 0 THEN CAST(${sql} AS BIGINT) END)`);
    return { sql: fromElement(`json_extract(${value.sql}, '$[' || ${index} || ']')`), type: VARIANT };
  }
  const pointer =
    typeof step.constant === "string"
      ? text(`/${step.constant.replaceAll("~", "~0").replaceAll("/", "~1")}`)
      : `'/' || replace(replace(${step.sql}, '~', '~0'), '/', '~1')`;
  return { sql: `CAST(json_extract(${value.sql}, ${pointer}) AS VARCHAR)`, type: VARIANT };
}

const STEP = /\[(\d+)\]|\['([^']*)'\]|\["([^"]*)"\]|[.:]?"([^"]*)"|[.:]?([^.:["]+)/gy;

/** Follows a path such as `a.b[0]."c d"`. */
export function atPath(value: Typed, path: string): Typed {
  const steps = [...path.matchAll(STEP)];
  if (steps.map(([step]) => step).join("") !== path) throw compilationError(`Invalid extraction path '${path}'`);
  return steps.reduce(
    (parent, [, index, ...names]) => element(parent, index ? numberLiteral(index) : textLiteral(names.join(""))),
    value,
  );
}
