/** Turns a user's file into a Parquet file whose every value fits its column. */
import { join } from "node:path";
import { text } from "../../common/duckdb-sql";
import { messageOf, UsageError } from "../errors";
import { readConstants } from "./constants";
import { type Field, fieldMaker, valueOr } from "./fields";
import { unusedHeaders } from "./headers";
import { openFile, unpack } from "./open";
import { decideStyles, findMisfit, measure } from "./survey";
import { type FileColumn, type FileOptions, type FileTable, withRows } from "./table";
import {
  idleSettingWarnings,
  nullTextWarnings,
  shortYearWarnings,
  spareColumnWarnings,
  totalWarnings,
} from "./warnings";
import type { Workspace } from "./workspace";

const SAMPLE_ROWS = 4096;
const GROUP_BYTES = 16 * 1024 * 1024;
const BYTES_PER_VALUE = 16;
const MISFIT = "a value does not fit";

export interface Converted {
  /** Its columns are `C0`, `C1` and so on, in the order of the table's. */
  readonly path: string;
  readonly rows: number;
  readonly warnings: readonly string[];
}

/** The Parquet file to write. */
interface Output {
  readonly path: string;
  readonly columns: readonly FileColumn[];
  /** The SQL of the columns that do not come from the file. */
  readonly constants: ReadonlyMap<FileColumn, string>;
}

export async function convertFile(
  file: string,
  columns: readonly FileColumn[],
  options: FileOptions,
  workspace: Workspace,
): Promise<Converted> {
  const makeField = fieldMaker(columns, options);
  const constants = await readConstants(columns, options, makeField, workspace);
  const wanted = columns.filter((column) => !constants.has(column));
  if (wanted.length === 0)
    throw new UsageError("--set gives every column, which leaves nothing to read from the file.");
  const fields = wanted.map((column, index) => makeField(column, `c${index}`));
  const output = { path: join(workspace.folder, "rows.parquet"), columns, constants };

  const plain = await unpack(file, options, workspace);
  const opened = await openFile(plain, options, workspace, wanted);
  return withRows(await opened.read(wanted, workspace), async (table) => {
    const spare = unusedHeaders(table.headers, wanted);
    const clash = [...constants.keys()].find((column) => unusedHeaders(spare, [column]).length < spare.length);
    if (clash)
      throw new UsageError(`${file} has its own column ${clash.name}. Leave it out of --set, or out of the file.`);
    const rows = await convertRows(fields, table, output, workspace);
    const warnings = [
      ...idleSettingWarnings(plain.format, options),
      ...(table.warnings ?? []),
      ...spareColumnWarnings(spare),
      ...(await shortYearWarnings(fields, sampleOf(table), workspace)),
      ...(await nullTextWarnings(output.path, columns, options, workspace)),
      ...(await totalWarnings(output.path, rows, workspace)),
    ];
    return { path: output.path, rows, warnings };
  });
}

function sampleOf(table: FileTable): FileTable {
  return { ...table, query: `FROM (${table.query}) LIMIT ${SAMPLE_ROWS}` };
}

/** Most files show their styles in their first rows, and are read a single time. */
async function convertRows(
  fields: readonly Field[],
  table: FileTable,
  output: Output,
  workspace: Workspace,
): Promise<number> {
  const sample = sampleOf(table);
  const measured = await measure(fields, sample, workspace);
  // A group of rows is held in memory until it is written, so wide rows need smaller groups.
  const groupSize = Math.ceil(GROUP_BYTES / (measured.bytesPerRow + BYTES_PER_VALUE * fields.length));
  const known = measured.rows < SAMPLE_ROWS ? measured.marked : fields;
  const write = (decided: readonly Field[]): Promise<number | undefined> =>
    writeIfAllFit(decided, table, { ...output, groupSize }, workspace);

  const bySample = await write(await decideStyles(known, sample, workspace));
  if (bySample !== undefined) return bySample;
  const decided = await decideStyles(known, table, workspace);
  const misfit = await findMisfit(decided, table, workspace);
  if (misfit) throw misfit;
  const rows = await write(decided);
  if (rows === undefined) throw new Error("the file changed while it was read");
  return rows;
}

/** Gives the number of rows, or nothing if a value does not fit. */
async function writeIfAllFit(
  fields: readonly Field[],
  { query }: FileTable,
  { path, columns, constants, groupSize }: Output & { readonly groupSize: number },
  workspace: Workspace,
): Promise<number | undefined> {
  const values = new Map(constants);
  for (const field of fields) values.set(field.column, valueOr(field, `error('${MISFIT}')`));
  const selected = columns.map((column, index) => `${values.get(column)} AS "C${index}"`);
  const copy = `COPY (SELECT ${selected.join(", ")} FROM (${query}) AS file) TO ${text(path)}
    (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE ${groupSize})`;
  try {
    return Number(await workspace.query(copy));
  } catch (error) {
    if (messageOf(error).endsWith(MISFIT)) return undefined;
    throw error;
  }
}
