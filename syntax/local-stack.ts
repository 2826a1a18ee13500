// How the Pulumi program, the command and the stand-in provider tell a local stack from one on Snowflake.

/**
 * The `snowflake:authenticator` of a local stack. The real provider knows no such authenticator, so it stops before
 * it connects; the stand-in serves no stack without it.
 */
export const LOCAL_AUTHENTICATOR = "DV_LOCAL_TARGET";

/** The environment variable that tells the stand-in where the local account is. */
export const ACCOUNT_VARIABLE = "DV_LOCAL_ACCOUNT";

/** The environment variable that names the real provider's plugin, to deploy a local stack in place of the stand-in. */
export const PLUGIN_VARIABLE = "DV_PROVIDER_PLUGIN";

export const SERVE_PORT_VARIABLE = "DV_SERVE_PORT";

type ServedSignIn = Readonly<Record<"protocol" | "host" | "port" | "user" | "password", string>>;

/** How a client reaches `dv serve`. Only the port and the password can be chosen. */
export function servedSignIn(env: Readonly<Record<string, string | undefined>>): ServedSignIn {
  const port = env[SERVE_PORT_VARIABLE] ?? "";
  if (!/^[1-9]\d*$/.test(port) || Number(port) > 65_535) {
    throw new Error(`${SERVE_PORT_VARIABLE} must be the port that dv serve printed, not "${port}".`);
  }
  return { protocol: "http", host: "127.0.0.1", port, user: "local", password: env.DV_SERVE_PASSWORD || "local" };
}

/** `local`, `local-anything` and their tenants are local whatever their config says. */
export const isLocalStackName = (name: string): boolean => /^local($|[-.])/.test(name);
