// The saved layouts of source tables. The file lies beside the model, and belongs in version control with it.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import type { HarvestedColumns } from "../compiler/model";
import { writtenName } from "../compiler/model/identifiers";
import { readableType } from "../compiler/model/layouts";
import type { ObjectName } from "../compiler/vault";
import { decode } from "./decode";

export const HARVEST_FORMAT = 1;

const layout = z.object({
  source: z.string(),
  table: z.object({ database: z.string(), schema: z.string(), name: z.string() }),
  /** Null for a table that was not there. */
  columns: z.array(z.object({ name: z.string(), type: z.string() })).nullable(),
});

const harvest = z.object({ id: z.string(), takenAt: z.string(), layouts: z.array(layout) });

export type Layout = z.infer<typeof layout>;
export type Harvest = z.infer<typeof harvest>;

export function harvestFile(modelFile: string): string {
  return join(dirname(modelFile), "harvests.json");
}

/** Oldest first. */
export function readHarvests(modelFile: string): Harvest[] {
  const file = harvestFile(modelFile);
  if (!existsSync(file)) return [];
  const damaged = (): Error =>
    new Error(`${file} is damaged. Restore it from version control, or delete it and run dv harvest.`);
  let data: unknown;
  try {
    data = JSON.parse(decode(readFileSync(file), file));
  } catch {
    throw damaged();
  }
  const version = z.object({ version: z.number() }).safeParse(data).data?.version ?? 0;
  if (version > HARVEST_FORMAT) {
    throw new Error(
      `${file} has format ${version}, and this version reads up to ${HARVEST_FORMAT}. Upgrade pulumi-data-vault.`,
    );
  }
  const harvests = z.object({ harvests: z.array(harvest) }).safeParse(data).data?.harvests;
  if (!harvests) throw damaged();
  return harvests;
}

export function isSameTable(a: ObjectName, b: ObjectName): boolean {
  return a.database === b.database && a.schema === b.schema && a.name === b.name;
}

/** Latest first. */
export function layoutsIn(harvests: readonly Harvest[], id?: string): Layout[] {
  return harvests.toReversed().flatMap((each) => (id === undefined || each.id === id ? each.layouts : []));
}

/** Answers `columns: harvest`. A stack whose table has another name than the harvested one gets the same columns. */
export function harvestedColumns(modelFile: string): HarvestedColumns {
  let harvests: Harvest[] | undefined;
  return ({ name, table }, id) => {
    const found = layoutsIn((harvests ??= readHarvests(modelFile)), id).filter(({ columns }) => columns);
    const layout = found.find((each) => isSameTable(each.table, table)) ?? found.find(({ source }) => source === name);
    const usable = layout?.columns?.filter(({ type }) => readableType(type));
    return usable && Object.fromEntries(usable.map((column) => [writtenName(column.name), column.type]));
  };
}
