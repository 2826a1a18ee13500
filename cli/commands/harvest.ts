import { relative } from "node:path";
import { type Harvest, readHarvests } from "../../components/harvest-file";
import { UsageError } from "../../operations/errors";
import { count, formatTable, indent } from "../../operations/format";
import { formatChange } from "../../operations/sources/changes";
import { tablesIn, takeHarvest } from "../../operations/sources/harvest";
import type { Context } from "../context";

export async function run(context: Context, _args: string[], options: { id?: string; list?: boolean }): Promise<void> {
  const { out } = context;
  const { modelFile } = await context.stack();
  const harvests = readHarvests(modelFile);
  if (options.list && options.id !== undefined) throw new UsageError("Pass --id or --list, not both.");
  if (options.list) return list(context, harvests);
  const { harvest, file, previous, changes, isRepeat } = await takeHarvest(context, options.id);
  const { id, layouts } = harvest;

  const saved = `Saved the harvest ${id} of ${count(tablesIn(layouts), "table")} in ${relative(process.cwd(), file)}.`;
  const since =
    previous &&
    `${changes.length === 0 ? "Nothing has changed" : count(changes.length, "change")} since ${previous.id}.`;
  const lines = [isRepeat ? "" : saved, since, indent([...new Set(changes.map(formatChange))].join("\n"))];
  out.result(
    { id: isRepeat ? previous?.id : id, file, previous: previous?.id ?? null, changes },
    lines.filter(Boolean).join("\n"),
  );
}

function list({ out }: Context, harvests: readonly Harvest[]): void {
  const rows = harvests.map(({ id, takenAt, layouts }) => ({ id, takenAt, tables: tablesIn(layouts) }));
  const table = (): string => formatTable(["Id", "Taken at", "Tables"], rows.map(Object.values));
  out.result({ harvests: rows }, rows.length === 0 ? "There is no harvest yet." : table);
}
