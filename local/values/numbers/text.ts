import type { DataType } from "../../../syntax/data-types";
import { raiseAbout } from "../errors";
import { once } from "../../../common/duckdb-sql";
import { storageType, type Typed } from "../typed";

/** A NUMBER with all the decimals of its scale. */
export function numberText({ sql, type }: Typed): string {
  // DuckDB writes no zero before the point when the type has no room for one.
  const lacksZero = type.kind === "NUMBER" && type.precision === type.scale;
  return `CAST(${lacksZero ? `CAST(${sql} AS DECIMAL(38,${type.scale}))` : sql} AS VARCHAR)`;
}

/** A NUMBER without trailing zeros in its fraction. */
export function minimalNumberText(value: Typed): string {
  const hasFraction = value.type.kind === "NUMBER" && value.type.scale > 0;
  return hasFraction ? `rtrim(rtrim(${numberText(value)}, '0'), '.')` : numberText(value);
}

/** Like Snowflake's, this text loses digits. */
export function floatText(sql: string): string {
  return once([sql], (float) => {
    const digits = `CASE WHEN abs(${float}) < 1e10 THEN printf('%.10g', ${float}) ELSE printf('%.15g', ${float}) END`;
    return `(CASE WHEN isnan(${float}) THEN 'NaN' ELSE ${digits} END)`;
  });
}

/** A FLOAT as `+1.50E-001`. Of all format models, this is the one that loses no digit, so it has to be fast. */
export function scientificText(sql: string, decimals: number): string {
  return once([sql], (float) => {
    const written = String.raw`regexp_replace(printf('%+.${decimals}E', ${float}), '(E.)(\d\d)$', '\10\2')`;
    return `(CASE WHEN NOT isfinite(${float}) THEN '+#.${"#".repeat(decimals)}E+###' ELSE ${written} END)`;
  });
}

const DECIMAL = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`;

/** Text as a NUMBER or FLOAT. DuckDB alone would also read `1_000` and `0x10`. */
export function parseNumber(sql: string, type: DataType, lenient: boolean): string {
  const pattern = type.kind === "FLOAT" ? `${DECIMAL}|(?i:nan|[+-]?inf(?:inity)?)` : DECIMAL;
  return once([sql], (value) => {
    const refusal = lenient ? "NULL" : raiseAbout(value, "Numeric value '%s' is not recognized", "100038");
    return `(CASE WHEN NOT regexp_full_match(${value}, '\\s*(?:${pattern})\\s*') THEN ${refusal}
      ELSE ${lenient ? "TRY_CAST" : "CAST"}(${value} AS ${storageType(type)}) END)`;
  });
}
