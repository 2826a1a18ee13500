// The columns and types of a CSV file that no model describes yet.
import { resolve } from "node:path";
import { BOOLEAN, type DataType, DATE, INTEGER, TIMESTAMP_NTZ, VARCHAR } from "../../syntax/data-types";
import { CsvFile } from "./csv";
import { readHead } from "./open";
import { decimalsOf, numberReader } from "./readers/numbers";
import { type Style, trimmed } from "./readers/reader";
import { DATE_READER } from "./readers/times";
import { type FileColumn, naming, withRows } from "./table";
import { withScratch, Workspace } from "./workspace";

const SAMPLE_ROWS = 100_000;

export interface GuessedColumn extends FileColumn {
  /** Whether every row has a value, and no two have the same. */
  readonly isUnique: boolean;
  readonly hasNulls: boolean;
}

/** SQL that is true if all of a column's distinct values pass. */
const all = (test: string): string => `bool_and(coalesce(${test}, FALSE))`;

async function guessType(values: string, workspace: Workspace): Promise<DataType> {
  const styles: Style[] = [0, 1];
  const readings = styles.flatMap((style) => [
    `${numberReader(INTEGER).standardize("value", style)} AS number${style}`,
    `${DATE_READER.standardize("value", style)} AS date${style}`,
  ]);
  const scales = styles.map(
    (style) => `CASE WHEN ${all(`length(number${style}) < 30`)} THEN max(greatest(0, ${decimalsOf(`number${style}`)},
    length(split_part(number${style}, '.', 2)))) END`,
  );
  const [[isBoolean, isCode, scale, isDated, hasTime, hasOffset] = []] = await workspace.query(`
    SELECT ${all("lower(value) IN ('true', 'false')")}, bool_or(regexp_matches(value, '^(0\\d|\\+)|\\d \\d|\\d[eE]\\d')),
      coalesce(${scales.join(", ")}), ${styles.map((style) => all(`regexp_matches(date${style}, '\\|($|\\d\\d?:\\d\\d)')`)).join(" OR ")},
      bool_or(contains(value, ':')), bool_or(regexp_matches(value, ':.*(Z|[+-]\\d\\d:?\\d*)$'))
    FROM (SELECT value, ${readings.join(", ")} FROM (${values}))`);
  if (isBoolean) return BOOLEAN;
  // Leading zeros, a plus or a space mark a code or a phone number, which must stay text.
  if (scale !== null && !isCode && Number(scale) <= 9) return { ...INTEGER, scale: Number(scale) };
  if (!isDated) return VARCHAR;
  if (hasOffset) return { kind: "TIMESTAMP_TZ", precision: 9 };
  return hasTime ? TIMESTAMP_NTZ : DATE;
}

async function guess(path: string, workspace: Workspace): Promise<GuessedColumn[]> {
  const file = await CsvFile.open(path, await readHead(path), {});
  const columns = file.headers
    .filter((header) => header.trim() !== "")
    .map((header) => ({ name: header.trim(), type: VARCHAR }));
  await withRows(await file.read(columns, workspace), ({ query }) =>
    workspace.query(`CREATE TABLE head AS FROM (${query}) LIMIT ${SAMPLE_ROWS}`),
  );
  const guessed: GuessedColumn[] = [];
  for (const [index, { name }] of columns.entries()) {
    const value = `nullif(${trimmed(`c${index}`)}, '')`;
    const [[isUnique, hasNulls] = []] = await workspace.query(
      `SELECT count(DISTINCT ${value}) = count(*), count(${value}) < count(*) FROM head`,
    );
    const type = await guessType(`SELECT DISTINCT ${value} AS value FROM head WHERE ${value} IS NOT NULL`, workspace);
    guessed.push({ name, type, isUnique: isUnique === true, hasNulls: hasNulls === true });
  }
  return guessed;
}

/** A CSV file's columns, named as in its header, with the types that its first rows suggest. */
export function guessColumns(file: string): Promise<GuessedColumn[]> {
  return naming(
    file,
    withScratch((folder) => Workspace.use(folder, (workspace) => guess(resolve(file), workspace))),
  );
}
