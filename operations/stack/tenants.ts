import { existsSync } from "node:fs";
import { OperationError } from "../errors";
import { readVariables } from "./config";
import { ConfigFile } from "./config-file";

/** What differs for one tenant. */
export interface Tenant {
  readonly name: string;
  /** Canaries go first, and the others only if all of them succeed. */
  readonly canary: boolean;
  readonly variables: Readonly<Record<string, string>>;
  readonly settings: Readonly<Record<string, unknown>>;
}

const KEYS = ["canary", "vars", "vault"];
const TENANT_NAME = /^[A-Za-z0-9][\w-]{0,39}$/;

export function readTenants(path: string): Tenant[] {
  if (!existsSync(path)) {
    throw new OperationError(`There is no ${path}. List the tenants there, as in \`tenants: {acme: {}, globex: {}}\`.`);
  }
  const file = new ConfigFile(path);
  for (const key of file.keys([])) if (key !== "tenants") file.reportUnknownKey([key], ["tenants"]);
  const names = file.keys(["tenants"]);
  if (names.length === 0) file.report(["tenants"], "No tenant is listed.", "Add one, as in `acme: {}`.");
  const tenants = names.map((name) => readTenant(file, name));
  ConfigFile.throwProblems([file]);
  return tenants;
}

function readTenant(file: ConfigFile, name: string): Tenant {
  const path = ["tenants", name];
  if (!TENANT_NAME.test(name)) {
    file.report(path, "This cannot name a tenant.", 'Use up to 40 letters, digits, "-" and "_".');
  }
  for (const key of file.keys(path)) if (!KEYS.includes(key)) file.reportUnknownKey([...path, key], KEYS);
  const canary = file.text([...path, "canary"]) ?? "false";
  if (canary !== "true" && canary !== "false")
    file.report([...path, "canary"], `"${canary}" is not a flag.`, "Write true or false.");
  return {
    name,
    canary: canary === "true",
    variables: { TENANT: name, ...readVariables(file, [...path, "vars"]) },
    settings: file.mapping([...path, "vault"]),
  };
}
