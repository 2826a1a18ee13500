import type { Traits } from "../deployment/manifest";

/** The properties and parameters that are set, by their names in SQL. */
export function settingsOf(values: Readonly<Record<string, string | number | false | undefined>>): Traits | undefined {
  const given = Object.entries(values).filter(([, value]) => value !== undefined && value !== false && value !== "");
  return given.length > 0 ? Object.fromEntries(given.map(([name, value]) => [name, String(value)])) : undefined;
}

/** Snowflake shows the word for some properties that are not set. */
export const unlessNull = (shown: string | undefined): string | undefined => (shown === "null" ? undefined : shown);

export const words = (text: string): string[] => text.match(/\S+/g) ?? [];
