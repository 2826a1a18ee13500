import { once } from "node:events";
import { createInterface } from "node:readline";
import type { Change } from "../../../cli/pulumi/changes";
import type { Folder } from "../../support/dv";

// Only these tests run on the real plugin, so it has a variable of its own.
export const PLUGIN = process.env.DV_TEST_PLUGIN;

/** Tests that need the real `pulumi-resource-snowflake`, which is not part of this repository. */
export function describeOnRealPlugin(name: string, tests: () => void): void {
  if (PLUGIN) return describe(name, tests);
  process.stderr.write(`Skipped "${name}": set DV_TEST_PLUGIN to an installed pulumi-resource-snowflake.\n`);
  describe.skip(name, tests);
}

/** Runs the body with these variables set for `dv` in this process. */
export async function withVariables<T>(variables: NodeJS.ProcessEnv, body: () => Promise<T>): Promise<T> {
  const replaced = jest.replaceProperty(process, "env", { ...process.env, ...variables });
  return body().finally(() => replaced.restore());
}

/** Runs the body while `dv serve` offers the folder's account, and gives it the port. */
export async function whileServed(folder: Folder, body: (port: string) => Promise<void>): Promise<void> {
  const { child, ended } = folder.start("serve", "--port", "0");
  const failed = ended.then(({ stderr }) => [`dv serve ended: ${stderr}`]);
  const [line] = await Promise.race([once(createInterface(child.stdout), "line"), failed]);
  try {
    expect(line).toMatch(/^Serving/);
    await body(line.split(":").at(-1));
  } finally {
    child.kill();
    await ended;
  }
}

/** Runs the body with the folder's local stack on the real plugin. */
export const onRealPlugin = (folder: Folder, body: () => Promise<void>): Promise<void> =>
  whileServed(folder, (port) => withVariables({ DV_PROVIDER_PLUGIN: PLUGIN, DV_SERVE_PORT: port }, body));

/** Runs `dv` in this process, which must succeed, and gives each change as `action object`. */
export const changesOf = async (folder: Folder, args: string[]): Promise<string[]> =>
  (await folder.json(...args)).changes.map(({ action, object }: Change) => `${action} ${object}`);
