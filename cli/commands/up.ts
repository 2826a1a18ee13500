import { guardReadOnly } from "../../compiler/deployment/guards";
import type { Context } from "../context";
import { drawGraphs } from "../drawing";
import { Deployment, formatReport } from "../pulumi/deployment";
import { refuseIfNothingLoads } from "../../operations/runs/open";
import { type CheckOptions, requireSoundModel } from "../../operations/sources/check";

type Options = Omit<CheckOptions, "live"> & { readonly yes?: boolean };

export async function run(context: Context, _args: string[], options: Options): Promise<void> {
  const { report, text } = await deploy(context, options);
  context.out.result(report, text);
}

export async function deploy(context: Context, { yes, ...checks }: Options): Promise<{ report: object; text: string }> {
  const { out } = context;
  const plan = await context.plan();
  if (guardReadOnly(plan).length > 0) refuseIfNothingLoads(plan);
  await requireSoundModel(context, checks);
  const { name } = await context.stack();
  const order = `Tables load in this order:\n${drawGraphs(plan)}\n`;
  const deployment = await Deployment.open(context);

  // A preview is a whole pass of the engine, so it is made only for somebody who will read it.
  if (!yes) {
    const preview = await deployment.preview();
    if (preview.changes.length === 0) return { report: preview, text: formatReport(preview, "Preview", false) };
    out.print(`${order}\n${formatReport(preview, "Preview", false)}`);
    await out.confirm(`Deploy these changes to the stack ${name}?`, yes);
  }

  out.progress(`Deploying ${plan.vault.settings.database} to the stack ${name}.`);
  const report = await deployment.up();
  const showsOrder = yes && report.changes.length > 0;
  return { report, text: `${showsOrder ? `${order}\n` : ""}${formatReport(report, "Deployed", true)}` };
}
