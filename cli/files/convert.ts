/** Turns a user's file into a Parquet file whose every value fits its column. */
import { join } from "node:path";
import { text } from "../../local/values/sql";
import { isTimestamp } from "../../syntax/data-types";
import { messageOf, UsageError } from "../errors";
import { type Field, fieldMaker, namedColumn, valueOr } from "./fields";
import { unusedHeaders } from "./headers";
import { openFile, withRows } from "./open";
import { DATE_ORDERS, SHORT_YEAR } from "./readers/times";
import { decideStyles, findMisfit, measure } from "./survey";
import { type FileColumn, type FileOptions, type FileTable, shown } from "./table";
import { pathLiteral, type Workspace } from "./workspace";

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

type FieldMaker = ReturnType<typeof fieldMaker>;

/** The values of `--set` as SQL, checked like those of a file. */
async function readConstants(
  columns: readonly FileColumn[],
  options: FileOptions,
  makeField: FieldMaker,
  workspace: Workspace,
): Promise<Map<FileColumn, string>> {
  const constants = new Map<FileColumn, string>();
  for (const [name, value] of Object.entries(options.set ?? {})) {
    const column = namedColumn(name, columns, "--set");
    if (constants.has(column)) throw new UsageError(`--set gives ${column.name} twice.`);
    const query = `SELECT nullif(${text(value)}, '') AS c0`;
    const table = { query, headers: [], impliesPoint: true, locate: () => Promise.resolve("--set") };
    const [field] = (await decideStyles([makeField(column, "c0")], table, workspace)) as [Field];
    const misfit = await findMisfit([field], table, workspace);
    if (misfit) throw misfit;
    const [[read, type] = []] = await workspace.query(
      `SELECT CAST(value AS VARCHAR), typeof(value) FROM (SELECT ${valueOr(field, "NULL")} AS value FROM (${query}))`,
    );
    constants.set(column, `CAST(${typeof read === "string" ? text(read) : "NULL"} AS ${String(type)})`);
  }
  return constants;
}

async function shortYearWarnings(fields: readonly Field[], sample: FileTable, workspace: Workspace): Promise<string[]> {
  const dates = fields.filter(({ reader }) => reader.choice === DATE_ORDERS);
  if (dates.length === 0) return [];
  const tests = dates.map(({ sql }) => `bool_or(regexp_matches(${sql}, '${SHORT_YEAR}'))`);
  const [found = []] = await workspace.query(`SELECT ${tests.join(", ")} FROM (${sample.query})`);
  return dates
    .filter((_, index) => found[index])
    .map(({ column }) => `${column.name} has two-digit years, read as 1970 to 2069.`);
}

/** A spreadsheet's last row of sums may fit every column, and only the user knows that it is no record. */
async function totalWarnings(path: string, rows: number, workspace: Workspace): Promise<string[]> {
  const [last = []] = await workspace.query(`SELECT * EXCLUDE (file_row_number)
    FROM read_parquet(${pathLiteral(path)}, file_row_number = true) WHERE file_row_number = ${rows - 1}`);
  const label = last.find((value) => /^\s*((grand )?totals?|sum|summe|gesamt(summe)?):?\s*$/i.test(String(value)));
  return label && last.includes(null)
    ? [`The last row says ${shown(String(label))}. If it is a row of sums, it does not belong in the file.`]
    : [];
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
  const path = join(workspace.folder, "rows.parquet");

  /** The number of rows, or nothing if a value does not fit. */
  async function write(
    decided: readonly Field[],
    { query }: FileTable,
    groupSize: number,
  ): Promise<number | undefined> {
    const values = new Map([
      ...constants,
      ...decided.map((field) => [field.column, valueOr(field, `error('${MISFIT}')`)] as const),
    ]);
    const selected = columns.map((column, index) => `${values.get(column)} AS "C${index}"`);
    try {
      return Number(
        await workspace.query(
          `COPY (SELECT ${selected.join(", ")} FROM (${query}) AS file) TO ${text(path)} (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE ${groupSize})`,
        ),
      );
    } catch (error) {
      if (messageOf(error).endsWith(MISFIT)) return undefined;
      throw error;
    }
  }

  return withRows(await openFile(file, wanted, options, workspace), async (table) => {
    const spare = unusedHeaders(table.headers, wanted);
    const clash = [...constants.keys()].find((column) => unusedHeaders(spare, [column]).length < spare.length);
    if (clash)
      throw new UsageError(`${file} has its own column ${clash.name}. Leave it out of --set, or out of the file.`);
    // Most files show their styles at once, and are read a single time.
    const sample = { ...table, query: `FROM (${table.query}) LIMIT ${SAMPLE_ROWS}` };
    const measured = await measure(fields, sample, workspace);
    // A group of rows is held in memory until it is written, so wide rows need smaller groups.
    const groupSize = Math.ceil(GROUP_BYTES / (measured.bytesPerRow + BYTES_PER_VALUE * fields.length));
    const sampled = measured.rows < SAMPLE_ROWS ? measured.marked : fields;
    let rows = await write(await decideStyles(sampled, sample, workspace), table, groupSize);
    if (rows === undefined) {
      const decided = await decideStyles(sampled, table, workspace);
      const misfit = await findMisfit(decided, table, workspace);
      if (misfit) throw misfit;
      rows = await write(decided, table, groupSize);
    }
    if (rows === undefined) throw new Error("the file changed while it was read");
    const ignored =
      spare.length > 0 ? [`Not landed, since the table has no such column: ${spare.map(shown).join(", ")}.`] : [];
    const doubts = [await shortYearWarnings(fields, sample, workspace), await totalWarnings(path, rows, workspace)];
    return { path, rows, warnings: [...ignored, ...doubts.flat()] };
  });
}

/** The columns that hold a time finer than a microsecond. */
export async function finerThanMicroseconds(
  { path }: Converted,
  columns: readonly FileColumn[],
  workspace: Workspace,
): Promise<FileColumn[]> {
  const times = columns.filter(({ type }) => isTimestamp(type) || type.kind === "TIME");
  if (times.length === 0) return [];
  const tests = times.map((column) => {
    const name = `"C${columns.indexOf(column)}"`;
    return `bool_or(CASE WHEN contains(${name}, '.') THEN regexp_matches(${name}, '\\.\\d{6}0*[1-9]') END)`;
  });
  const [found = []] = await workspace.query(`SELECT ${tests.join(", ")} FROM read_parquet(${pathLiteral(path)})`);
  return times.filter((_, index) => found[index]);
}
