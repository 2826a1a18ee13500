import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { decode } from "iconv-lite";
import { DIALECT, findLayout, isBlank, type Layout } from "./csv-layout";
import { LINE_BREAK, markedEncoding, readText, unmarkedEncoding } from "./encoding";
import { placeColumns } from "./headers";
import { type FileColumn, FileError, type FileOptions, type FileTable, rowTooLong, shown } from "./table";
import { columnNames, LONGEST_PARALLEL_ROW, readCsv, type Row, type Workspace } from "./workspace";

const KEPT_SPACES =
  "A space after a separator was kept as part of the text. If it is not meant to be, remove it from the file.";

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
    return new CsvFile(path, findLayout(start, options.delimiter, wanted), encoding);
  }

  get headers(): readonly string[] {
    return this.layout.headers;
  }

  async read(columns: readonly FileColumn[], workspace: Workspace): Promise<FileTable> {
    const { delimiter, above, headers, keepsDoubtfulSpaces } = this.layout;
    const places = placeColumns(headers, columns, `the header on line ${above + 1}`);
    const warnings = keepsDoubtfulSpaces ? [KEPT_SPACES] : [];
    const common = { headers, warnings, impliesPoint: delimiter.startsWith(",") };
    const tidied = async (): Promise<FileTable> => ({
      ...common,
      ...(await workspace.store(this.rows(places), places.length)),
    });
    const isPlain =
      above === 0 && delimiter.length === 1 && (this.encoding ?? "utf-8") === "utf-8" && !/[\r\n]/.test(headers.join());
    if (!isPlain || (await mayHaveLongLine(this.path))) return tidied();
    const fields = columnNames(headers.length).map((name) => `file_${name}`);
    const selected = places.map((place, index) => `${fields[place]} AS c${index}`);
    // The comparison settles nearly every row, and spares it the regular expression.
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
