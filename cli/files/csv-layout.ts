// Finds a CSV file's separator and header in its first lines.
import type { Options } from "csv-parse";
import { parse } from "csv-parse/sync";
import { LINE_BREAK } from "./encoding";
import { nameCounter } from "./headers";
import { type FileColumn, FileError, LONGEST_ROW } from "./table";

const DELIMITERS = [",", ";", "\t", "|"];
const ROWS_ABOVE_HEADER = 100;

export const DIALECT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  max_record_size: LONGEST_ROW,
};

export interface Layout {
  readonly delimiter: string;
  /** How many rows come before the header. */
  readonly above: number;
  readonly headers: readonly string[];
  /** Spaces follow separators, in the header too, but too irregularly to be sure that they are no part of the values. */
  readonly keepsDoubtfulSpaces?: boolean;
}

/** How much a row looks like the header, given the rows after it. */
type Likeness = (fields: readonly string[], following: readonly string[][]) => number;

export const isBlank = (field: string): boolean => !/[^ \t]/.test(field);

/** `given` is the user's separator, and `wanted` the columns to look for, where they are known. */
export function findLayout(head: string, given?: string, wanted?: readonly FileColumn[]): Layout {
  const likeness = wanted ? nameCounter(wanted) : looksLikeHeader;
  // Excel names the separator in a first line of its own.
  const delimiter = given?.replace(/^(\\t|tab)$/, "\t") ?? /^"?sep=(.)/i.exec(head)?.[1];
  if (delimiter) return findHeader(head, [delimiter], likeness);
  return withTypedSpaces(findHeader(head, DELIMITERS, likeness), head);
}

function findHeader(head: string, delimiters: readonly string[], likeness: Likeness): Layout {
  const layouts = delimiters.flatMap((delimiter) => {
    const rows = parse(head, { ...DIALECT, delimiter, to: ROWS_ABOVE_HEADER, skip_records_with_error: true });
    return rows
      .map((headers, above) => ({ delimiter, above, headers, score: likeness(headers, rows.slice(above + 1)) }))
      .filter(({ headers }) => !headers.every(isBlank));
  });
  const [best] = layouts.sort((a, b) => b.score - a.score || a.above - b.above || b.headers.length - a.headers.length);
  if (!best) throw new FileError("it has no header. The first row must name the columns.");
  return best;
}

/** In a file typed as `a, b, c` throughout, the space is part of the separator and of no value. */
function withTypedSpaces(layout: Layout, head: string): Layout {
  const { delimiter, above, headers } = layout;
  const lines = head
    .replace(/"[^"]*"/g, "_")
    .split(LINE_BREAK)
    .slice(above, -1);
  const isSpaced = (line: string): boolean =>
    line
      .split(delimiter)
      .slice(1)
      .every((field) => field.startsWith(" "));
  const [header = "", ...rows] = lines;
  if (!isSpaced(header) || headers.some((name) => name.endsWith(" "))) return layout;
  if (headers.length > 2 && rows.length > 0 && rows.every(isSpaced))
    return findHeader(head, [`${delimiter} `], (fields) => Number(fields.length === headers.length));
  return { ...layout, keepsDoubtfulSpaces: rows.some((row) => row.includes(`${delimiter} `)) };
}

/** Without names to look for, the header is the first of the fullest rows that are as wide as the next. */
const looksLikeHeader: Likeness = (fields, following) => {
  const next = following.find((row) => !row.every(isBlank));
  const isAligned = next ? next.length === fields.length : fields.every((field) => !/^[\d.,-]+$/.test(field));
  return isAligned ? fields.filter((field) => !isBlank(field)).length : 0;
};
