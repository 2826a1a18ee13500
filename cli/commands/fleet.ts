import type { CommandBody } from "../command";
import type { Context } from "../context";
import { UsageError } from "../../operations/errors";
import { EXIT } from "../exit-status";
import { refuseSharedNames } from "../fleet/collisions";
import { type FleetAction, rollOut } from "../fleet/rollout";
import { formatFleet } from "../fleet/summary";
import { runForTenant } from "../fleet/tenant-process";
import { lookUp } from "../../operations/lookup";
import { count } from "../../operations/format";
import { readTenants } from "../../operations/stack/tenants";

interface Options {
  readonly tenant?: readonly string[];
  readonly parallel: number;
  readonly yes?: boolean;
  readonly expectNoChanges?: boolean;
}

export const fleet = (action: FleetAction): CommandBody<Options> => ({
  run: (context, _args, options) => runFleet(context, action, options),
});

async function runFleet(context: Context, action: FleetAction, options: Options): Promise<number> {
  const { out } = context;
  const stack = await context.stack();
  if (stack.tenant) throw new UsageError(`Pass --stack ${stack.tenant.base} --tenant ${stack.tenant.name}.`);
  const all = readTenants(stack.tenantsFile);
  const named = options.tenant?.map((name) => lookUp("tenant", name, all, (tenant) => [tenant.name]));
  const tenants = all.filter((tenant) => named?.includes(tenant) ?? true);

  if (action === "preview" || action === "up") await refuseSharedNames(context, all);
  if (action === "up") {
    await out.confirm(`Deploy ${count(tenants.length, "tenant")} of the stack ${stack.name}?`, options.yes);
  }

  const flags = [...(action === "up" ? ["--yes"] : []), ...(options.expectNoChanges ? ["--expect-no-changes"] : [])];
  const outcomes = await rollOut(action, tenants, options.parallel, async (tenant) => {
    const outcome = await runForTenant(context.flags, tenant, [action, ...flags]);
    out.progress(`${tenant.name}: ${outcome.status}`);
    return outcome;
  });
  const tally = (status: string): number => outcomes.filter((outcome) => outcome.status === status).length;
  const totals = { succeeded: tally("succeeded"), failed: tally("failed"), skipped: tally("skipped") };
  out.result({ ...totals, tenants: outcomes }, () => formatFleet(action, outcomes, totals));
  return totals.succeeded === outcomes.length ? EXIT.done : EXIT.failed;
}
