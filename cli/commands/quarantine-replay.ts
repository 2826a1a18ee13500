import type { Context } from "../context";
import { EXIT } from "../exit-status";
import { count, formatTable } from "../../operations/format";
import { replay, type Replayed } from "../../operations/quarantine/replay";
import { type Filter, Quarantine, type Tally } from "../../operations/quarantine/rows";
import { openForRuns } from "../../operations/runs/open";
import { loadedTables } from "../../operations/vault-parts";

export async function run(context: Context, _args: string[], filter: Filter): Promise<number> {
  const { out } = context;
  const vault = await context.vault();
  const quarantine = new Quarantine(vault, filter);
  const open = await openForRuns(context);
  const before = await quarantine.tally(open.connection);

  const replays: Replayed[] = [];
  for (const target of loadedTables(vault)) {
    const feeding = new Set(before.filter((tally) => tally.target === target.table).map(({ source }) => source));
    for (const source of vault.sources.filter(({ name }) => feeding.has(name))) {
      out.progress(`Replaying the rows of ${source.label} for ${target.table}.`);
      replays.push(await replay(context, open, quarantine, { target, source }, filter));
    }
  }

  const after = await quarantine.tally(open.connection);
  const left = ({ target, source }: Replayed): number =>
    total(after.filter((tally) => tally.target === target && tally.source === source));
  const released = replays.reduce((sum, entry) => sum + entry.released, 0);
  const tables = replays.map((entry) => ({ ...entry, remaining: left(entry) }));
  out.result({ released, remaining: total(after), tables }, () => {
    if (before.length === 0) return quarantine.whenEmpty;
    const rows = tables.map((entry) => [entry.target, entry.source, entry.released, entry.inserted, entry.remaining]);
    const table = formatTable(["Table", "Source", "Released", "Inserted", "Remaining"], rows);
    return `${table}\n\n${count(released, "row")} released, ${total(after)} still in quarantine.`;
  });
  if (!filter.reason && after.some(({ reason }) => reason === "CONFLICT")) {
    out.progress("To settle a CONFLICT, delete the wrong rows from DV_QUARANTINE, and replay with --reason CONFLICT.");
  }
  const errors = replays.flatMap(({ error }) => error ?? []);
  for (const error of errors) out.progress(`Error: ${error}`);
  return errors.length > 0 ? EXIT.failed : EXIT.done;
}

function total(tallies: readonly Tally[]): number {
  return tallies.reduce((sum, { rows }) => sum + rows, 0);
}
