import { LocalWorkspace } from "@pulumi/pulumi/automation";
import { OperationError } from "../errors";
import type { SignIn, Stack } from "../stack";
import { snowflakeEnvironment } from "./environment";
import { explainCommandError } from "./failure";
import { commandAt, requirePulumi } from "./install";

const PREFIX = "snowflake:";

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
    throw new OperationError(`Cannot read the secrets of the stack ${name}: ${explainCommandError(error)}`);
  }
}
