import type * as pulumi from "@pulumi/pulumi";
import type { PulumiFn } from "@pulumi/pulumi/automation";
import type { Pass } from "../../cli/pulumi/engine";
import { DataVault, type DataVaultArgs } from "../../components";
import { EngineStack } from "../support/engine";

export const ROOT = "SHOP.UTILITIES.TASK_DV_LOAD_ROOT";
export const RUN = `EXECUTE TASK ${ROOT} AWAIT`;

/** `alter` may give a resource other inputs. */
export function program(
  model: DataVaultArgs,
  alter?: (name: string, inputs: pulumi.Inputs) => pulumi.Inputs | undefined,
): PulumiFn {
  const transformation: pulumi.ResourceTransformation = ({ name, props, opts }) => {
    const inputs = alter?.(name, props);
    return inputs && { props: { ...props, ...inputs }, opts };
  };
  return async () => void new DataVault("shop", model, { transformations: [transformation] });
}

/** Makes stacks that are removed after the file's tests. */
export function scratchStacks(): typeof EngineStack.create {
  const stacks: EngineStack[] = [];
  afterAll(() => stacks.forEach((stack) => stack.remove()));
  return async (options) => stacks[stacks.push(await EngineStack.create(options)) - 1]!;
}

/** Each task's state, by name. */
export async function taskStates(stack: EngineStack): Promise<Record<string, string>> {
  const tasks = await stack.sql("SHOW TASKS IN SCHEMA SHOP.UTILITIES");
  return Object.fromEntries(tasks.map(({ name, state }) => [name, state]));
}

export async function values(stack: EngineStack, ...statements: string[]): Promise<unknown[]> {
  return (await stack.sql(statements)).flatMap(Object.values);
}

/** The vault's own warnings, without the engine's. */
export function warningsOf({ warnings }: Pass): string[] {
  return warnings.filter(({ urn }) => urn !== undefined).map(({ message }) => message);
}
