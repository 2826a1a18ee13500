// The columns and types of a file that no model describes yet.
import { text } from "../../common/duckdb-sql";
import { VARCHAR } from "../../syntax/data-types";
import { listNames } from "../format";
import { fieldMaker } from "./fields";
import { FileRows } from "./file-rows";
import { guessType } from "./guess-type";
import { openFile, type PlainFile } from "./open";
import { DATE_ORDERS } from "./readers/times";
import { trimmed } from "./readers/reader";
import { decideStyles, findMisfit, measure } from "./survey";
import { type FileColumn, FileError, type FileOptions, type FileTable, NULL_TEXTS, shown, withRows } from "./table";
import type { Workspace } from "./workspace";

const SAMPLE_ROWS = 100_000;

/** Among numbers or dates these stand for no value. Among texts they may be values, as NA is Namibia's code. */
const DOUBTFUL_NULLS = ["NA", "N/A", "n/a", "#N/A", "NaN", "None", "(null)"];

export interface GuessedColumn extends FileColumn {
  readonly hasNulls: boolean;
}

export interface GuessedTable {
  readonly columns: readonly GuessedColumn[];
  /** The texts that stand for null: the user's, or else those that were found. */
  readonly nulls: readonly string[];
  readonly rows: FileRows;
  readonly warnings: readonly string[];
}

/** A column as all of the file's rows show it. */
interface Scanned extends FileColumn {
  readonly sql: string;
  readonly hasBlanks: boolean;
  /** Those of its values that may stand for null. */
  readonly words: readonly string[];
}

function valueOf(sql: string, nulls: readonly string[]): string {
  return `(CASE WHEN ${sql} NOT IN (${["", ...nulls].map(text).join(", ")}) THEN nullif(${trimmed(sql)}, '') END)`;
}

/** A file's columns, named as it names them, with the types that its first rows suggest. */
export async function guessTable(plain: PlainFile, options: FileOptions, workspace: Workspace): Promise<GuessedTable> {
  const file = await openFile(plain, options, workspace);
  const own = (await file.describe(workspace)).filter(({ name }) => name.trim() !== "");
  if (own.length === 0) throw new FileError("it has no columns.");
  const stated = own.map(({ name, type = VARCHAR }) => ({ name: name.trim().replace(/\s+/g, " "), type }));
  const repeated = stated.find(
    ({ name }, index) => stated.findIndex((other) => other.name.toUpperCase() === name.toUpperCase()) < index,
  );
  if (repeated) throw new FileError(`it has the column ${shown(repeated.name)} twice. Rename or remove one.`);
  const words = options.null ?? [...NULL_TEXTS, ...DOUBTFUL_NULLS];
  const { table, rows, scanned } = await withRows(await file.read(stated, workspace), (read) =>
    scan(read, stated, words, workspace),
  );
  const sample = workspace.newName("sample");
  await workspace.query(`CREATE TABLE ${sample} AS FROM (${table.query}) LIMIT ${SAMPLE_ROWS}`);

  const typed: Scanned[] = [];
  for (const [index, column] of scanned.entries()) {
    const values = `SELECT DISTINCT ${valueOf(column.sql, words)} AS value FROM ${sample} WHERE value IS NOT NULL`;
    typed.push({ ...column, type: own[index]?.type ?? (await guessType(values, workspace)) });
  }
  const { nulls, doubts } = options.null ? { nulls: options.null, doubts: [] } : guessNulls(typed);
  const columns = typed.map(({ name, type, hasBlanks, words: found }) => ({
    name,
    type: found.every((word) => nulls.includes(word)) ? type : VARCHAR,
    hasNulls: hasBlanks || found.some((word) => nulls.includes(word)),
  }));

  const first = { ...table, query: `FROM ${sample}` };
  const misfit = await firstMisfit(plain, columns, first, { ...options, null: nulls }, workspace);
  const values = new Map(typed.map(({ name, sql }) => [name, valueOf(sql, nulls)]));
  return {
    columns,
    nulls,
    rows: new FileRows(workspace, values, rows > SAMPLE_ROWS ? [first.query, table.query] : [first.query]),
    warnings: [...(table.warnings ?? []), ...doubts, ...(misfit ? [`It will not land yet: ${misfit.message}`] : [])],
  };
}

async function scan(
  table: FileTable,
  columns: readonly FileColumn[],
  words: readonly string[],
  workspace: Workspace,
): Promise<{ table: FileTable; rows: number; scanned: Scanned[] }> {
  const facts = columns.map((_, index) => {
    const tests = [`${valueOf(`c${index}`, [])} IS NULL`, ...words.map((word) => `c${index} = ${text(word)}`)];
    return `[${tests.map((test) => `bool_or(${test})`).join(", ")}]`;
  });
  const [[rows, ...found] = []] = await workspace.query(`SELECT count(*), ${facts.join(", ")} FROM (${table.query})`);
  const scanned = columns.map((column, index) => {
    const [hasBlanks, ...hasWord] = found[index] as (boolean | null)[];
    return { ...column, sql: `c${index}`, hasBlanks: hasBlanks === true, words: words.filter((_, at) => hasWord[at]) };
  });
  return { table, rows: Number(rows), scanned };
}

function guessNulls(columns: readonly Scanned[]): { nulls: string[]; doubts: string[] } {
  const [nulls, doubts] = [[] as string[], [] as string[]];
  for (const word of new Set(columns.flatMap(({ words }) => words))) {
    const holders = columns.filter(({ words }) => words.includes(word));
    const texts = holders.filter(({ type }) => type.kind === "VARCHAR").map(({ name }) => name);
    if (NULL_TEXTS.includes(word) || texts.length === 0) nulls.push(word);
    else {
      const where = listNames(holders.map(({ name }) => name));
      doubts.push(`${word} is kept as text in ${where}. If it stands for no value, draft with --null '${word}'.`);
    }
  }
  return { nulls, doubts };
}

/** What `dv land` would refuse, such as an ambiguous date. A workbook's numbers are never ambiguous. */
async function firstMisfit(
  { format }: PlainFile,
  columns: readonly FileColumn[],
  table: FileTable,
  options: FileOptions,
  workspace: Workspace,
): Promise<FileError | undefined> {
  const makeField = fieldMaker(columns, options);
  const fields = columns
    .map((column, index) => makeField(column, `c${index}`))
    .filter(({ reader }) => (format === "xlsx" ? reader.choice === DATE_ORDERS : reader.choice));
  const open =
    fields.length > 0 ? (await measure(fields, table, workspace)).marked.filter(({ isPlain }) => !isPlain) : [];
  return open.length > 0 ? findMisfit(await decideStyles(open, table, workspace), table, workspace) : undefined;
}
