import { count, formatTable } from "../../operations/format";
import { replayQuarantine } from "../../operations/quarantine/replay";
import { type Filter, Quarantine, totalRows } from "../../operations/quarantine/rows";
import type { Context } from "../context";
import { EXIT } from "../exit-status";

export async function run(context: Context, _args: string[], filter: Filter): Promise<number> {
  const { out } = context;
  const plan = await context.plan();
  const quarantine = new Quarantine(plan.vault, filter);
  const { tables, before, after } = await replayQuarantine(await context.connection(), plan, quarantine, context);
  const released = tables.reduce((sum, entry) => sum + entry.released, 0);
  out.result({ released, remaining: totalRows(after), tables }, () => {
    if (before.length === 0) return quarantine.whenEmpty;
    const rows = tables.map((entry) => [entry.target, entry.source, entry.released, entry.inserted, entry.remaining]);
    const table = formatTable(["Table", "Source", "Released", "Inserted", "Remaining"], rows);
    return `${table}\n\n${count(released, "row")} released, ${totalRows(after)} still in quarantine.`;
  });
  if (!filter.reason && after.some(({ reason }) => reason === "CONFLICT")) {
    out.progress("To settle a CONFLICT, delete the wrong rows from DV_QUARANTINE, and replay with --reason CONFLICT.");
  }
  const errors = tables.flatMap(({ error }) => error ?? []);
  for (const error of errors) out.progress(`Error: ${error}`);
  return errors.length > 0 ? EXIT.failed : EXIT.done;
}
