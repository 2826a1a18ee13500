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
import { OperationError, UsageError } from "../errors";
import type { StackContext } from "../stack/context";
import { writeWhole } from "../write-whole";
import { type LayoutChange, layoutChanges } from "./changes";
import { LATEST } from "./check";
import { describeTable } from "./describe";

export interface TakenHarvest {
  readonly harvest: Harvest;
  readonly file: string;
  readonly previous?: Harvest;
  readonly changes: readonly LayoutChange[];
  /** It has no id of the user's and equals the one before, so it was not saved. */
  readonly isRepeat: boolean;
}

/** Reads the layouts of the source tables, and saves them beside the model. */
export async function takeHarvest(context: StackContext, given: string | undefined): Promise<TakenHarvest> {
  const { modelFile } = await context.stack();
  const harvests = readHarvests(modelFile);
  const takenAt = new Date().toISOString();
  const id = given === undefined ? takenAt.replace(/[-:.]/g, "") : checkedId(given, harvests);

  const layouts = await readLayouts(context);
  const earlier = layoutsIn(harvests);
  const changes = layouts.flatMap((layout) =>
    layoutChanges(
      earlier.find(({ table }) => isSameTable(table, layout.table)),
      layout,
    ),
  );
  const previous = harvests.at(-1);
  const isRepeat = given === undefined && JSON.stringify(previous?.layouts) === JSON.stringify(layouts);
  const file = harvestFile(modelFile);
  const harvest = { id, takenAt, layouts };
  if (!isRepeat) save(file, [...harvests, harvest]);
  return { harvest, file, previous, changes, isRepeat };
}

/** Two sources may read one table, and a table that was not found has no layout. */
export function tablesIn(layouts: readonly Layout[]): number {
  return new Set(layouts.filter(({ columns }) => columns).map(({ table }) => tableLabel(table))).size;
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

async function sourcesToHarvest(context: StackContext): Promise<ForeignSource[]> {
  const { sources = [], problems } = await context.checked();
  if (problems.some(hidesTables)) throw new ModelError(problems.filter(hidesTables));
  const foreign = foreignSources(sources);
  if (foreign.length > 0) return foreign;
  throw new OperationError("No source has a `table`, so there is nothing to harvest. Landing tables follow the model.");
}

async function readLayouts(context: StackContext): Promise<Layout[]> {
  const sources = await sourcesToHarvest(context);
  const connection = await context.connection();
  const layouts: Layout[] = [];
  for (const { source, table } of sources) {
    context.reporter.activity(`Reading ${tableLabel(table)}`);
    const columns = await describeTable(connection, table);
    if (!columns) context.reporter.warn(`${tableLabel(table)} does not exist, or this role cannot see it.`);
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
