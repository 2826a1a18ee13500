const ISO_8601 =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ]+(\d\d?):(\d\d)(?::(\d\d)(?:\.(\d*))?)?)? *(?:Z|UTC|([+-])(\d\d):?(\d\d)?)?$/i;

/**
 * A date or a time in ISO 8601, spelled as a result's `TIMESTAMP_NTZ` is. Undefined if there is no such time.
 * Applying its offset gives UTC. Snowflake ignores the offset for a type without a zone.
 */
export function readTime(text: string, offset: "apply" | "ignore"): string | undefined {
  const [, year, month = "", day = "", hour = "0", minute = "00", second = "00", fraction = "", sign, ...zone] =
    ISO_8601.exec(text) ?? [];
  const pad = (part: string): string => part.padStart(2, "0");
  const wallClock = `${year}-${pad(month)}-${pad(day)}T${pad(hour)}:${minute}:${second}`;
  const time = new Date(`${wallClock}Z`);
  if (Number.isNaN(time.getTime()) || !time.toISOString().startsWith(wallClock)) return undefined;
  const minutes = offset === "apply" && sign ? Number(`${sign}1`) * (Number(zone[0]) * 60 + Number(zone[1] ?? 0)) : 0;
  const seconds = new Date(time.getTime() - minutes * 60_000).toISOString().slice(0, -5);
  return `${seconds}.${fraction}`.replace(/\.?0*$/, "");
}
