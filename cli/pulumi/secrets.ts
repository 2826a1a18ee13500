import { LocalWorkspace } from "@pulumi/pulumi/automation";
import { CliError } from "../errors";
import type { SignIn, Stack } from "../stack";
import { type Environment, snowflakeEnvironment } from "./environment";
import { explainCommandError } from "./failure";
import { requirePulumi } from "./install";
import { commandAt } from "./workspace";

const PREFIX = "snowflake:";
const SECRETS = [
  "privateKey",
  "privateKeyPassphrase",
  "password",
  "token",
  "user",
  "accountName",
  "organizationName",
] as const;

/** The stack's `snowflake:` config, secrets included. A tenant has that of the stack that it is built on. */
export async function decryptSignIn(stack: Stack): Promise<SignIn> {
  const name = stack.tenant?.base ?? stack.name;
  const workspace = await LocalWorkspace.create({
    workDir: stack.project?.directory,
    pulumiCommand: await commandAt(await requirePulumi((message) => process.stderr.write(`${message}\n`))),
    envVars: snowflakeEnvironment() as Record<string, string>,
  });
  try {
    const config = Object.entries(await workspace.getAllConfig(name)).filter(([key]) => key.startsWith(PREFIX));
    return Object.fromEntries(config.map(([key, { value }]) => [key.slice(PREFIX.length), value]));
  } catch (error) {
    throw new CliError(`Cannot read the secrets of the stack ${name}: ${explainCommandError(error)}`);
  }
}

/** The same settings as the provider's environment variables, which keeps them out of every file. */
export function signInVariables(signIn: SignIn): Environment {
  const given = SECRETS.filter((key) => signIn[key] !== undefined);
  return Object.fromEntries(
    given.map((key) => [`SNOWFLAKE_${key.replace(/[A-Z]/g, "_$&").toUpperCase()}`, signIn[key]]),
  );
}
