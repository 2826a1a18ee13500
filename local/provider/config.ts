import { ACCOUNT_VARIABLE, LOCAL_AUTHENTICATOR } from "../../syntax/local-stack";
import type { Properties } from "./resource";

/** All of a provider's config that counts on a local stack. */
export interface LocalSettings {
  readonly directory: string;
  readonly role?: string;
  readonly warehouse?: string;
  readonly features: readonly string[];
}

/** Refuses the config of a stack that is meant for Snowflake. */
export function localSettings(config: Properties): LocalSettings {
  const directory = process.env[ACCOUNT_VARIABLE];
  if (config.authenticator !== LOCAL_AUTHENTICATOR || !directory) {
    throw new Error(
      "The local stand-in for the Snowflake provider is on PATH, and it serves only local stacks. " +
        "For a Snowflake stack, use a shell in which `dv env` has not been run. " +
        `For a local one, run \`dv env\` and set snowflake:authenticator to ${LOCAL_AUTHENTICATOR}.`,
    );
  }
  const { role, warehouse, previewFeaturesEnabled = [] } = config as Record<string, string | undefined>;
  // The engine hands over a list as JSON text.
  const features: unknown =
    typeof previewFeaturesEnabled === "string" ? JSON.parse(previewFeaturesEnabled) : previewFeaturesEnabled;
  return { directory, role, warehouse, features: features as string[] };
}
