// Usage: idle-program.js preview|up RESOURCES. Runs the engine as dv does, on resources that do nothing.
import { join } from "node:path";
import { CustomResource } from "@pulumi/pulumi";
import { Engine } from "../../cli/pulumi/engine";
import { writeLauncher } from "../../cli/pulumi/environment";
import { resolveStack } from "../../operations/stack";

class Idle extends CustomResource {}

async function main([command, resources]: string[]): Promise<void> {
  const stack = resolveStack({ stack: "local-idle" });
  const engine = await Engine.open(stack, { tell: console.error });
  writeLauncher(join(stack.home, "bin"), "pulumi-resource-idle", "bench/deployment/idle-provider.js");
  const { errors } = await engine[command === "up" ? "up" : "preview"](async () => {
    for (let index = 0; index < Number(resources); index++) new Idle("idle:index:Idle", `idle-${index}`);
  });
  if (errors.length > 0) throw new Error(errors.map(({ message }) => message).join("\n"));
}

void main(process.argv.slice(2));
