import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { parse as parseAll } from "csv-parse/sync";
import { decode } from "iconv-lite";
import { LINE_BREAK, markedEncoding, readText, unmarkedEncoding } from "./encoding";
import { nameCounter, placeColumns } from "./headers";
import { type FileColumn, FileError, type FileOptions, type FileTable, LONGEST_ROW, rowTooLong, shown } from "./table";
import { columnNames, LONGEST_PARALLEL_ROW, readCsv, type Row, type Workspace } from "./workspace";

const DELIMITERS = [",", ";", "\t", "|"];
const ROWS_ABOVE_HEADER = 100;

const DIALECT: Options = {
  record_delimiter: ["\r\n", "\n", "\r"],
  relax_column_count: true,
  relax_quotes: true,
  max_record_size: LONGEST_ROW,
};

interface Layout {
  readonly delimiter: string;
  /** How many rows come before the header. */
  readonly above: number;
  readonly headers: readonly string[];
}

/** How much a row looks like the header, given the rows after it. */
type Likeness = (fields: readonly string[], following: readonly string[][]) => number;

const isBlank = (field: string): boolean => !/[^ \t]/.test(field);

function findHeader(head: string, delimiters: readonly string[], likeness: Likeness): Layout {
  const layouts = delimiters.flatMap((delimiter) => {
    const rows = parseAll(head, { ...DIALECT, delimiter, to: ROWS_ABOVE_HEADER, skip_records_with_error: true });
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
  const isTyped =
    headers.length > 2 && lines.length > 1 && lines.every(isSpaced) && !headers.some((name) => name.endsWith(" "));
  return isTyped ? findHeader(head, [`${delimiter} `], (fields) => Number(fields.length === headers.length)) : layout;
}

/** Without names to look for, the header is the first of the fullest rows that are as wide as the next. */
const looksLikeHeader: Likeness = (fields, following) => {
  const next = following.find((row) => !row.every(isBlank));
  const isAligned = next ? next.length === fields.length : fields.every((field) => !/^[\d.,-]+$/.test(field));
  return isAligned ? fields.filter((field) => !isBlank(field)).length : 0;
};

/** Looks for a line break at regular steps, between which no line that is too long could hide. */
async function mayHaveLongLine(path: string): Promise<boolean> {
  const [file, probe] = [await open(path), Buffer.alloc(LONGEST_PARALLEL_ROW / 16)];
  try {
    for (let position = 0; ; position += LONGEST_PARALLEL_ROW / 2) {
      const { bytesRead } = await file.read(probe, 0, probe.length, position);
      if (bytesRead < probe.length) return false;
      if (!probe.includes("\n") && !probe.includes("\r")) return true;
    }
  } finally {
    await file.close();
  }
}

export class CsvFile {
  private constructor(
    private readonly path: string,
    private readonly layout: Layout,
    private readonly encoding: string | undefined,
  ) {}

  static async open(
    path: string,
    head: Buffer,
    options: FileOptions,
    wanted?: readonly FileColumn[],
  ): Promise<CsvFile> {
    const encoding = options.encoding ?? markedEncoding(head);
    // The head may end in the middle of a character.
    const whole = head.subarray(0, head.lastIndexOf("\n") + 1 || head.length);
    const start = decode(head, encoding ?? (await unmarkedEncoding([whole])));
    if (/^[^\r\n]*\0/.test(start)) throw new FileError("it is neither text nor Parquet. Save it as CSV.");
    const delimiter = options.delimiter?.replace(/^(\\t|tab)$/, "\t") ?? /^"?sep=(.)/i.exec(start)?.[1];
    const layout = findHeader(
      start,
      delimiter ? [delimiter] : DELIMITERS,
      wanted ? nameCounter(wanted) : looksLikeHeader,
    );
    return new CsvFile(path, delimiter ? layout : withTypedSpaces(layout, start), encoding);
  }

  get headers(): readonly string[] {
    return this.layout.headers;
  }

  async read(columns: readonly FileColumn[], workspace: Workspace): Promise<FileTable> {
    const { delimiter, above, headers } = this.layout;
    const places = placeColumns(headers, columns, `the header on line ${above + 1}`);
    const common = { headers, impliesPoint: delimiter.startsWith(",") };
    const tidied = async (): Promise<FileTable> => ({
      ...common,
      ...(await workspace.store(this.rows(places), places.length)),
    });
    const isPlain =
      above === 0 && delimiter.length === 1 && (this.encoding ?? "utf-8") === "utf-8" && !/[\r\n]/.test(headers.join());
    if (!isPlain || (await mayHaveLongLine(this.path))) return tidied();
    const fields = columnNames(headers.length).map((name) => `file_${name}`);
    const selected = places.map((place, index) => `${fields[place]} AS c${index}`);
    const isFilled = fields.map((field) => `${field} > '!' OR regexp_matches(${field}, '[^ \\t]')`);
    const query = `SELECT ${selected.join(", ") || 1} FROM ${readCsv(this.path, fields, delimiter, "header = true")}
      WHERE CASE ${isFilled.map((test) => `WHEN ${test} THEN TRUE`).join(" ")} END`;
    return { ...common, query, tidied, locate: (row) => this.locate(row) };
  }

  private async locate(wanted: number): Promise<string> {
    let row = 0;
    for await (const { line } of this.rows([])) if (++row === wanted) return `line ${line}`;
    return `row ${wanted}`;
  }

  /** The rows below the header, with the fields at these places. */
  private async *rows(places: readonly number[]): AsyncGenerator<Row> {
    const { delimiter, above, headers } = this.layout;
    const encoding = this.encoding ?? (await unmarkedEncoding(createReadStream(this.path)));
    const width = headers.findLastIndex((header) => !isBlank(header)) + 1;
    let [nextLine, count] = [1, 0];
    const numbered = (fields: string[]): Row | null => {
      const line = nextLine;
      nextLine += fields.reduce((lines, field) => lines + (field.match(LINE_BREAK)?.length ?? 0), 1);
      if (count++ <= above || fields.every((field) => isBlank(field) || field === "\x1a")) return null;
      if (fields.length < width || !fields.slice(width).every(isBlank))
        throw misaligned(line, fields, width, delimiter);
      return { line, fields: places.map((place) => fields[place] || null) };
    };
    const parser = parse({ ...DIALECT, delimiter, on_record: numbered as unknown as Options["on_record"] });
    try {
      // The parser reports the errors of both streams.
      yield* pipeline(readText(this.path, encoding), parser, () => undefined) as AsyncIterable<Row>;
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      if (error.code === "CSV_MAX_RECORD_SIZE") throw rowTooLong(nextLine);
      throw new FileError(
        `line ${nextLine} opens a quote that is never closed. Close it, and write "" for a quote in a value.`,
      );
    }
  }
}

function misaligned(line: number, fields: readonly string[], width: number, delimiter: string): FileError {
  const fix =
    fields.length > width ? `Put a value that holds ${shown(delimiter)} in quotes.` : "Complete or remove the line.";
  return new FileError(
    `line ${line} has ${fields.length} field(s), but the header has ${width}: ${shown(fields.join(delimiter))}. ${fix}`,
  );
}
