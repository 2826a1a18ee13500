// What lands, but perhaps not as the user means it.
import { isTimestamp } from "../../syntax/data-types";
import { text } from "../../common/duckdb-sql";
import { count } from "../format";
import type { Field } from "./fields";
import { DATE_ORDERS, SHORT_YEAR } from "./readers/times";
import { type FileColumn, type FileFormat, type FileOptions, type FileTable, NULL_TEXTS, shown } from "./table";
import { pathLiteral, type Workspace } from "./workspace";

export function spareColumnWarnings(headers: readonly string[]): string[] {
  if (headers.length === 0) return [];
  return [`Not landed, since the table has no such column: ${headers.map(shown).join(", ")}.`];
}

/** The formats that each setting means something for. */
const FORMATS_OF = {
  delimiter: ["csv"],
  encoding: ["csv", "json"],
  header: ["csv", "xlsx"],
  skip: ["csv", "xlsx"],
  sheet: ["xlsx"],
} satisfies Partial<Record<keyof FileOptions, FileFormat[]>>;

const FORMAT_NAMES = { csv: "CSV", json: "JSON", parquet: "Parquet", xlsx: "a workbook" };

/** The settings that are given, but mean nothing for this format. */
export function idleSettings(format: FileFormat, options: FileOptions): string[] {
  return Object.entries<FileFormat[]>(FORMATS_OF)
    .filter(([setting, formats]) => options[setting as keyof FileOptions] !== undefined && !formats.includes(format))
    .map(([setting]) => setting);
}

export function idleSettingWarnings(format: FileFormat, options: FileOptions): string[] {
  return idleSettings(format, options).map((setting) => {
    const flag = setting === "header" && !options.header ? "no-header" : setting;
    return `--${flag} does nothing for ${FORMAT_NAMES[format]}.`;
  });
}

/** In a column of any other type, such a text does not fit. */
export async function nullTextWarnings(
  path: string,
  columns: readonly FileColumn[],
  options: FileOptions,
  workspace: Workspace,
): Promise<string[]> {
  const texts = columns.filter(({ type }) => type.kind === "VARCHAR");
  const isAllText = options.null?.every((word) => word === "");
  if (texts.length === 0 || isAllText) return [];
  const tallies = texts.map((column) => {
    const name = `"C${columns.indexOf(column)}"`;
    return `[${NULL_TEXTS.map((word) => `count_if(${name} = ${text(word)})`).join(", ")}]`;
  });
  const [found = []] = await workspace.query(`SELECT ${tallies.join(", ")} FROM read_parquet(${pathLiteral(path)})`);
  return NULL_TEXTS.flatMap((word, place) => {
    const places = texts.flatMap(({ name }, index) => {
      const rows = Number((found[index] as unknown[])[place]);
      return rows > 0 ? `${name} (${count(rows, "row")})` : [];
    });
    if (places.length === 0) return [];
    return (
      `The text ${word} lands as data in ${places.join(", ")}. If it stands for no value, pass --null '${word}' or ` +
      "list it in the source's file.nulls. If it is data, set file.nulls to []."
    );
  });
}

export async function shortYearWarnings(
  fields: readonly Field[],
  sample: FileTable,
  workspace: Workspace,
): Promise<string[]> {
  const dates = fields.filter(({ reader }) => reader.choice === DATE_ORDERS);
  if (dates.length === 0) return [];
  const tests = dates.map(({ sql }) => `bool_or(regexp_matches(${sql}, '${SHORT_YEAR}'))`);
  const [found = []] = await workspace.query(`SELECT ${tests.join(", ")} FROM (${sample.query})`);
  return dates
    .filter((_, index) => found[index])
    .map(({ column }) => `${column.name} has two-digit years, read as 1970 to 2069.`);
}

/** A spreadsheet's last row of sums may fit every column, and only the user knows that it is no record. */
export async function totalWarnings(path: string, rows: number, workspace: Workspace): Promise<string[]> {
  const [last = []] = await workspace.query(`SELECT * EXCLUDE (file_row_number)
    FROM read_parquet(${pathLiteral(path)}, file_row_number = true) WHERE file_row_number = ${rows - 1}`);
  const label = last.find((value) => /^\s*((grand )?totals?|sum|summe|gesamt(summe)?):?\s*$/i.test(String(value)));
  return label && last.includes(null)
    ? [`The last row says ${shown(String(label))}. If it is a row of sums, it does not belong in the file.`]
    : [];
}

export async function nanosecondWarnings(
  path: string,
  columns: readonly FileColumn[],
  workspace: Workspace,
): Promise<string[]> {
  const times = columns.filter(({ type }) => isTimestamp(type) || type.kind === "TIME");
  if (times.length === 0) return [];
  const tests = times.map((column) => {
    const name = `"C${columns.indexOf(column)}"`;
    return `bool_or(CASE WHEN contains(${name}, '.') THEN regexp_matches(${name}, '\\.\\d{6}0*[1-9]') END)`;
  });
  const [found = []] = await workspace.query(`SELECT ${tests.join(", ")} FROM read_parquet(${pathLiteral(path)})`);
  return times
    .filter((_, index) => found[index])
    .map(({ name }) => `${name} has nanoseconds, which lose their last digits: the local target stores microseconds.`);
}
