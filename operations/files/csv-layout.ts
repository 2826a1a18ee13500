// Finds a CSV file's separator and header in its first lines.
import type { Options } from "csv-parse";
import { parse } from "csv-parse/sync";
import { LINE_BREAK } from "./encoding";
import { findHeaderRow, HEAD_ROWS, type HeaderRow, usualLength } from "./header-row";
import { nameCounter } from "./headers";
import { type FileColumn, type FileOptions, LONGEST_ROW } from "./table";

const DELIMITERS = [",", ";", "\t", "|"];

export const DIALECT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  max_record_size: LONGEST_ROW,
};

export interface Layout extends HeaderRow {
  readonly delimiter: string;
  /** Spaces follow separators, in the header too, but too irregularly to be sure that they are no part of the values. */
  readonly keepsDoubtfulSpaces?: boolean;
}

/** `wanted` are the columns to look for, where they are known. */
export function findLayout(head: string, options: FileOptions, wanted?: readonly FileColumn[]): Layout {
  // Excel names the separator in a first line of its own.
  const named = /^"?sep=(.)/i.exec(head)?.[1];
  const settings = named && options.header === false ? { skip: 1, ...options } : options;
  const to = HEAD_ROWS + (settings.skip ?? 0);
  const split = (delimiter: string): string[][] =>
    parse(head, { ...DIALECT, delimiter, to, skip_records_with_error: true });
  const layoutFor = (delimiter: string): Layout => {
    const rows = split(delimiter).map((row, index) => (named && index === 0 ? [] : row));
    return { delimiter, ...findHeaderRow({ rows, unit: "line" }, settings, wanted) };
  };
  const given = options.delimiter?.replace(/^(\\t|tab)$/, "\t") ?? named;
  if (given) return layoutFor(given);

  const layout = layoutFor(likeliestDelimiter(split, options.header === false ? [] : (wanted ?? [])));
  const spacing = spacingOf(head, layout, split(layout.delimiter)[layout.above] ?? []);
  if (spacing === "regular") return layoutFor(`${layout.delimiter} `);
  return { ...layout, keepsDoubtfulSpaces: spacing === "doubtful" };
}

/** The one under which a row names the most columns, or else the most rows split alike. */
function likeliestDelimiter(split: (delimiter: string) => string[][], wanted: readonly FileColumn[]): string {
  const candidates = DELIMITERS.map((delimiter) => {
    const rows = split(delimiter);
    const usual = usualLength(rows);
    const names = Math.max(0, ...rows.map(nameCounter(wanted)));
    // A comma may be a decimal mark or part of a sentence, so it loses a tie.
    const alike = usual.length > 1 ? usual.rows - (delimiter === "," ? 0.5 : 0) : 0;
    return { delimiter, names, alike, length: usual.length };
  });
  return candidates.sort((a, b) => b.names - a.names || b.alike - a.alike || b.length - a.length)[0]?.delimiter ?? ",";
}

/** In a file typed as `a, b, c` throughout, the space is part of the separator and of no value. */
function spacingOf(
  head: string,
  { delimiter, above }: Layout,
  top: readonly string[],
): "none" | "regular" | "doubtful" {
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
  if (!isSpaced(header) || top.some((name) => name.endsWith(" "))) return "none";
  if (top.length > 2 && rows.length > 0 && rows.every(isSpaced)) return "regular";
  return rows.some((row) => row.includes(`${delimiter} `)) ? "doubtful" : "none";
}
