import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { pipeline } from "node:stream";
import { CsvError, type Options, parse } from "csv-parse";
import { decode } from "iconv-lite";
import { text } from "../../common/duckdb-sql";
import { DIALECT, findLayout, type Layout } from "./csv-layout";
import { assumedEncodingWarnings, LINE_BREAK, markedEncoding, readText, unmarkedEncoding } from "./encoding";
import { isBlank, widthOf } from "./header-row";
import { placeColumns } from "./headers";
import {
  type FileColumn,
  FileError,
  type FileOptions,
  type FileTable,
  type OpenFile,
  rowTooLong,
  shown,
} from "./table";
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

/** What is known of a file's encoding before all of it is read. */
interface Encoding {
  /** By the user's word, or by its first bytes. */
  readonly known: string | undefined;
  readonly ofHead: string;
  readonly warningsFor: (encoding: string) => string[];
}

export class CsvFile implements OpenFile {
  private constructor(
    private readonly path: string,
    private readonly layout: Layout,
    private readonly encoding: Encoding,
  ) {}

  static async open(
    path: string,
    head: Buffer,
    options: FileOptions,
    wanted?: readonly FileColumn[],
  ): Promise<CsvFile> {
    const known = options.encoding ?? markedEncoding(head);
    // The head may end in the middle of a character.
    const whole = head.subarray(0, head.lastIndexOf("\n") + 1 || head.length);
    const ofHead = known ?? (await unmarkedEncoding([whole]));
    const start = decode(head, ofHead);
    if (/^[^\r\n]*\0/.test(start)) throw new FileError("it is not text, Parquet or a workbook. Save it as CSV.");
    const warningsFor = (encoding: string): string[] => assumedEncodingWarnings(encoding, head, options.encoding);
    return new CsvFile(path, findLayout(start, options, wanted), { known, ofHead, warningsFor });
  }

  describe(): Promise<{ name: string }[]> {
    return Promise.resolve(this.layout.headers.map((name) => ({ name })));
  }

  async read(columns: readonly FileColumn[], workspace: Workspace): Promise<FileTable> {
    const { delimiter, above, beforeData, headers, keepsDoubtfulSpaces } = this.layout;
    const places = placeColumns(headers, columns, `the header on line ${above + 1}`);
    const warnings = [...this.layout.warnings, ...(keepsDoubtfulSpaces ? [KEPT_SPACES] : [])];
    const common = { headers, warnings, impliesPoint: delimiter.startsWith(",") };
    const tidied = async (): Promise<FileTable> => {
      const encoding = this.encoding.known ?? (await unmarkedEncoding(createReadStream(this.path)));
      const stored = await workspace.store(this.rows(places, encoding), places.length);
      return { ...common, ...stored, warnings: [...warnings, ...this.encoding.warningsFor(encoding)] };
    };
    const isPlain =
      above === 0 && delimiter.length === 1 && this.encoding.ofHead === "utf-8" && !/[\r\n]/.test(headers.join());
    if (!isPlain || (await mayHaveLongLine(this.path))) return tidied();
    const fields = columnNames(headers.length).map((name) => `file_${name}`);
    const selected = places.map((place, index) => `${fields[place]} AS c${index}`);
    // The comparison settles nearly every row, and spares it the regular expression.
    const isFilled = fields.map((field) => `${field} > '!' OR regexp_matches(${field}, '[^ \\t]')`);
    // The tidied form names the line of such a row.
    const isHeader = this.namesToSpot.map(({ name, place }) => `${fields[place]} = ${text(name)}`).join(" AND ");
    const isFaulty = [...isFilled.slice(widthOf(headers)), isHeader || "FALSE"];
    const query = `SELECT ${selected.join(", ") || 1} FROM ${readCsv(this.path, fields, delimiter, `header = ${beforeData > 0}`)}
      WHERE CASE WHEN ${isFaulty.join(" OR ")} THEN error('a faulty row')
        ${isFilled.map((test) => `WHEN ${test} THEN TRUE`).join(" ")} END`;
    return { ...common, query, tidied, locate: (row) => this.locate(row) };
  }

  /** Files that were joined repeat their header. Its first name may then have a byte order mark, so the others tell. */
  private get namesToSpot(): { name: string; place: number }[] {
    const { above, beforeData, headers } = this.layout;
    const names = headers.map((name, place) => ({ name, place })).filter(({ name }) => !isBlank(name));
    if (beforeData === above || names.length < 2) return [];
    return names.length > 2 ? names.slice(1) : names;
  }

  private async locate(wanted: number): Promise<string> {
    let row = 0;
    for await (const { line } of this.rows([], "utf-8")) if (++row === wanted) return `line ${line}`;
    return `row ${wanted}`;
  }

  /** The rows below the header, with the fields at these places. */
  private async *rows(places: readonly number[], encoding: string): AsyncGenerator<Row> {
    const { delimiter, above, beforeData, headers } = this.layout;
    const width = widthOf(headers);
    const expected = beforeData > above ? `the header has ${width}` : `there are ${width} columns`;
    const { namesToSpot } = this;
    let [nextLine, count] = [1, 0];
    const numbered = (fields: string[]): Row | null => {
      const line = nextLine;
      nextLine += fields.reduce((lines, field) => lines + (field.match(LINE_BREAK)?.length ?? 0), 1);
      if (count++ < beforeData || fields.every((field) => isBlank(field) || field === "\x1a")) return null;
      if (fields.length < width || !fields.slice(width).every(isBlank))
        throw misaligned(line, fields, width, delimiter, expected);
      if (namesToSpot.length > 0 && namesToSpot.every(({ name, place }) => fields[place] === name))
        throw new FileError(`line ${line} repeats the header. Remove that line, or land each file by itself.`);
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

function misaligned(
  line: number,
  fields: readonly string[],
  width: number,
  delimiter: string,
  expected: string,
): FileError {
  const fix =
    fields.length > width ? `Put a value that holds ${shown(delimiter)} in quotes.` : "Complete or remove the line.";
  return new FileError(
    `line ${line} has ${fields.length} field(s), but ${expected}: ${shown(fields.join(delimiter))}. ${fix}`,
  );
}
