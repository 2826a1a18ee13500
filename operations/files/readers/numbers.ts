import { DECIMAL_STYLES } from "../../../compiler/model/schema-file";
import { once } from "../../../common/duckdb-sql";
import type { DataType } from "../../../syntax/data-types";
import { type Choice, matching, type Reader, type Style, trimmed } from "./reader";

export const DECIMAL_MARKS: Choice = { flag: "decimal", styles: DECIMAL_STYLES };

const SPACERS = String.raw` ''’\x{A0}\x{202F}\x{2009}`;

function standardize(field: string, style: Style): string {
  const [mark, grouper] = style === 0 ? [".", ","] : [",", "."];
  const groups = String.raw`[1-9]\d{0,2}(?:[${grouper}${SPACERS}]\d{3})+|[1-9]\d?(?:[${grouper}]\d\d)+[${grouper}]\d{3}`;
  const pattern = String.raw`[+-]?(?:(?:\d+|${groups})(?:[${mark}]\d*)?|[${mark}]\d+)(?:[eE][+-]?\d{1,3})?`;
  // Ledgers write a negative amount in parentheses, or with the sign last.
  const signed = String.raw`regexp_replace(replace(${trimmed(field)}, '−', '-'), '^\((.*)\)$|^(.*)-$', '-\1\2')`;
  return once([signed], (number) =>
    matching(number, pattern, `replace(regexp_replace(${number}, '[${grouper}${SPACERS}]', '', 'g'), ',', '.')`),
  );
}

/** How many decimals a number in the standard spelling needs. */
export function decimalsOf(standard: string): string {
  const mantissa = `regexp_extract(${standard}, '[\\d.]+')`;
  const exponent = `coalesce(TRY_CAST(regexp_extract(${standard}, '[eE](.*)', 1) AS INTEGER), 0)`;
  const significant = `rtrim(replace(${mantissa}, '.', ''), '0')`;
  return `(CASE WHEN ${significant} = '' THEN 0 ELSE length(${significant}) - length(split_part(${mantissa}, '.', 1)) - ${exponent} END)`;
}

function plainNumber(field: string, style: Style | undefined, digits: number, decimals: number, type: string): string {
  const whole = digits > 0 ? `-?\\d{1,${digits}}` : "-?0";
  if (style === undefined || decimals === 0) return matching(field, whole, `CAST(${field} AS ${type})`);
  const pointed = style === 0 ? field : `replace(${field}, ',', '.')`;
  return matching(field, `${whole}(?:[${".,"[style]}]\\d{1,${decimals}})?`, `CAST(${pointed} AS ${type})`);
}

/** Never rounds: a value with more decimals than the scale does not fit. */
export function numberReader({ precision, scale }: Extract<DataType, { kind: "NUMBER" }>): Reader {
  const type = `DECIMAL(${precision},${scale})`;
  // DuckDB reads up to 18 digits several times faster than more.
  const quick = scale < 18 ? Math.min(precision, 18) : precision;
  return {
    expects: `a number with at most ${precision - scale} digits before the decimal mark and ${scale || "none"} after it`,
    choice: DECIMAL_MARKS,
    standardize,
    convert: (standard) => `(CASE WHEN ${decimalsOf(standard)} <= ${scale} THEN TRY_CAST(${standard} AS ${type}) END)`,
    shortcut: (field, style) =>
      `CAST(${plainNumber(field, style, quick - scale, scale, `DECIMAL(${quick},${scale})`)} AS ${type})`,
  };
}

export const FLOAT_READER: Reader = {
  expects: "a number",
  choice: DECIMAL_MARKS,
  standardize: (field, style) =>
    `coalesce(${standardize(field, style)}, ${matching(trimmed(field), "(?i)nan|[+-]?inf(?:inity)?", trimmed(field))})`,
  convert: (standard) =>
    `(CASE WHEN isfinite(TRY_CAST(${standard} AS DOUBLE)) OR NOT regexp_matches(${standard}, '\\d') THEN TRY_CAST(${standard} AS DOUBLE) END)`,
  shortcut: (field, style) => plainNumber(field, style, 30, 30, "DOUBLE"),
};
