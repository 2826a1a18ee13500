import { SqlError } from "../../syntax/connection";

type JsonObject = Readonly<Record<string, unknown>>;

export function parseConfig(text: string): JsonObject {
  try {
    const config: unknown = JSON.parse(text);
    if (isObject(config)) return config;
  } catch {
    // Reported below, like any other text that is no object.
  }
  throw new SqlError("Invalid config. Must be a string representation of a valid JSON Object.", "091494", "22000");
}

/** The config of one run: its own values over the task's, at every depth. */
export function mergeConfig(defaults: string | undefined, overrides: string | undefined): string | undefined {
  if (overrides === undefined) return defaults;
  return JSON.stringify(merge(parseConfig(defaults ?? "{}"), parseConfig(overrides)));
}

/** The value at a path such as `paths.logs` or `groups[0]`. Text comes without its quotes. */
export function configValue(config: string, path: string): string | null {
  let value: unknown = parseConfig(config);
  for (const [, quoted, plain] of path.matchAll(/"([^"]*)"|([^.[\]"]+)/g)) {
    const key = quoted ?? plain ?? "";
    const holder = (isObject(value) || Array.isArray(value) ? value : {}) as JsonObject;
    value = Object.prototype.propertyIsEnumerable.call(holder, key) ? holder[key] : null;
  }
  return value === null || typeof value === "string" ? value : JSON.stringify(value);
}

function merge(defaults: unknown, overrides: unknown): unknown {
  if (!isObject(defaults) || !isObject(overrides)) return overrides;
  const merged = Object.entries(overrides).map(([key, value]) => [key, merge(defaults[key], value)]);
  return { ...defaults, ...Object.fromEntries(merged) };
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
