import type { ConfigFile } from "./config-file";

const KEYS = ["model", "tenants", "vars", "vault"].map((key) => `datavault:${key}`);

/** What `Pulumi.yaml` and `Pulumi.<stack>.yaml` say about a stack. */
export interface StackConfig {
  readonly model?: string;
  readonly tenants?: string;
  readonly variables: Readonly<Record<string, string>>;
  readonly settings: Readonly<Record<string, unknown>>;
  /** The `snowflake:` keys that are plain text. */
  readonly provider: Readonly<Record<string, string>>;
  readonly hasSecrets: boolean;
}

/** Reads the files as Pulumi does: a key in a later one replaces the same key in an earlier one. */
export function readConfig(files: readonly ConfigFile[]): StackConfig {
  let config: StackConfig = { variables: {}, settings: {}, provider: {}, hasSecrets: false };
  for (const file of files) {
    for (const key of file.keys(["config"])) config = { ...config, ...readKey(file, key, config) };
  }
  return config;
}

export function readVariables(file: ConfigFile, path: readonly string[]): Record<string, string> {
  return Object.fromEntries(file.keys(path).map((name) => [name, file.text([...path, name]) ?? ""]));
}

function readKey(file: ConfigFile, key: string, earlier: StackConfig): Partial<StackConfig> {
  // A project file wraps each value in `value`.
  const path = file.has(["config", key, "value"]) ? ["config", key, "value"] : ["config", key];
  if (key.startsWith("snowflake:")) {
    if (file.has([...path, "secure"])) return { hasSecrets: true };
    const name = key.slice("snowflake:".length);
    const value = file.object(["config"])[key];
    if (typeof value === "object" && path.length === 2) return {};
    return { provider: { ...earlier.provider, [name]: file.text(path) ?? "" } };
  }
  switch (key) {
    case "datavault:model":
      return { model: file.text(path) };
    case "datavault:vars":
      return { variables: readVariables(file, path) };
    case "datavault:vault":
      return { settings: file.object(path) };
    case "datavault:tenants":
      return { tenants: file.text(path) };
    default:
      if (key.startsWith("datavault:")) file.reportUnknown(path, key, KEYS);
      return {};
  }
}
