import { offsetAtInstant, offsetAtWallClock, readOffset, shift, writeIso } from "../../../syntax/clock";
import { type DataType, isZoned } from "../../../syntax/data-types";
import { dataError } from "../errors";
import { routine } from "../routines";
import { once } from "../../../common/duckdb-sql";
import { storageType } from "../typed";
import { formatElements } from "./format";
import { withOffset } from "./zones";

const MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];

const CLOCK = String.raw`(?<hour>\d\d?)(?::(?<minute>\d\d?)(?::(?<second>\d\d?)(?:\.(?<fraction>\d{0,9}))?)?)?`;
const TIME = String.raw`${CLOCK} ?(?<half>[AP]M)? ?(?<offset>Z|[+-]\d\d?(?::?\d\d)?)?`;

/** What Snowflake's AUTO format detects. */
const AUTO_DATES = [
  String.raw`(?<year>\d{4})-(?<month>\d\d?)-(?<day>\d\d?)`,
  String.raw`(?<month>\d\d?)/(?<day>\d\d?)/(?<year>\d{4})`,
  String.raw`(?<day>\d\d?)-(?<month>[A-Z]{3,9})-(?<year>\d{4})`,
  String.raw`[A-Z]{3}, (?<day>\d\d?) (?<month>[A-Z]{3}) (?<year>\d{4})`,
].map((date) => new RegExp(`^${date}(?:(?:T| +)${TIME})?$`, "i"));
const AUTO_TIME = new RegExp(`^(?=.*:)${TIME}$`, "i");

const ELEMENT_PATTERNS: Readonly<Record<string, string>> = {
  YYYY: String.raw`(?<year>\d{1,4})`,
  YY: String.raw`(?<shortYear>\d\d)`,
  MMMM: "(?<month>[A-Z]{3,9})",
  MON: "(?<month>[A-Z]{3,9})",
  MM: String.raw`(?<month>\d\d?)`,
  DD: String.raw`(?<day>\d\d?)`,
  DY: "[A-Z]{3}",
  HH: String.raw`(?<hour>\d\d?)`,
  MI: String.raw`(?<minute>\d\d?)`,
  SS: String.raw`(?<second>\d\d?)`,
  FF: String.raw`(?<fraction>\d{0,9})`,
  AM: "(?<half>[AP]M)",
  PM: "(?<half>[AP]M)",
  TZH: String.raw`(?<offset>Z|[+-]?\d\d?)`,
  TZM: String.raw`(?::?(?<offsetMinutes>\d\d)|(?<=Z))`,
};

function patternsOf(format: string, kind: string): RegExp[] {
  if (format.toUpperCase() === "AUTO") return kind === "TIME" ? [AUTO_TIME, ...AUTO_DATES] : AUTO_DATES;
  // `Z` stands for a whole offset, so its minutes and their colon may be missing.
  const pieces = formatElements(format.replace(/TZH:TZM/i, "TZHTZM")).map(
    ({ element, literal }) =>
      ELEMENT_PATTERNS[element?.replace(/\d+$/, "") ?? ""] ?? literal.replace(/[^\w ]/g, "\\$&").replace(" ", " *"),
  );
  try {
    return [new RegExp(`^${pieces.join("")}$`, "i")];
  } catch {
    throw dataError(`Bad input format model '${format}' for ${kind}: an element is repeated`, "100097");
  }
}

interface Reading {
  readonly local: bigint;
  readonly offset?: number;
}

function fromFields(fields: Partial<Record<string, string>>): Reading | undefined {
  const { shortYear, half, fraction = "", offset, offsetMinutes = "", month: monthText = "1" } = fields;
  const year = shortYear ? 1970 + ((Number(shortYear) + 30) % 100) : Number(fields.year ?? 1970);
  const month = /\d/.test(monthText) ? Number(monthText) - 1 : MONTHS.indexOf(monthText.slice(0, 3).toUpperCase());
  const [hour, minute, second] = [Number(fields.hour ?? 0), Number(fields.minute ?? 0), Number(fields.second ?? 0)];
  const date = new Date(0);
  date.setUTCFullYear(year, month, Number(fields.day ?? 1));
  if (date.getUTCMonth() !== month || hour > (half ? 12 : 23) || minute > 59 || second > 59) return undefined;
  date.setUTCHours(half ? (hour % 12) + (/^p/i.test(half) ? 12 : 0) : hour, minute, second);
  return {
    local: BigInt(date.getTime()) * 1000n + BigInt(fraction.padEnd(6, "0").slice(0, 6)),
    offset: offset === undefined ? undefined : readOffset(offset.replace(/^\d/, "+$&") + offsetMinutes),
  };
}

const SECONDS_IN_1000_YEARS = 31_536_000_000n;

/** A whole number counts seconds, or a finer unit when it is too large for that. */
function fromEpoch(count: bigint, kind: string, zone: string): Reading {
  let micros = count * 1_000_000n;
  for (let limit = SECONDS_IN_1000_YEARS; limit <= count || limit <= -count; limit *= 1000n) micros /= 1000n;
  const offset = kind === "TIMESTAMP_LTZ" || kind === "TIMESTAMP_TZ" ? offsetAtInstant(micros, zone) : 0;
  return { local: shift(micros, offset), offset };
}

function read(value: string, format: string, kind: string, zone: string): Reading | undefined {
  if (/^-?\d{1,19}$/.test(value) && format.toUpperCase() === "AUTO") return fromEpoch(BigInt(value), kind, zone);
  for (const pattern of patternsOf(format, kind)) {
    const match = pattern.exec(value);
    if (match) return fromFields(match.groups ?? {});
  }
  return undefined;
}

const UNRECOGNIZED: Readonly<Record<string, readonly [string, string]>> = {
  DATE: ["Date", "100040"],
  TIME: ["Time", "100108"],
};

/** Reads a date, time or timestamp, and gives text that DuckDB casts to the kind's storage type. */
export function readTemporal(value: string, format: string, kind: string, zone: string): string {
  const reading = read(value.trim(), format, kind, zone);
  if (!reading) {
    const [name, code] = UNRECOGNIZED[kind] ?? ["Timestamp", "100035"];
    if (format.toUpperCase() === "AUTO") throw dataError(`${name} '${value}' is not recognized`, code);
    throw dataError(`Can't parse '${value}' as ${name.toLowerCase()} with format '${format}'`, "100096");
  }
  const local = writeIso(reading.local);
  if (kind === "TIMESTAMP_NTZ") return local;
  if (kind === "DATE" || kind === "TIME") return local.replace(kind === "DATE" ? /T.*/ : /.*T/, "");
  const minutes = reading.offset ?? offsetAtWallClock(reading.local, zone);
  const utc = writeIso(shift(reading.local, -minutes));
  return kind === "TIMESTAMP_LTZ" ? utc : `{utc: "${utc}", minutes: ${minutes}}`;
}

export const parseTemporal = routine("parse temporal", readTemporal);

const ISO_DATE = String.raw`\d{4}-\d\d-\d\d`;
const ISO_TIME = String.raw`(?:[01]\d|2[0-3]):\d\d:\d\d(?:\.\d{1,9})?`;

/** The commonest spelling, which DuckDB reads as Snowflake does, or else null. It repeats `sql`. */
export function parseIso(sql: string, type: DataType): string {
  const when = (pattern: string, value: string): string =>
    `CASE WHEN regexp_full_match(${sql}, '${pattern}') THEN ${value} END`;
  if (!isZoned(type)) {
    return when(
      type.kind === "TIME" ? ISO_TIME : `${ISO_DATE}(?:[ T]${ISO_TIME})?`,
      `TRY_CAST(${sql} AS ${storageType(type)})`,
    );
  }
  const offset = String.raw`(?:Z|[+-]\d\d:\d\d)`;
  const utc = `timezone('UTC', TRY_CAST(${sql} AS TIMESTAMPTZ))`;
  const local = `TRY_CAST(regexp_replace(${sql}, '${offset}$', '') AS TIMESTAMP)`;
  const zoned = once([utc, local], (instant, clock) => withOffset(instant, `date_sub('minute', ${instant}, ${clock})`));
  return when(`${ISO_DATE}[ T]${ISO_TIME}${offset}`, type.kind === "TIMESTAMP_LTZ" ? utc : zoned);
}
