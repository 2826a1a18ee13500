import { UsageError } from "../../operations/errors";
import { lookUp } from "../../operations/lookup";
import { readTenants } from "../../operations/stack/tenants";
import { Context } from "../context";
import { run as erase, type Options } from "./erase";

/** One key is a different person in each tenant, so there is no erasing from all of them. */
export async function run(
  context: Context,
  args: string[],
  options: Options & { readonly tenant?: string },
): Promise<void> {
  const stack = await context.stack();
  if (stack.tenant) throw new UsageError(`Pass --stack ${stack.tenant.base} --tenant ${stack.tenant.name}.`);
  if (options.tenant === undefined) throw new UsageError("Say whose vault it is, with --tenant.");
  const { name } = lookUp("tenant", options.tenant, readTenants(stack.tenantsFile), (tenant) => [tenant.name]);
  const ofTenant = new Context({ ...context.flags, stack: `${context.flags.stack}.${name}` }, context.out);
  await erase(ofTenant, args, options).finally(() => ofTenant.close());
}
