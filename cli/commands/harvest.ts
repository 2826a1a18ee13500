import { relative } from "node:path";
import { isError, ModelError, type Problem } from "../../compiler/model";
import { tableLabel } from "../../compiler/model/identifiers";
import { type ForeignSource, foreignSources } from "../../compiler/model/layouts";
import {
  type Harvest,
  HARVEST_FORMAT,
  harvestFile,
  isSameTable,
  type Layout,
  layoutsIn,
  readHarvests,
} from "../../components/harvest-file";
import type { Context } from "../context";
import { OperationError, UsageError } from "../../operations/errors";
import { count, formatTable, indent } from "../../operations/format";
import { writeWhole } from "../../operations/write-whole";
import { formatChange, layoutChanges } from "../../operations/sources/changes";
import { LATEST } from "../../operations/sources/check";
import { describeTable } from "../../operations/sources/describe";

export async function run(context: Context, _args: string[], options: { id?: string; list?: boolean }): Promise<void> {
  const { out } = context;
  const { modelFile } = await context.stack();
  const harvests = readHarvests(modelFile);
  if (options.list && options.id !== undefined) throw new UsageError("Pass --id or --list, not both.");
  if (options.list) return list(context, harvests);
  const takenAt = new Date().toISOString();
  const id = options.id === undefined ? takenAt.replace(/[-:.]/g, "") : checkedId(options.id, harvests);

  const layouts = await readLayouts(context);
  const earlier = layoutsIn(harvests);
  const changes = layouts.flatMap((layout) =>
    layoutChanges(
      earlier.find(({ table }) => isSameTable(table, layout.table)),
      layout,
    ),
  );
  const previous = harvests.at(-1);
  const isRepeat = options.id === undefined && JSON.stringify(previous?.layouts) === JSON.stringify(layouts);
  const file = harvestFile(modelFile);
  if (!isRepeat) save(file, [...harvests, { id, takenAt, layouts }]);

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

/** Two sources may read one table, and a table that was not found has no layout. */
function tablesIn(layouts: readonly Layout[]): number {
  return new Set(layouts.filter(({ columns }) => columns).map(({ table }) => tableLabel(table))).size;
}

function list({ out }: Context, harvests: readonly Harvest[]): void {
  const rows = harvests.map(({ id, takenAt, layouts }) => ({ id, takenAt, tables: tablesIn(layouts) }));
  const table = (): string => formatTable(["Id", "Taken at", "Tables"], rows.map(Object.values));
  out.result({ harvests: rows }, rows.length === 0 ? "There is no harvest yet." : table);
}

function checkedId(id: string, harvests: readonly Harvest[]): string {
  if (!/^\w[\w.:-]{0,99}$/.test(id) || id === LATEST) {
    throw new UsageError(
      `"${id}" cannot be an id. Use up to 100 letters, digits, "-", "_" and ".", and not "${LATEST}".`,
    );
  }
  if (harvests.some((harvest) => harvest.id === id))
    throw new OperationError(`A harvest with the id "${id}" exists already. Choose another.`);
  return id;
}

/** Other errors do not stop a harvest: a model that takes its columns from one is invalid until then. */
function hidesTables(problem: Problem): boolean {
  return (
    isError(problem) &&
    (["file", "syntax", "limit", "variable"].includes(problem.rule) || problem.path.endsWith(".table"))
  );
}

async function sourcesToHarvest(context: Context): Promise<ForeignSource[]> {
  const { sources = [], problems } = await context.checked();
  if (problems.some(hidesTables)) throw new ModelError(problems.filter(hidesTables));
  const foreign = foreignSources(sources);
  if (foreign.length > 0) return foreign;
  throw new OperationError("No source has a `table`, so there is nothing to harvest. Landing tables follow the model.");
}

async function readLayouts(context: Context): Promise<Layout[]> {
  const sources = await sourcesToHarvest(context);
  const connection = await context.connect();
  const layouts: Layout[] = [];
  for (const { source, table } of sources) {
    context.out.activity(`Reading ${tableLabel(table)}`);
    const columns = await describeTable(connection, table);
    if (!columns) context.out.warn(`${tableLabel(table)} does not exist, or this role cannot see it.`);
    layouts.push({ source: source.name, table, columns });
  }
  if (layouts.some(({ columns }) => columns)) return layouts;
  throw new OperationError(
    "None of the source tables was found, so nothing is saved. Check their names and the stack's role.",
  );
}

function save(file: string, harvests: readonly Harvest[]): void {
  // A line for each column, so that a review shows just what changed.
  const text = JSON.stringify({ version: HARVEST_FORMAT, harvests }, null, 2).replace(
    /\{\n +("name": .*,)\n +("type": .*)\n +\}/g,
    "{$1 $2}",
  );
  writeWhole(file, `${text}\n`);
}
