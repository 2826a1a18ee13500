import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Context } from "../context";
import { OperationError } from "../../operations/errors";
import { Engine } from "../pulumi/engine";
import { localEnvironment, provideLanguageHost, quoteForShell } from "../pulumi/environment";
import { requirePulumi } from "../../operations/pulumi/install";

export async function run(context: Context): Promise<void> {
  const { out } = context;
  const stack = await context.stack();
  if (stack.target.kind !== "local") {
    throw new OperationError(`The stack ${stack.name} is on Snowflake. Pulumi needs nothing from dv to deploy it.`);
  }
  const tell = (message: string): void => out.progress(message);
  const pulumi = await requirePulumi(tell);
  await Engine.open(stack, { tell });
  provideLanguageHost(stack, pulumi);
  const variables = localEnvironment(stack, stack.target, pulumi);
  // Pulumi notes the choice in the PULUMI_HOME that these variables name, so no other shell is affected.
  const options = { cwd: stack.project?.directory, env: { ...process.env, ...variables } };
  if (stack.project) await promisify(execFile)(pulumi, ["stack", "select", stack.name], options);
  if (out.json) return out.result(variables, "");
  for (const [name, value = ""] of Object.entries(variables)) out.verbatim(`export ${name}=${quoteForShell(value)}\n`);
}
