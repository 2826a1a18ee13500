/** The properties and parameters that statements set, and where an object gets those that it does not set. */
import type { Cursor } from "../../syntax/cursor";
import { checkParameter, PARAMETER_DEFAULTS } from "../values";
import { accountObject, containersOf } from "./access";
import type { Catalog } from "./catalog";
import { compilationError, notSupported } from "./errors";
import type { Configurable, Settings } from "./objects";

export interface Setting {
  readonly default: string;
  readonly type: "STRING" | "NUMBER" | "BOOLEAN";
  /** The value as it is stored, or nothing if it is not allowed. */
  read(value: string): string | undefined;
}

export type SettingRules = Readonly<Record<string, Setting>>;

export const text = (fallback = ""): Setting => ({ default: fallback, type: "STRING", read: (value) => value });

export const flag = (fallback: boolean): Setting => ({
  default: String(fallback),
  type: "BOOLEAN",
  read: (value) => /^(true|false)$/.exec(value.toLowerCase())?.[0],
});

export const whole = (fallback: number, least: number, most = Infinity): Setting => ({
  default: String(fallback),
  type: "NUMBER",
  read: (value) => (/^\d+$/.test(value) && +value >= least && +value <= most ? String(+value) : undefined),
});

export const oneOf = (...choices: readonly [string, ...string[]]): Setting => ({
  default: choices[0],
  type: "STRING",
  read: (value) => choices.find((choice) => choice === value.toUpperCase()),
});

export const RETENTION = {
  DATA_RETENTION_TIME_IN_DAYS: whole(1, 0, 90),
  MAX_DATA_EXTENSION_TIME_IN_DAYS: whole(14, 0, 90),
} satisfies SettingRules;

export const TIMEOUTS = {
  STATEMENT_TIMEOUT_IN_SECONDS: whole(172_800, 0, 604_800),
  STATEMENT_QUEUED_TIMEOUT_IN_SECONDS: whole(0, 0),
} satisfies SettingRules;

function valueParameter(name: string, fallback: string): Setting {
  const read = (value: string): string => {
    checkParameter(name, value);
    return value;
  };
  return { ...text(fallback), read };
}

function onlyOff(name: string): Setting {
  const read = (value: string): string | undefined => {
    if (value.toLowerCase() === "true") throw notSupported(`${name} = TRUE`);
    return flag(false).read(value);
  };
  return { ...flag(false), read };
}

const LONGEST_QUERY_TAG = 2000;

export const SESSION_PARAMETERS: SettingRules = {
  ...Object.fromEntries(Object.entries(PARAMETER_DEFAULTS).map(([name, value]) => [name, valueParameter(name, value)])),
  ...TIMEOUTS,
  AUTOCOMMIT: flag(true),
  ERROR_ON_NONDETERMINISTIC_MERGE: flag(true),
  LOCK_TIMEOUT: whole(43_200, 0),
  QUERY_TAG: { ...text(), read: (value) => (value.length <= LONGEST_QUERY_TAG ? value : undefined) },
  QUOTED_IDENTIFIERS_IGNORE_CASE: onlyOff("QUOTED_IDENTIFIERS_IGNORE_CASE"),
  // No result is ever cached here, which either value allows.
  USE_CACHED_RESULT: flag(true),
};

export function checkedSetting(rules: SettingRules, name: string, value: string): string {
  const stored = ruleFor(rules, name).read(value);
  if (stored === undefined)
    throw compilationError(`invalid value [${value}] for parameter '${name}'`, "001008", "22023");
  return stored;
}

export function ruleFor(rules: SettingRules, name: string): Setting {
  const rule = rules[name];
  if (!rule)
    throw compilationError(
      `invalid property '${name}', or one that the local target does not support`,
      "001420",
      "22023",
    );
  return rule;
}

/** Reads `NAME = value` pairs, with or without commas, for as long as there are any. */
export function readSettings(cursor: Cursor, rules: SettingRules): Record<string, string> {
  const settings: Record<string, string> = {};
  while (cursor.peek().kind === "word" && cursor.keyword(1) === "=") {
    const name = cursor.next().value;
    cursor.next();
    const sign = cursor.accept("-") ? "-" : "";
    if (cursor.atEnd || cursor.peek().kind === "symbol") throw cursor.unexpected("a value");
    settings[name] = checkedSetting(rules, name, sign + cursor.next().value);
    if (cursor.keyword(2) === "=") cursor.accept(",");
  }
  return settings;
}

/** What follows SET or UNSET. An unset name has the value null. */
export type SettingChanges = Readonly<Record<string, string | null>>;

export function readSettingChanges(cursor: Cursor, rules: SettingRules): SettingChanges {
  if (cursor.expectAny("SET", "UNSET") === "SET") {
    const settings = readSettings(cursor, rules);
    if (Object.keys(settings).length === 0) throw cursor.unexpected("a property");
    return settings;
  }
  const names = cursor.list(() => cursor.take("word"));
  for (const name of names) ruleFor(rules, name);
  return Object.fromEntries(names.map((name) => [name, null]));
}

export function changed(settings: Settings, changes: SettingChanges): Settings {
  const entries = Object.entries({ ...settings, ...changes });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== null));
}

/** The object that sets a parameter for this one: itself, its schema, its database or the account. */
export function setterOf(catalog: Catalog, object: Configurable, name: string): Configurable | undefined {
  return [object, ...containersOf(catalog, object.path), accountObject(catalog)].find(
    ({ settings }) => name in settings,
  );
}

export function retentionDays(catalog: Catalog, object: Configurable, name: keyof typeof RETENTION): number {
  return Number(setterOf(catalog, object, name)?.settings[name] ?? RETENTION[name].default);
}
