import { quoteText } from "../../syntax/quoting";
import type { Client } from "./client";
import type { Change, Properties } from "./resource";

/** Inputs that become `KEY = value` in DDL, each with the way that its value is written. */
export type PropertyFormats = Readonly<Record<string, (value: never) => string>>;

export const asText = (value: string): string => quoteText(value);
export const asWord = (value: string | number | boolean): string => String(value).toUpperCase();

/** `userTaskTimeoutMs` is `USER_TASK_TIMEOUT_MS`. */
export const sqlKey = (input: string): string => input.replace(/[A-Z]/g, "_$&").toUpperCase();

export function assignments(formats: PropertyFormats, inputs: Properties): string[] {
  return Object.entries(formats)
    .filter(([key]) => inputs[key] !== undefined)
    .map(([key, format]) => `${sqlKey(key)} = ${format(inputs[key] as never)}`);
}

export async function unsetRemoved(
  client: Client,
  object: string,
  formats: PropertyFormats,
  { news, changed }: Change<Properties>,
): Promise<void> {
  const removed = Object.keys(formats).filter((key) => changed.has(key) && news[key] === undefined);
  if (removed.length > 0) await client.run("ALTER", object, "UNSET", removed.map(sqlKey).join(", "));
}

export async function setChanged(
  client: Client,
  object: string,
  formats: PropertyFormats,
  { news, changed }: Change<Properties>,
): Promise<void> {
  const changes = assignments(formats, Object.fromEntries([...changed].map((key) => [key, news[key]])));
  if (changes.length > 0) await client.run("ALTER", object, "SET", changes.join(" "));
}

export async function alterProperties(...args: Parameters<typeof setChanged>): Promise<void> {
  await setChanged(...args);
  await unsetRemoved(...args);
}

export const COMMENT: PropertyFormats = { comment: asText };

/** A flag as it is read back: one that was never set stays unset for as long as it has Snowflake's default. */
export function readFlag(stored: unknown, live: boolean, byDefault = false): "true" | "false" | undefined {
  return stored === undefined && live === byDefault ? undefined : `${live}`;
}

/** For `comparedAs`: the real provider sees no change in an input that spells out what the object has by default. */
export const unless =
  (byDefault: unknown) =>
  (value: unknown): unknown =>
    value === byDefault ? undefined : value;
