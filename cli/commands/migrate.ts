import { count } from "../../operations/format";
import { migrate } from "../../operations/rebuild/migrate";
import type { RebuildRequest } from "../../operations/rebuild/rebuild";
import { requireSoundModel } from "../../operations/sources/check";
import type { Vault } from "../../compiler/vault";
import type { Context } from "../context";
import { readKeys } from "../key-file";
import { Deployment, formatReport } from "../pulumi/deployment";
import { dropAdvice, formatRebuilt } from "../rebuild-report";

type Options = RebuildRequest & {
  readonly yes?: boolean;
  readonly deploy?: boolean;
  readonly erasedKeys?: Record<string, string>;
};

export async function run(
  context: Context,
  _args: string[],
  { yes, deploy: deploys, erasedKeys: files = {}, ...request }: Options,
): Promise<void> {
  const { out } = context;
  const { dryRun = false, revert } = request;
  const erasedKeys = Object.fromEntries(Object.entries(files).map(([hub, file]) => [hub, readKeys(file)]));
  const plan = await context.plan();
  if (!revert) await requireSoundModel(context, {});
  // A stack that dv cannot deploy must be refused before any table is swapped.
  if (deploys !== false && !dryRun) await Deployment.open(context);
  const deploy = async (restored?: Vault): Promise<void> => {
    out.progress(`Deploying the ${restored ? "old" : "new"} model.`);
    const report = await (await Deployment.open(context, restored)).up();
    out.progress(formatReport(report, "Deployed", true));
  };

  const done = await migrate(
    await context.connection(),
    plan,
    { ...request, erasedKeys, deploy: deploys === false ? undefined : deploy },
    context,
    yes
      ? undefined
      : (outlook) => {
          const { length } = outlook.tables;
          if (length > 0) out.progress(formatRebuilt(outlook, true));
          const question =
            length > 0
              ? `Stop the loads, rebuild ${count(length, "table")} and deploy?`
              : "No table has to be rebuilt. Deploy?";
          return out.confirm(revert ? "Bring the kept tables back, and deploy the old model?" : question, yes);
        },
  );
  const { length } = done.tables;
  const verdict = dryRun
    ? `${length === 0 && !revert ? "No table has to be rebuilt. " : ""}Nothing was changed, as --dry-run asks.`
    : revert
      ? "The vault is as it was before the migration."
      : length === 0
        ? "No table had to be rebuilt."
        : `Rebuilt ${count(length, "table")}.${dropAdvice(done)}`;
  out.result(done, () => (length > 0 ? `${formatRebuilt(done, dryRun)}\n\n${verdict}` : verdict));
}
