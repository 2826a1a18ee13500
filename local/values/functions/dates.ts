import { offsetAtInstant, shift, writeIso } from "../../../syntax/clock";
import {
  type DataType,
  DATE,
  INTEGER,
  isZoned,
  TIME,
  TIMESTAMP_LTZ,
  TIMESTAMP_NTZ,
  TIMESTAMP_TZ,
  VARCHAR,
} from "../../../syntax/data-types";
import { cast } from "../casts";
import { coerce } from "../coercion";
import { compilationError, raiseAbout, notSupported } from "../errors";
import { fromCell } from "../literals";
import { numberType } from "../numbers/arithmetic";
import { parameter } from "../parameters";
import { once } from "../../../common/duckdb-sql";
import {
  dateAdd,
  dateDiff,
  type DatePart,
  datePart,
  dateTrunc,
  dateUnit,
  daysIntoWeek,
  temporal,
  truncated,
} from "../time/arithmetic";
import { adjust, fromWallClock, instant, inZone, offsetMinutes, utcToZone, wallClock, zoneToUtc } from "../time/zones";
import type { Typed } from "../typed";
import { argument, type Call, constant, COUNT, define, type Definition, type Definitions, plain } from "./definition";

function clockOf(call: Call, value: Typed): string {
  return wallClock(temporal(value, call.name, call), call);
}

const DUCKDB_PARTS: Partial<Record<DatePart, string>> = {
  dayofweekiso: "isodow",
  weekiso: "week",
  yearofweek: "isoyear",
  yearofweekiso: "isoyear",
};

const EPOCH_UNITS: Partial<Record<DatePart, (micros: string) => string>> = {
  epoch_second: (micros) => `CAST(floor(CAST(${micros} AS DECIMAL(20,0)) * 0.000001) AS BIGINT)`,
  epoch_millisecond: (micros) => `CAST(floor(CAST(${micros} AS DECIMAL(20,0)) * 0.001) AS BIGINT)`,
  epoch_microsecond: (micros) => micros,
  epoch_nanosecond: (micros) => `(CAST(${micros} AS HUGEINT) * 1000)`,
};

function extract(call: Call, part: DatePart, written: Typed): Typed {
  const value = temporal(written, call.name, call);
  const local = wallClock(value, call);
  const sinceEpoch = EPOCH_UNITS[part];
  if (sinceEpoch)
    return { sql: sinceEpoch(`epoch_us(${isZoned(value.type) ? instant(value, call) : local})`), type: INTEGER };
  const hasOwnWeeks = parameter(call, "WEEK_START") !== "0";
  if (hasOwnWeeks && Number(parameter(call, "WEEK_START")) > 1 && (part === "week" || part === "yearofweek")) {
    throw notSupported("week numbers for weeks that do not start on Monday");
  }
  if (part === "millisecond" || part === "microsecond")
    throw compilationError(`invalid value [${part}] for parameter 'DATE_PART'`);
  const special: Partial<Record<DatePart, () => string>> = {
    dayofweek: () => (hasOwnWeeks ? `(${daysIntoWeek(local, call)} + 1)` : `dayofweek(${local})`),
    nanosecond: () => `(microsecond(${local}) % 1000000 * 1000)`,
    timezone_hour: () => `(${offsetMinutes(value, call)} // 60)`,
    timezone_minute: () => `(${offsetMinutes(value, call)} % 60)`,
  };
  return { sql: special[part]?.() ?? `${DUCKDB_PARTS[part] ?? part}(${local})`, type: numberType(9) };
}

const EXTRACTORS =
  "YEAR QUARTER MONTH WEEK WEEKOFYEAR WEEKISO DAY DAYOFMONTH DAYOFWEEK DAYOFWEEKISO DAYOFYEAR YEAROFWEEK " +
  "YEAROFWEEKISO HOUR MINUTE SECOND";

function current(type: DataType, write: (utc: bigint, local: bigint) => string): Definition {
  return define(0, "precision" in type ? 1 : 0, (call, digits?: Typed) => {
    const utc = BigInt(call.now.getTime()) * 1000n;
    const now = fromCell(write(utc, shift(utc, offsetAtInstant(utc, parameter(call, "TIMEZONE")))), type);
    return digits && "precision" in type
      ? cast(now, { ...type, precision: Number(constant(call, digits)) }, call)
      : now;
  });
}

/** Like Snowflake's, these carry a part that is out of its range into the next. */
function dateFromParts(year: string, month: string, day: string): string {
  return `(make_date(${year}, 1, 1) + to_months(CAST(${month} - 1 AS INTEGER)) + to_days(CAST(${day} - 1 AS INTEGER)))`;
}

function sinceMidnight(hour: string, minute: string, second: string, nanosecond = "0"): string {
  return `to_microseconds(((${hour} * 60 + ${minute}) * 60 + ${second}) * 1000000 + ${nanosecond} // 1000)`;
}

function timestampFromParts(type: DataType): Definition {
  return define(2, type.kind === "TIMESTAMP_TZ" ? 8 : 7, (call, first, second, ...rest) => {
    if (rest.length === 0) {
      const local = `(${coerce(first, DATE, call).sql} + ${coerce(second, TIME, call).sql})`;
      return { sql: fromWallClock(local, type, call), type };
    }
    if (rest.length < 4) throw compilationError(`not enough arguments for function [${call.name}]`, "000938");
    const parts = call.args.slice(0, 7).map((part) => argument(call, part, "integer"));
    const [year = "", month = "", day = "", hour = "", minute = "", seconds = "", nanosecond] = parts;
    const local = `(${dateFromParts(year, month, day)} + ${sinceMidnight(hour, minute, seconds, nanosecond)})`;
    const zone = rest[5] && argument(call, rest[5], "text");
    return { sql: zone ? inZone(zoneToUtc(local, zone), zone) : fromWallClock(local, type, call), type };
  });
}

/** The nearest date after or before the value that falls on a named day of the week. */
const nearestWeekday = (direction: "+" | "-"): Definition =>
  define(2, 2, (call, value, dayName) => {
    const sql = once([`CAST(${clockOf(call, value)} AS DATE)`, argument(call, dayName, "text")], (date, name) => {
      const known = `list_position(['mo', 'tu', 'we', 'th', 'fr', 'sa', 'su'], lower(left(ltrim(${name}), 2)))`;
      const wanted = `coalesce(${known}, ${raiseAbout(name, "Invalid day of week: '%s'", "100050")})`;
      return `(${date} ${direction} CAST((13 ${direction} (${wanted} - isodow(${date}))) % 7 + 1 AS INTEGER))`;
    });
    return { sql, type: DATE };
  });

const isMonthEnd = (time: string): string => `(CAST(${time} AS DATE) = last_day(${time}))`;

export const DATE_FUNCTIONS: Definitions = {
  "CURRENT_TIMESTAMP LOCALTIMESTAMP GETDATE SYSTIMESTAMP": current(TIMESTAMP_LTZ, (utc) => `${writeIso(utc)}+00:00`),
  SYSDATE: current(TIMESTAMP_NTZ, writeIso),
  CURRENT_DATE: current(DATE, (_, local) => writeIso(local).slice(0, 10)),
  "CURRENT_TIME LOCALTIME": current(TIME, (_, local) => writeIso(local).slice(11)),
  [EXTRACTORS]: define(1, 1, (call, value) => extract(call, datePart(call.name), value)),
  "DATE_PART EXTRACT": define(2, 2, (call, part, value) => extract(call, datePart(constant(call, part)), value)),
  DAYNAME: define(1, 1, (call, value) => ({ sql: `strftime(${clockOf(call, value)}, '%a')`, type: VARCHAR })),
  MONTHNAME: define(1, 1, (call, value) => ({ sql: `strftime(${clockOf(call, value)}, '%b')`, type: VARCHAR })),
  "DATEADD TIMEADD TIMESTAMPADD": define(3, 3, (call, unit, count, value) =>
    dateAdd(dateUnit(constant(call, unit)), argument(call, count, "integer"), temporal(value, call.name, call), call),
  ),
  "DATEDIFF TIMEDIFF TIMESTAMPDIFF": define(3, 3, (call, unitName, from, to) => {
    const unit = dateUnit(constant(call, unitName));
    const sql = dateDiff(unit, temporal(from, call.name, call), temporal(to, call.name, call), call);
    return { sql, type: unit === "nanosecond" ? INTEGER : COUNT };
  }),
  DATE_TRUNC: define(2, 2, (call, unit, value) =>
    dateTrunc(dateUnit(constant(call, unit)), temporal(value, call.name, call), call),
  ),
  TIME_SLICE: define(3, 4, (call, value, length, unitName, edge?: Typed) => {
    const [unit, size] = [dateUnit(constant(call, unitName)), argument(call, length, "integer")];
    const time = temporal(value, call.name, call);
    const origin = dateTrunc(unit, fromCell("1970-01-01", time.type.kind === "DATE" ? DATE : TIMESTAMP_NTZ), call);
    const isEnd = edge !== undefined && constant(call, edge).toUpperCase() === "END";
    return dateAdd(
      unit,
      `((floor(${dateDiff(unit, origin, time, call)} / ${size}) + ${Number(isEnd)}) * ${size})`,
      origin,
      call,
    );
  }),
  LAST_DAY: define(1, 2, (call, value, unitName?: Typed) => {
    const unit = unitName ? dateUnit(constant(call, unitName)) : "month";
    if (!["year", "quarter", "month", "week"].includes(unit))
      throw compilationError(`invalid value [${unit}] for parameter 'LAST_DAY'`);
    return { sql: `(CAST(${truncated(unit, clockOf(call, value), call)} + to_${unit}s(1) AS DATE) - 1)`, type: DATE };
  }),
  NEXT_DAY: nearestWeekday("+"),
  PREVIOUS_DAY: nearestWeekday("-"),
  ADD_MONTHS: define(2, 2, (call, value, count) => {
    const add = (...operands: string[]): string =>
      once(operands, (time, months) => {
        const later = `(${time} + to_months(CAST(${months} AS INTEGER)))`;
        return `(CASE WHEN ${isMonthEnd(time)} THEN last_day(${later}) + CAST(${time} AS TIME) ELSE ${later} END)`;
      });
    return adjust(temporal(value, call.name, call), call, add, [argument(call, count, "integer")]);
  }),
  MONTHS_BETWEEN: define(2, 2, (call, later, earlier) => {
    const months = once([clockOf(call, later), clockOf(call, earlier)], (a, b) => {
      const intoMonth = (time: string): string => `epoch(${time} - date_trunc('month', ${time}))`;
      const isWhole = `day(${a}) = day(${b}) OR ${isMonthEnd(a)} AND ${isMonthEnd(b)}`;
      return `(date_diff('month', ${b}, ${a}) + CASE WHEN ${isWhole} THEN 0 ELSE (${intoMonth(a)} - ${intoMonth(b)}) / 86400 / 31 END)`;
    });
    return { sql: `CAST(${months} AS DECIMAL(27,6))`, type: numberType(27, 6) };
  }),
  CONVERT_TIMEZONE: define(2, 3, (call, first, second, third?: Typed) => {
    const zone = argument(call, first, "text");
    if (!third) {
      const value =
        second.type.kind === "VARCHAR" ? coerce(second, TIMESTAMP_TZ, call) : temporal(second, call.name, call);
      return { sql: inZone(instant(value, call), zone), type: TIMESTAMP_TZ };
    }
    return {
      sql: utcToZone(zoneToUtc(clockOf(call, third), zone), argument(call, second, "text")),
      type: TIMESTAMP_NTZ,
    };
  }),
  "DATE_FROM_PARTS DATEFROMPARTS": plain(
    ["integer", "integer", "integer"],
    DATE,
    (year, month, day) => `CAST(${dateFromParts(year, month, day)} AS DATE)`,
  ),
  "TIME_FROM_PARTS TIMEFROMPARTS": plain(
    ["integer", "integer", "integer", "integer?"],
    TIME,
    (hour, minute, second, nanosecond) => `(TIME '00:00:00' + ${sinceMidnight(hour, minute, second, nanosecond)})`,
  ),
  "TIMESTAMP_FROM_PARTS TIMESTAMPFROMPARTS TIMESTAMP_NTZ_FROM_PARTS": timestampFromParts(TIMESTAMP_NTZ),
  TIMESTAMP_LTZ_FROM_PARTS: timestampFromParts(TIMESTAMP_LTZ),
  TIMESTAMP_TZ_FROM_PARTS: timestampFromParts(TIMESTAMP_TZ),
};
