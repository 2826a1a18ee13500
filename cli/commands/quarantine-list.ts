import { count, formatTable } from "../../operations/format";
import { type Filter, Quarantine, totalRows } from "../../operations/quarantine/rows";
import { useVault } from "../../operations/session";
import type { Context } from "../context";

export async function run(context: Context, _args: string[], options: Filter & { limit: number }): Promise<void> {
  const vault = await context.vault();
  const quarantine = new Quarantine(vault, options);
  const connection = await context.connection();
  await useVault(connection, vault.settings);
  const tallies = await quarantine.tally(connection);
  const rows = await quarantine.rows(connection, options.limit);
  const total = totalRows(tallies);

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
