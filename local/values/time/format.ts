import { isTimestamp, isZoned } from "../../../syntax/data-types";
import { notSupported } from "../errors";
import { parameter } from "../parameters";
import { once, text, unlessNull } from "../../../common/duckdb-sql";
import type { Typed, ValueContext } from "../typed";
import { offsetMinutes, wallClock } from "./zones";

const ELEMENT = /"([^"]*)"|(YYYY|YY|MMMM|MON|MM|DD|DY|HH24|HH12|HH|AM|PM|MI|SS|FF\d?|TZH|TZM|TZD)|./gis;

/** Splits a date and time format model. Whatever is no element stands for itself. */
export function formatElements(format: string): { element?: string; literal: string }[] {
  return [...format.matchAll(ELEMENT)].map(([whole, quoted, element]) => ({
    element: element?.toUpperCase(),
    literal: quoted ?? whole,
  }));
}

const STRFTIME: Readonly<Record<string, string>> = {
  YYYY: "%Y",
  YY: "%y",
  MMMM: "%B",
  MON: "%b",
  MM: "%m",
  DD: "%d",
  DY: "%a",
  HH: "%H",
  HH24: "%H",
  HH12: "%I",
  AM: "%p",
  PM: "%p",
  MI: "%M",
  SS: "%S",
  FF0: "",
  FF3: "%g",
  FF6: "%f",
  FF9: "%f000",
};

function sessionFormat({ type }: Typed, context: ValueContext): string {
  const own = parameter(context, `${type.kind}_OUTPUT_FORMAT`);
  return own === "" && isTimestamp(type) ? parameter(context, "TIMESTAMP_OUTPUT_FORMAT") : own;
}

/** An element that strftime lacks. */
function computed(element: string, value: Typed, context: ValueContext): string {
  if (element === "TZD") throw notSupported("the format element TZD");
  if (element.startsWith("FF")) return `left(strftime(${wallClock(value, context)}, '%f000'), ${element.slice(2)})`;
  if (!isZoned(value.type)) return element === "TZH" ? "'Z'" : "''";
  const minutes = offsetMinutes(value, context);
  if (element === "TZM") return `printf('%02d', abs(${minutes}) % 60)`;
  return `printf('%s%02d', CASE WHEN ${minutes} < 0 THEN '-' ELSE '+' END, abs(${minutes}) // 60)`;
}

/** A date, time or timestamp as text, by default in the session's output format. */
export function formatTemporal(value: Typed, context: ValueContext, format = sessionFormat(value, context)): string {
  const digits = "precision" in value.type ? value.type.precision : 0;
  const patterns = [""];
  const between: string[] = [];
  for (const { element: written, literal } of formatElements(format)) {
    const element = written === "FF" ? `FF${digits}` : written;
    const pattern = element === undefined ? literal.replaceAll("%", "%%") : STRFTIME[element];
    patterns.push(pattern === undefined ? "" : `${patterns.pop()}${pattern}`);
    if (element !== undefined && pattern === undefined) between.push(element);
  }
  const write = (sql: string): string => {
    const pieces = patterns.flatMap((pattern, index) => {
      const [named, element] = [{ sql, type: value.type }, between[index]];
      const plain = pattern === "" ? "''" : `strftime(${wallClock(named, context)}, ${text(pattern)})`;
      return element === undefined ? [plain] : [plain, computed(element, named, context)];
    });
    return between.length === 0 && patterns[0] ? pieces.join("") : unlessNull([sql], pieces.join(" || "));
  };
  return between.length === 0 ? write(value.sql) : once([value.sql], write);
}
