import { Cron } from "croner";
import type { Schedule } from "../../compiler/settings";
import { MONTH_DAYS, MONTH_MINUTES } from "./rates";

const DAY_MS = 86_400_000;
/** Any year would do. A fixed one keeps the estimate the same from day to day. */
const YEAR = { start: Date.UTC(2025, 0, 1), days: 365 };

/** How often a schedule fires in a month, on average. */
export function timesPerMonth(schedule: Schedule): number {
  if ("minutes" in schedule) return MONTH_MINUTES / schedule.minutes;
  const fields = schedule.cron.split(" ");
  const perDay = timesWithin(`${fields.slice(0, 2).join(" ")} * * *`, 1);
  const days = timesWithin(`0 0 ${fields.slice(2, 5).join(" ")}`, YEAR.days);
  return (perDay * days * MONTH_DAYS) / YEAR.days;
}

function timesWithin(pattern: string, days: number): number {
  // Snowflake's `5/15` starts at 5 and steps to the field's end.
  const cron = new Cron(pattern, { utcOffset: 0, sloppyRanges: true });
  const end = YEAR.start + days * DAY_MS;
  let times = 0;
  for (let at = cron.nextRun(new Date(YEAR.start - 1000)); at && at.getTime() < end; at = cron.nextRun(at)) times++;
  return times;
}
