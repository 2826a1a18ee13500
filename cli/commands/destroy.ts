import type { Context } from "../context";
import { formatChanges } from "../pulumi/changes";
import { Deployment, formatReport } from "../pulumi/deployment";

export async function run(context: Context, _args: string[], { yes }: { yes?: boolean }): Promise<void> {
  const { out } = context;
  const { name } = await context.stack();
  const deployment = await Deployment.open(context);
  const doomed = yes ? [] : await deployment.deployed();
  if (doomed.length > 0) {
    out.print(formatChanges(doomed));
    await out.confirm(`Remove these from the stack ${name}? Every table stays, with its rows.`, yes);
  }
  const report = await deployment.destroy();
  const note = "Every table is kept, with its rows. `dv up` takes them over again, and `dv purge` deletes them.";
  out.result(report, `${formatReport(report, "Destroyed", true)}\n${note}`);
}
