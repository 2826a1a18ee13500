import { distance } from "fastest-levenshtein";
import type { ConfigFile } from "./config-file";

const KEYS = ["checkSources", "model", "tenants", "vars", "vault"].map((key) => `datavault:${key}`);
const SIGN_IN = ["organizationName", "accountName", "user", "authenticator", "role", "warehouse"];
const SECRETS = ["privateKey", "privateKeyPassphrase", "password", "token"];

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
  const path = file.value(["config", key, "value"]) === undefined ? ["config", key] : ["config", key, "value"];
  if (key.startsWith("snowflake:")) return readProviderKey(file, path, key.slice("snowflake:".length), earlier);
  switch (key) {
    case "datavault:model":
      return { model: file.text(path) };
    case "datavault:vars":
      return { variables: readVariables(file, path) };
    case "datavault:vault":
      return { settings: file.mapping(path) };
    case "datavault:tenants":
      return { tenants: file.text(path) };
    case "datavault:checkSources":
      return {};
    default:
      if (key.startsWith("datavault:")) file.reportUnknownKey(path, KEYS);
      return {};
  }
}

function readProviderKey(file: ConfigFile, path: string[], name: string, earlier: StackConfig): Partial<StackConfig> {
  if (file.value([...path, "secure"]) !== undefined) return { hasSecrets: true };
  const value = file.value(path);
  if (SECRETS.includes(name)) {
    file.report(
      path,
      "A secret stands here in plain text.",
      `Set it with: pulumi config set --secret snowflake:${name}`,
    );
  } else if (!SIGN_IN.includes(name) && isMisspelling(name)) {
    file.reportUnknownKey(
      path,
      [...SIGN_IN, ...SECRETS].map((known) => `snowflake:${known}`),
    );
  }
  return typeof value === "string" ? { provider: { ...earlier.provider, [name]: value } } : {};
}

/** The provider has many more keys, and judges those itself. */
function isMisspelling(name: string): boolean {
  return [...SIGN_IN, ...SECRETS].some(
    (known) => distance(known.toLowerCase(), name.toLowerCase()) <= (known.length > 5 ? 2 : 1),
  );
}
