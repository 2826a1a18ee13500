// How the Pulumi program, the command and the stand-in provider tell a local stack from one on Snowflake.

/**
 * The `snowflake:authenticator` of a local stack. The real provider knows no such authenticator, so it stops before
 * it connects; the stand-in serves no stack without it.
 */
export const LOCAL_AUTHENTICATOR = "DV_LOCAL_TARGET";

/** The environment variable that tells the stand-in where the local account is. */
export const ACCOUNT_VARIABLE = "DV_LOCAL_ACCOUNT";

/** `local`, `local-anything` and their tenants are local whatever their config says. */
export const isLocalStackName = (name: string): boolean => /^local($|[-.])/.test(name);
