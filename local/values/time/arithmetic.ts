import { DATE, isTemporal, isTimestamp, isZoned, TIMESTAMP_NTZ } from "../../../syntax/data-types";
import { coerce, unify } from "../coercion";
import { compilationError, invalidArguments } from "../errors";
import { parameter } from "../parameters";
import { once } from "../../../common/duckdb-sql";
import type { Typed, ValueContext } from "../typed";
import { adjust, instant, wallClock } from "./zones";

const SPELLINGS = {
  year: "y yy yyy yyyy yr years yrs",
  quarter: "q qtr qtrs quarters",
  month: "mm mon mons months",
  week: "w wk weekofyear woy wy weeks",
  day: "d dd days dayofmonth",
  hour: "h hh hr hours hrs",
  minute: "m mi min minutes mins",
  second: "s sec seconds secs",
  millisecond: "ms msec milliseconds",
  microsecond: "us usec microseconds",
  nanosecond: "ns nsec nanosec nsecond nanoseconds nanosecs nseconds",
  dayofweek: "weekday dow dw",
  dayofweekiso: "weekday_iso dow_iso dw_iso dayofweek_iso",
  dayofyear: "yearday doy dy",
  weekiso: "week_iso weekofyeariso weekofyear_iso",
  yearofweek: "",
  yearofweekiso: "",
  epoch_second: "epoch epoch_seconds",
  epoch_millisecond: "epoch_milliseconds",
  epoch_microsecond: "epoch_microseconds",
  epoch_nanosecond: "epoch_nanoseconds",
  timezone_hour: "tzh",
  timezone_minute: "tzm",
};

export type DatePart = keyof typeof SPELLINGS;

const PARTS = new Map(
  Object.entries(SPELLINGS).flatMap(([part, others]) =>
    `${part} ${others}`
      .trim()
      .split(" ")
      .map((spelling) => [spelling, part as DatePart] as const),
  ),
);

const CALENDAR_UNITS: readonly DatePart[] = ["year", "quarter", "month", "week", "day"];
const MICROS: Partial<Record<DatePart, number>> = {
  hour: 3_600_000_000,
  minute: 60_000_000,
  second: 1_000_000,
  millisecond: 1000,
  microsecond: 1,
};

export function datePart(spelling: string): DatePart {
  const part = PARTS.get(spelling.toLowerCase());
  if (part) return part;
  throw compilationError(`['${spelling}'] is not a valid date/time component.`, "002151");
}

/** A part that is a length of time. */
export function dateUnit(spelling: string): DatePart {
  const part = datePart(spelling);
  if (CALENDAR_UNITS.includes(part) || part in MICROS || part === "nanosecond") return part;
  throw compilationError(`['${spelling}'] is not a valid date/time unit.`, "002151");
}

/** The value as a date, time or timestamp. */
export function temporal(value: Typed, name: string, context: ValueContext): Typed {
  if (isTemporal(value.type)) return value;
  if (value.type.kind === "VARCHAR" || value.type.kind === "VARIANT") return coerce(value, TIMESTAMP_NTZ, context);
  throw invalidArguments(name, [value]);
}

function checkUnit(unit: DatePart, { type }: Typed): void {
  if (type.kind !== "TIME" || !CALENDAR_UNITS.includes(unit)) return;
  throw compilationError(`['${unit}'] is not a valid date/time component for type TIME.`, "002151");
}

export function dateAdd(unit: DatePart, count: string, value: Typed, context: ValueContext): Typed {
  checkUnit(unit, value);
  if (CALENDAR_UNITS.includes(unit)) {
    return adjust(value, context, (local, by) => `(${local} + to_${unit}s(CAST(${by} AS INTEGER)))`, [count]);
  }
  const add = (time: string, by: string): string =>
    `(${time} + to_microseconds(CAST(${by} AS BIGINT) ${unit === "nanosecond" ? "// 1000" : `* ${MICROS[unit]}`}))`;
  // Hours pass at the same rate when the clocks change.
  if (value.type.kind === "TIMESTAMP_LTZ") return { sql: add(value.sql, count), type: value.type };
  const start = value.type.kind === "DATE" ? coerce(value, TIMESTAMP_NTZ, context) : value;
  return adjust(start, context, add, [count]);
}

/** How many days a date is past the first day of its week. */
export function daysIntoWeek(local: string, context: ValueContext): string {
  return `((isodow(${local}) + ${7 - (Number(parameter(context, "WEEK_START")) || 1)}) % 7)`;
}

export function truncated(unit: DatePart, local: string, context: ValueContext): string {
  if (unit === "nanosecond") return local;
  if (unit !== "week") return `CAST(date_trunc('${unit}', ${local}) AS TIMESTAMP)`;
  return once(
    [local],
    (time) => `(${truncated("day", time, context)} - to_days(CAST(${daysIntoWeek(time, context)} AS INTEGER)))`,
  );
}

export function dateTrunc(unit: DatePart, value: Typed, context: ValueContext): Typed {
  checkUnit(unit, value);
  return adjust(value, context, (local) => truncated(unit, local, context));
}

/** Counts the boundaries of the unit that lie between two values. */
export function dateDiff(unit: DatePart, from: Typed, to: Typed, context: ValueContext): string {
  checkUnit(unit, from);
  const ends = unify([from, to], context).map((value) => {
    const time = isZoned(value.type) && !CALENDAR_UNITS.includes(unit) ? instant : wallClock;
    return truncated(unit, time(value, context), context);
  });
  if (unit === "nanosecond") return `(CAST(date_sub('microsecond', ${ends.join(", ")}) AS HUGEINT) * 1000)`;
  return `date_sub('${unit}', ${ends.join(", ")})`;
}

/** Adds or subtracts `INTERVAL '1 day, 2 hours'`. */
export function addInterval(value: Typed, interval: string, sign: 1 | -1, context: ValueContext): Typed {
  return interval.split(",").reduce(
    (sum, term) => {
      const [, count, unit] = /^\s*([+-]?\d+)\s*([a-z]*)\s*$/i.exec(term) ?? [];
      if (count === undefined) throw compilationError(`Invalid interval '${interval}'`);
      return dateAdd(dateUnit(unit || "second"), String(BigInt(count) * BigInt(sign)), sum, context);
    },
    temporal(value, "+", context),
  );
}

/** `+` and `-` with a date. A timestamp takes only an interval. */
export function dateArithmetic(operator: string, left: Typed, right: Typed, context: ValueContext): Typed {
  if (operator === "+" && right.type.kind === "DATE" && !isTemporal(left.type)) {
    return dateArithmetic(operator, right, left, context);
  }
  if (left.type.kind === "DATE" && !isTimestamp(right.type)) {
    if (operator === "-" && right.type.kind === "DATE") {
      return { sql: `(${left.sql} - ${right.sql})`, type: { kind: "NUMBER", precision: 9, scale: 0 } };
    }
    if ((operator === "+" || operator === "-") && (right.type.kind === "NUMBER" || right.untyped)) {
      return { sql: `(${left.sql} ${operator} CAST(${right.sql} AS INTEGER))`, type: DATE };
    }
  }
  throw invalidArguments(operator, [left, right]);
}
