import type { TestVault } from "../../support/vault";

const DAY = 86_400_000;
/** A Friday before a leap day, so that a few days bring a Sunday and the end of a month. */
const DAY_ZERO = Date.UTC(2096, 1, 24);

export const dayOf = (number: number): string => new Date(DAY_ZERO + number * DAY).toISOString().slice(0, 10);

/** Gives a function that moves the vault's clock on to noon of a numbered day. */
export function clockOf(vault: TestVault): (day: number) => void {
  let now = Date.now();
  return (day) => {
    const noon = DAY_ZERO + (day + 0.5) * DAY;
    vault.account.advanceClock(noon - now);
    now = noon;
  };
}

export const SUFFIXES = { day: "DAILY", week: "WEEKLY", month: "MONTHLY" } as const;
export type Cadence = keyof typeof SUFFIXES;

/** The snapshot dates from day 0 to the day before `today`. */
export function snapshotDates(cadence: Cadence, today: number, keep = Infinity): string[] {
  const wanted = {
    day: () => true,
    week: (day: number) => new Date(dayOf(day)).getUTCDay() === 0,
    month: (day: number) => dayOf(day + 1).endsWith("-01"),
  };
  return Array.from({ length: Math.max(today, 0) }, (_, day) => day)
    .filter(wanted[cadence])
    .map(dayOf)
    .slice(-keep);
}

export const sorted = (rows: readonly (readonly unknown[])[]): string[] => rows.map((row) => row.join(" ")).sort();
