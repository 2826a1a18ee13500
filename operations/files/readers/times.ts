import { DATE_STYLES } from "../../../compiler/model/schema-file";
import { once } from "../../../common/duckdb-sql";
import type { DataType } from "../../../syntax/data-types";
import { type Choice, matching, type Reader, type Style, trimmed } from "./reader";

export const DATE_ORDERS: Choice = { flag: "dates", styles: DATE_STYLES };
export const YEAR_FIRST = DATE_STYLES.indexOf("year-first");

const MONTHS = "january february march april may june july august september october november december".split(" ");
const MONTH_NAMES = `[${[...MONTHS, ...MONTHS.map((name) => name.slice(0, 3))].map((name) => `'${name}'`).join(", ")}]`;

const YEAR = String.raw`(\d{4}|\d\d)`;
const REST = String.raw`(?:(?:T|,? +)(.+))?`;

/** Ways to write a date, each with the order of its year, month and day. */
function dateForms(style: Style): [pattern: string, order: string][] {
  return [
    [String.raw`(\d{4})[-/.](\d\d?)[-/.](\d\d?)`, "ymd"],
    [String.raw`(\d{4})(\d\d)(\d\d)`, "ymd"],
    [String.raw`(\d\d?)\. ?(\d\d?)\. ?${YEAR}`, "dmy"],
    style === YEAR_FIRST
      ? [String.raw`(\d\d)[-/](\d\d?)[-/](\d\d?)`, "ymd"]
      : [String.raw`(\d\d?)[-/](\d\d?)[-/]${YEAR}`, style === 0 ? "dmy" : "mdy"],
    [String.raw`(?:[a-z]+, )?(\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?([a-z]{3,9})\.?,?[-/ ]?${YEAR}`, "dmy"],
    [String.raw`(?:[a-z]+, )?([a-z]{3,9})\.? (\d\d?)(?:st|nd|rd|th)?,? (\d{4})`, "mdy"],
  ];
}

function parts(field: string, pattern: string, names: readonly string[]): string {
  return `regexp_extract(${field}, '(?i)^${pattern}$', [${names.map((name) => `'${name}'`).join(", ")}])`;
}

/** `2026-01-31|`, then whatever followed the date. Two-digit years are from 1970 to 2069, as on Snowflake. */
function standardize(field: string, style: Style): string {
  const found = once([`replace(${trimmed(field)}, chr(8239), ' ')`], (date) => {
    const arms = dateForms(style).map(([pattern, order]) => {
      const fields = `CAST(${parts(date, pattern + REST, [...order, "rest"])} AS STRUCT(y TEXT, m TEXT, d TEXT, rest TEXT))`;
      return `WHEN regexp_full_match(${date}, '(?i)${pattern}${REST}') THEN ${fields}`;
    });
    return `(CASE ${arms.join(" ")} END)`;
  });
  return once([found], (date) => {
    const year = `CASE WHEN length(${date}.y) = 4 THEN ${date}.y WHEN ${date}.y < '70' THEN '20' || ${date}.y ELSE '19' || ${date}.y END`;
    const month = `coalesce(TRY_CAST(${date}.m AS INTEGER), (list_position(${MONTH_NAMES}, lower(${date}.m)) - 1) % 12 + 1)`;
    const valid = `TRY_CAST(nullif(${year}, '0000') || '-' || ${month} || '-' || ${date}.d AS DATE)`;
    return `(CAST(${valid} AS VARCHAR) || '|' || ${date}.rest)`;
  });
}

export const SHORT_YEAR = String.raw`^\s*\d\d?[-/. ]+(\d\d?|[A-Za-z]+)[-/. ]+\d\d(\s|$)`;

const CLOCK = String.raw`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,9})0*)?)? ?(?:([ap])\.?m\.?)?`;
const ZONE = String.raw` ?(?:z|(?:utc|gmt)?(?:([+-])([01]\d)(?::?([0-5]\d))?)?)`;

interface Clock {
  /** `HH:MM:SS`, or null if the text is no time or has more digits than the precision. */
  readonly seconds: string;
  /** With its point, or empty. */
  readonly fraction: string;
  readonly offsetMinutes: string;
  readonly offset: string;
}

function withClock(written: string, zone: string, precision: number, build: (clock: Clock) => string): string {
  const names = ["h", "m", "s", "f", "half", ...(zone ? ["sign", "zh", "zm"] : [])];
  return once([parts(written, CLOCK + zone, names)], (time) => {
    const two = (name: string): string => `coalesce(nullif(${time}.${name}, ''), '00')`;
    const number = (name: string): string => `CAST(${two(name)} AS INTEGER)`;
    const isValid = `${time}.h <> '' AND ${number("h")} <= CASE ${time}.half WHEN '' THEN 23 ELSE 12 END
      AND ${number("m")} < 60 AND ${number("s")} < 60 AND length(rtrim(${time}.f, '0')) <= ${precision}`;
    const hour = `CASE lower(${time}.half) WHEN '' THEN ${number("h")} WHEN 'a' THEN ${number("h")} % 12 ELSE ${number("h")} % 12 + 12 END`;
    return build({
      seconds: `(CASE WHEN ${isValid} THEN printf('%02d:%s:%s', ${hour}, ${time}.m, ${two("s")}) END)`,
      fraction: `rtrim(rtrim('.' || ${time}.f, '0'), '.')`,
      offsetMinutes: `(CASE ${time}.sign WHEN '-' THEN -1 ELSE 1 END * (${number("zh")} * 60 + ${number("zm")}))`,
      offset: `(coalesce(nullif(${time}.sign, ''), '+') || ${two("zh")} || ':' || ${two("zm")})`,
    });
  });
}

const dateOf = (standard: string): string => `left(${standard}, 10)`;
const timeOf = (standard: string): string => `coalesce(nullif(substring(${standard}, 12), ''), '0:00')`;

const ISO_DATE = String.raw`[12]\d{3}-\d\d-\d\d`;

export const DATE_READER: Reader = {
  expects: "a date, such as 2026-01-31 or 31.01.2026, with no time but midnight",
  choice: DATE_ORDERS,
  standardize,
  convert: (standard) =>
    matching(
      timeOf(standard),
      String.raw`(?i)(?:0?0:00(?::00(?:[.,]0+)?)?|12:00(?::00)? ?am)${ZONE}`,
      `CAST(${dateOf(standard)} AS DATE)`,
    ),
  shortcut(field, style) {
    const written = (separator: string, format: string): string =>
      matching(
        field,
        String.raw`\d\d?${separator}\d\d?${separator}[12]\d{3}`,
        `CAST(try_strptime(${field}, '${format}') AS DATE)`,
      );
    const slashed =
      style === undefined || style === YEAR_FIRST ? [] : [written("/", style === 0 ? "%d/%m/%Y" : "%m/%d/%Y")];
    return `coalesce(${[matching(field, ISO_DATE, `TRY_CAST(${field} AS DATE)`), written("[.]", "%d.%m.%Y"), ...slashed].join(", ")})`;
  },
};

// Times travel as text: Parquet has no type for an offset, or for nanoseconds in the year 9999.

export function timeReader(precision: number): Reader {
  return {
    expects: `a time, such as 23:59:59, with at most ${precision} decimals`,
    standardize: trimmed,
    convert: (standard) => withClock(standard, "", precision, ({ seconds, fraction }) => `(${seconds} || ${fraction})`),
  };
}

/** A time without an offset is in UTC. A type without a zone stores a time with an offset in UTC. */
export function timestampReader({ kind, precision }: Extract<DataType, { precision: number }>): Reader {
  const keepsOffset = kind !== "TIMESTAMP_NTZ";
  return {
    expects: `a date and time, such as 2026-01-31 23:59:59, with at most ${precision} decimals`,
    choice: DATE_ORDERS,
    standardize,
    convert: (standard) =>
      withClock(timeOf(standard), ZONE, precision, ({ seconds, fraction, offset, offsetMinutes }) => {
        const local = `${dateOf(standard)} || ' ' || ${seconds}`;
        if (keepsOffset) return `(${local} || ${fraction} || ${offset})`;
        return `(CAST(CAST(${local} AS TIMESTAMP) - to_minutes(${offsetMinutes}) AS VARCHAR) || ${fraction})`;
      }),
    shortcut(field) {
      const fraction = precision > 0 ? String.raw`(?:\.\d{1,${precision}})?` : "";
      const iso = String.raw`${ISO_DATE}[ T](?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d${fraction}`;
      const valid = `CASE WHEN TRY_CAST(${field} AS DATE) IS NOT NULL THEN ${field} END`;
      if (keepsOffset) return matching(field, String.raw`${iso}(?:Z|[+-][01]\d:[0-5]\d)`, valid);
      return `coalesce(${matching(field, iso, valid)}, ${matching(field, `${iso}Z`, `rtrim(${valid}, 'Z')`)})`;
    },
  };
}
