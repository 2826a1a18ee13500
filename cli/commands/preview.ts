import type { Context } from "../context";
import { EXIT } from "../exit-status";
import { Deployment, formatReport } from "../pulumi/deployment";

export async function run(context: Context, _args: string[], options: { expectNoChanges?: boolean }): Promise<number> {
  await context.plan();
  const report = await (await Deployment.open(context)).preview();
  context.out.result(report, formatReport(report, "Preview", false));
  if (!options.expectNoChanges || report.changes.length === 0) return EXIT.done;
  context.out.progress("Error: No changes were expected.");
  return EXIT.failed;
}
