import type { Context } from "../context";
import { count, formatTable } from "../../operations/format";
import { type Filter, Quarantine } from "../../operations/quarantine/rows";
import { connectToVault } from "../../operations/vault-session";

export async function run(context: Context, _args: string[], options: Filter & { limit: number }): Promise<void> {
  const quarantine = new Quarantine(await context.vault(), options);
  const connection = await connectToVault(context);
  const tallies = await quarantine.tally(connection);
  const rows = await quarantine.rows(connection, options.limit);
  const total = tallies.reduce((sum, tally) => sum + tally.rows, 0);

  context.out.result({ total, tallies, rows }, () => {
    if (total === 0) return quarantine.whenEmpty;
    const summary = formatTable(
      ["Table", "Source", "Reason", "Rows"],
      tallies.map((tally) => [tally.target, tally.source, tally.reason, tally.rows]),
    );
    const listing = formatTable(
      ["Table", "Reason", "Applied", "Row"],
      rows.map(({ target, reason, appliedAt, row }) => [target, reason, appliedAt, JSON.stringify(row)]),
    );
    return `${summary}\n\n${listing}`;
  });
  if (rows.length < total) {
    context.out.progress(
      `Showing ${rows.length} of ${count(total, "row")}. Raise --limit, or use dv quarantine export.`,
    );
  }
}
