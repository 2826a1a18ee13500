// Time zones and their offsets. A time is a count of microseconds since 1970.

const MICROS_PER_MINUTE = 60_000_000n;

const clocks = new Map<string, Intl.DateTimeFormat>();

function clockOf(timeZone: string): Intl.DateTimeFormat {
  const clock = clocks.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  clocks.set(timeZone, clock);
  return clock;
}

export function isTimeZone(name: string): boolean {
  // Loading the time zone data takes longer than checking a small model.
  if (name === "UTC") return true;
  try {
    return /^[A-Za-z]/.test(name) && Boolean(clockOf(name));
  } catch {
    return false;
  }
}

/** Minutes east of UTC, from the end of a text such as `+01:00`, `-0800` or `+02`. */
export function readOffset(offset: string): number {
  const [, sign, hours = 0, minutes = 0] = /([+-])(\d\d?):?(\d\d)?(?::\d\d)?$/.exec(offset) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 60 + Number(minutes));
}

export function writeOffset(minutes: number): string {
  const twoDigits = (value: number): string => String(Math.floor(value)).padStart(2, "0");
  return `${minutes < 0 ? "-" : "+"}${twoDigits(Math.abs(minutes) / 60)}:${twoDigits(Math.abs(minutes) % 60)}`;
}

export function offsetAtInstant(utc: bigint, zone: string): number {
  return zone === "UTC" ? 0 : readOffset(clockOf(zone).format(Number(utc / 1000n)));
}

export function offsetAtWallClock(local: bigint, zone: string): number {
  return offsetAtInstant(shift(local, -offsetAtInstant(local, zone)), zone);
}

export function shift(micros: bigint, minutes: number): bigint {
  return micros + BigInt(minutes) * MICROS_PER_MINUTE;
}

/** `2026-01-31T23:59:59.25`, without trailing zeros. */
export function writeIso(micros: bigint): string {
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n;
  const seconds = new Date(Number((micros - fraction) / 1000n)).toISOString().slice(0, -5);
  return seconds.replace(/^\+0*/, "") + `.${String(fraction).padStart(6, "0")}`.replace(/\.?0*$/, "");
}
