import { isTimeZone } from "../../syntax/clock";
import type { Schedule } from "../settings";
import type { Path, Problems } from "./problems";

const MINUTE = 60_000;
export const DAY = 1440 * MINUTE;
const UNITS: Readonly<Record<string, number>> = { second: 1000, minute: MINUTE, hour: 60 * MINUTE, day: DAY };

/** The milliseconds in a time such as `15 minutes`. */
export function parseDuration(text: string): number | undefined {
  const [, count, unit] = /^(\d+) *(second|minute|hour|day)s?$/.exec(text.trim().toLowerCase()) ?? [];
  return unit === undefined ? undefined : Number(count) * (UNITS[unit] ?? 0);
}

/** In its largest whole unit, as Snowflake shows a target lag. Another spelling would differ on every refresh. */
export function inLargestUnit(text: string): string {
  const length = parseDuration(text) ?? 0;
  const [unit, size] = Object.entries(UNITS).findLast(([, each]) => length % each === 0) ?? ["second", 1000];
  return `${length / size} ${unit}${length === size ? "" : "s"}`;
}

export function readDuration(text: string, least: string, most: string, path: Path, problems: Problems): number {
  const length = parseDuration(text) ?? 0;
  if (length < (parseDuration(least) ?? 0) || length > (parseDuration(most) ?? 0)) {
    const fix = 'Write a whole number of seconds, minutes, hours or days, such as "90 minutes".';
    problems.add("invalid-value", path, `"${text}" is not a time from ${least} to ${most}.`, fix);
  }
  return length;
}

/** In seconds. */
export function readMaxFuture(written: string | undefined, owner: Path, problems: Problems): number | undefined {
  if (written === undefined) return undefined;
  return readDuration(written, "1 second", "100000 days", [...owner, "maxFuture"], problems) / 1000;
}

export function isDate(text: string): boolean {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text);
}

const SCHEDULE_FIX =
  'Write five cron fields and a time zone, as in "0 2 * * * UTC", or an interval, as in "15 minutes".';

export function readSchedule(text: string, path: Path, problems: Problems): Schedule {
  const length = parseDuration(text);
  const fields = text
    .replace(/^\s*using\s+cron\s/i, "")
    .trim()
    .split(/\s+/);
  const fault = length === undefined ? cronFault(fields) : intervalFault(length);
  if (fault) problems.add("schedule", path, `The schedule "${text}" ${fault}.`, SCHEDULE_FIX);
  return length === undefined ? { cron: fields.join(" ") } : { minutes: length / MINUTE };
}

function intervalFault(length: number): string | undefined {
  if (length < MINUTE || length > 8 * DAY) return "is not from 1 minute to 8 days";
  return length % MINUTE === 0 ? undefined : "is not a whole number of minutes";
}

interface CronField {
  readonly name: string;
  readonly least: number;
  readonly most: number;
  readonly words?: readonly string[];
  /** How the field says "last". */
  readonly last?: RegExp;
}

// Snowflake's cron is narrower than that of the libraries: no seconds, `?`, `#` or `W`, and Sunday is only 0.
const CRON_FIELDS: readonly CronField[] = [
  { name: "minute", least: 0, most: 59 },
  { name: "hour", least: 0, most: 23 },
  { name: "day of the month", least: 1, most: 31, last: /^L$/ },
  { name: "month", least: 1, most: 12, words: "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ") },
  {
    name: "day of the week",
    least: 0,
    most: 6,
    words: "SUN MON TUE WED THU FRI SAT".split(" "),
    last: /^([0-6]|SUN|MON|TUE|WED|THU|FRI|SAT)?L$/,
  },
];

const LONGEST_MONTHS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

function cronFault(fields: readonly string[]): string | undefined {
  if (fields.length === 5) return "has no time zone";
  if (fields.length !== 6) return "is neither a cron line nor an interval";
  for (const [index, field] of CRON_FIELDS.entries()) {
    const written = fields[index] ?? "";
    if (
      !written
        .toUpperCase()
        .split(",")
        .every((part) => fitsField(part, field))
    ) {
      return `has "${written}" as its ${field.name}, which goes from ${field.least} to ${field.most}`;
    }
  }
  const [, , day, month, weekday, zone = ""] = fields;
  if (weekday === "*" && Number(day) > (LONGEST_MONTHS[Number(month) - 1] ?? 31)) return "names a day that never comes";
  return isTimeZone(zone) ? undefined : `has "${zone}" as its time zone, which is not one such as Europe/Berlin`;
}

function fitsField(part: string, { least, most, words = [], last }: CronField): boolean {
  if (last?.test(part)) return true;
  const match = /^(?:\*|(\w+)(?:-(\w+))?)(?:\/0*[1-9]\d*)?$/.exec(part);
  const valueOf = (bound: string): number => (words.includes(bound) ? words.indexOf(bound) + least : Number(bound));
  const from = match?.[1] === undefined ? least : valueOf(match[1]);
  const to = match?.[2] === undefined ? most : valueOf(match[2]);
  return match !== null && least <= from && from <= to && to <= most;
}
