import { basename, delimiter, dirname } from "node:path";
import { ACCOUNT_VARIABLE } from "../../syntax/local-stack";

export type Environment = Record<string, string | undefined>;

/** `PATH` without what an earlier `dv env` put on it. */
export function cleanPath(): string[] {
  return (process.env.PATH ?? "").split(delimiter).filter((entry) => basename(dirname(entry)) !== ".dv");
}

/** For a Snowflake stack, takes back what `dv env` may have set in this shell. */
export function snowflakeEnvironment(): Environment {
  const local = ["PULUMI_BACKEND_URL", "PULUMI_HOME", "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", ACCOUNT_VARIABLE];
  const undone = process.env[ACCOUNT_VARIABLE] ? local.map((name) => [name, undefined]) : [];
  return { PATH: cleanPath().join(delimiter), PULUMI_SKIP_UPDATE_CHECK: "true", ...Object.fromEntries(undone) };
}
