import type { Change } from "../../../cli/pulumi/changes";
import { LocalAccount, serve } from "../../../local";
import { accountDirectory } from "../../../operations/stack/home";
import type { Folder } from "../../support/dv";
import type { EngineStack } from "../../support/engine";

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

/** Runs the body with the stack on the real plugin. */
export async function stackOnRealPlugin(
  stack: EngineStack,
  body: (stack: EngineStack) => Promise<void>,
): Promise<void> {
  const account = await LocalAccount.open(accountDirectory(stack.stack.home));
  const server = await serve(account, { port: 0 });
  const variables = { DV_PROVIDER_PLUGIN: PLUGIN, DV_SERVE_PORT: String(server.port) };
  await withVariables(variables, () => body(stack)).finally(() => server.close().then(() => account.close()));
}

/** Runs the body with the folder's local stack on the real plugin. */
export const onRealPlugin = (folder: Folder, body: () => Promise<void>): Promise<void> =>
  folder.whileServed((port) => withVariables({ DV_PROVIDER_PLUGIN: PLUGIN, DV_SERVE_PORT: port }, body));

/** Runs `dv` in this process, which must succeed, and gives each change as `action object`. */
export const changesOf = async (folder: Folder, args: string[]): Promise<string[]> =>
  (await folder.json(...args)).changes.map(({ action, object }: Change) => `${action} ${object}`);
