import { count } from "../../operations/format";
import type { RebuildRequest } from "../../operations/rebuild/rebuild";
import { undo } from "../../operations/rebuild/undo";
import type { Context } from "../context";
import { dropAdvice, formatRebuilt } from "../rebuild-report";

type Options = RebuildRequest & { readonly yes?: boolean };

export async function run(context: Context, [runId = ""]: string[], { yes, ...request }: Options): Promise<void> {
  const { out } = context;
  const { dryRun = false, revert } = request;
  const done = await undo(
    await context.connection(),
    await context.plan(),
    { ...request, runId },
    context,
    yes
      ? undefined
      : (outlook) => {
          out.progress(formatRebuilt(outlook, true));
          return out.confirm(
            revert ? "Bring the kept tables back?" : `Take ${count(outlook.runs, "run")} out of the vault?`,
            yes,
          );
        },
  );
  const runs = count(done.runs, "run");
  const verdict = dryRun
    ? `Nothing was changed, as --dry-run asks.${revert ? "" : ` This would undo ${runs}.`}`
    : revert
      ? "The vault is as it was before the undo."
      : `Undid ${runs}.${dropAdvice(done)}`;
  out.result(done, () => (done.tables.length > 0 ? `${formatRebuilt(done, dryRun)}\n\n${verdict}` : verdict));
}
