import { dirname, resolve } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { isLocalStackName, LOCAL_AUTHENTICATOR } from "../syntax/local-stack";
import { DataVault, type DataVaultArgs } from "./data-vault";
import { findProjectFile } from "./project-file";

/** The name of the vault's component. `dv` uses it too, so that both can deploy one stack. */
export const VAULT_RESOURCE = "vault";

/**
 * The vault that the stack's config describes, exactly as `dv up` deploys it: `datavault:model` names the model file
 * from the folder of `Pulumi.yaml`, `datavault:vars` gives its variables, and `datavault:vault` overrides settings.
 */
export function vaultFromConfig(opts?: pulumi.ComponentResourceOptions): DataVault {
  const stack = pulumi.getStack();
  if (isLocalStackName(stack) && new pulumi.Config("snowflake").get("authenticator") !== LOCAL_AUTHENTICATOR) {
    throw new pulumi.RunError(
      `The stack ${stack} is local, and must never reach Snowflake. ` +
        `Run: pulumi config set snowflake:authenticator ${LOCAL_AUTHENTICATOR}`,
    );
  }
  const config = new pulumi.Config("datavault");
  const variables = Object.entries(config.getObject<Record<string, unknown>>("vars") ?? {});
  // A program runs in the folder of its `main`, which may be below the project's.
  const project = findProjectFile(process.cwd());
  const args: DataVaultArgs = {
    model: resolve(project ? dirname(project) : ".", config.get("model") ?? "vault.yaml"),
    variables: Object.fromEntries(variables.map(([name, value]) => [name, String(value ?? "")])),
    settings: config.getObject("vault"),
  };
  return new DataVault(VAULT_RESOURCE, args, opts);
}
