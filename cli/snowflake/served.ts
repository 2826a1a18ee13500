import { quoteName } from "../../syntax/quoting";
import { CliError } from "../errors";
import type { LocalTarget } from "../stack";
import type { Credentials } from "./sign-in";

export const SERVE_PORT_VARIABLE = "DV_SERVE_PORT";

/** How a local stack signs in to `dv serve`, if the environment asks for that. Pulumi still deploys it directly. */
export function servedCredentials({ role, warehouse }: LocalTarget, env = process.env): Credentials | undefined {
  const port = env[SERVE_PORT_VARIABLE];
  if (!port) return undefined;
  if (!/^\d+$/.test(port)) throw new CliError(`${SERVE_PORT_VARIABLE} must be the port that dv serve printed, not "${port}".`);
  return {
    ...{ account: "local", user: "local", password: env.DV_SERVE_PASSWORD || "local" },
    ...{ protocol: "http", host: "127.0.0.1", port, origin: SERVE_PORT_VARIABLE },
    role: role && quoteName(role),
    warehouse: warehouse && quoteName(warehouse),
  };
}
