import { diffDeployed } from "../../operations/diff";
import type { Context } from "../context";
import { EXIT } from "../exit-status";
import { Deployment, formatReport } from "../pulumi/deployment";
import { type DiffFormat, printDiff } from "./diff";

interface Options extends DiffFormat {
  readonly expectNoChanges?: boolean;
  readonly diff?: boolean;
}

export async function run(context: Context, _args: string[], options: Options): Promise<number> {
  const plan = await context.plan();
  if (options.diff || options.markdown || options.sql) {
    const { pending, ...diff } = await diffDeployed(await context.connection(), plan, await context.stack());
    return printDiff(context, diff, options) || expecting(context, options, pending || diff.changes.length > 0);
  }
  const report = await (await Deployment.open(context)).preview();
  context.out.result(report, formatReport(report, "Preview", false));
  return expecting(context, options, report.changes.length > 0);
}

function expecting({ out }: Context, { expectNoChanges }: Options, hasChanges: boolean): number {
  if (!expectNoChanges || !hasChanges) return EXIT.done;
  out.progress("Error: No changes were expected.");
  return EXIT.failed;
}
