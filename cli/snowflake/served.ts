import { quoteName } from "../../syntax/quoting";
import { CliError } from "../errors";
import type { LocalTarget } from "../stack";
import type { Credentials } from "./sign-in";

export const SERVE_PORT_VARIABLE = "DV_SERVE_PORT";

/** Whether a local stack's statements go through the driver to `dv serve`. Pulumi still deploys it directly. */
export function isServed(): boolean {
  return Boolean(process.env[SERVE_PORT_VARIABLE]);
}

export function servedCredentials({ role, warehouse }: LocalTarget): Credentials {
  const port = process.env[SERVE_PORT_VARIABLE] ?? "";
  if (!/^\d+$/.test(port))
    throw new CliError(`${SERVE_PORT_VARIABLE} must be the port that dv serve printed, not "${port}".`);
  return {
    account: "local",
    user: "local",
    password: process.env.DV_SERVE_PASSWORD || "local",
    protocol: "http",
    host: "127.0.0.1",
    port,
    origin: SERVE_PORT_VARIABLE,
    role: role && quoteName(role),
    warehouse: warehouse && quoteName(warehouse),
  };
}
