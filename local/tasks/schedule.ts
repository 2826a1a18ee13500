import { Cron } from "croner";
import { SqlError } from "../../syntax/connection";
import { DAY, HOUR, MINUTE, SECOND } from "../account/time";

/** The first time after `after` at which a schedule fires, for a task that was resumed at `resumed`. */
export type Schedule = (after: number, resumed: number) => number | undefined;

const UNITS: Readonly<Record<string, number>> = { S: SECOND, M: MINUTE, H: HOUR };

/** Reads `10 SECONDS`, `5 M` or `1 HOUR`, as milliseconds. */
export function parseInterval(text: string): number | undefined {
  const [, count, unit = ""] = /^\s*(\d+)\s*(S|SECONDS?|M|MINUTES?|H|HOURS?)\s*$/.exec(text.toUpperCase()) ?? [];
  const length = UNITS[unit.charAt(0)];
  return length && Number(count) * length;
}

export function parseSchedule(text: string): Schedule {
  const cron = /^\s*USING\s+CRON\s+(.*)$/is.exec(text)?.[1];
  if (cron !== undefined) return cronSchedule(cron.trim().split(/\s+/), text);

  const interval = parseInterval(text);
  if (interval === undefined) throw invalid(text, "Write '<n> SECONDS|MINUTES|HOURS' or 'USING CRON <fields> <zone>'.");
  if (interval < 10 * SECOND || interval > 8 * DAY) throw invalid(text, "An interval is from 10 seconds to 8 days.");
  return (after, resumed) => resumed + (Math.max(0, Math.floor((after - resumed) / interval)) + 1) * interval;
}

function cronSchedule(words: readonly string[], text: string): Schedule {
  const pattern = words.slice(0, 5).join(" ");
  if (words.length !== 6) throw invalid(text, "A cron schedule has five fields and a time zone.");
  if (/[?#@+]|\dW|LW/i.test(pattern)) throw invalid(text, "Its fields take only numbers, names and * , - / L.");
  try {
    // Snowflake's `5/15` starts at 5 and steps to the field's end.
    const cron = new Cron(pattern, { timezone: words[5], sloppyRanges: true });
    cron.nextRun();
    return (after) => cron.nextRun(new Date(after))?.getTime();
  } catch (error) {
    throw invalid(text, error instanceof Error ? error.message : String(error));
  }
}

function invalid(text: string, reason: string): SqlError {
  return new SqlError(`Invalid schedule was specified: '${text}'. ${reason}`, "091403", "22000");
}
