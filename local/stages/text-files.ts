/** The records of CSV and JSON files, by Snowflake's rules. */
import { readFile } from "node:fs/promises";
import { gunzipSync } from "node:zlib";
import { CsvError, parse } from "csv-parse/sync";
import { SqlError } from "../../syntax/connection";
import { notSupported } from "../account/errors";
import { jsonDocuments } from "../values";
import type { Format } from "./file-format";
import type { StagedFile } from "./folders";

export interface Records {
  /** Of the fields, where the file has names for them. */
  readonly names?: readonly string[];
  readonly rows: readonly (readonly (string | null)[])[];
}

/** A fault of a file, which knows its line. */
export class RecordError extends SqlError {
  constructor(
    message: string,
    code: string,
    readonly line?: number,
  ) {
    super(message, code, "22000");
  }
}

const MOST_MEGABYTES = 256;
const MOST_BYTES = MOST_MEGABYTES * 1024 ** 2;
const tooLarge = (): SqlError => notSupported(`a staged CSV or JSON file of more than ${MOST_MEGABYTES} MB`);

async function readText({ name, path, size }: StagedFile, compression: string): Promise<string> {
  if (size > MOST_BYTES) throw tooLarge();
  const bytes = await readFile(path);
  const isPacked = compression === "GZIP" || (compression === "AUTO" && name.endsWith(".gz"));
  try {
    const plain = isPacked ? gunzipSync(bytes, { maxOutputLength: MOST_BYTES }) : bytes;
    return new TextDecoder("utf-8", { fatal: true }).decode(plain);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ERR_BUFFER_TOO_LARGE") throw tooLarge();
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") throw new RecordError("Invalid UTF8 detected", "100144");
    throw new RecordError("Invalid data encountered during decompression", "100076");
  }
}

/** With `byName` each of an object's keys is a field, and otherwise the whole document is the only one. */
export async function jsonRecords(file: StagedFile, format: Format<"JSON">, byName: boolean): Promise<Records> {
  const documents = jsonDocuments(await readText(file, format.COMPRESSION), format.STRIP_OUTER_ARRAY === "true");
  if (!byName) return { rows: documents.map(({ whole }) => [whole()]) };
  const objects = documents.map(({ members }) => {
    const found = members();
    if (!found) throw new RecordError("MATCH_BY_COLUMN_NAME needs each document to be an object", "100069");
    return found;
  });
  const names = [...new Set(objects.flatMap((object) => [...object.keys()]))];
  return { names, rows: objects.map((object) => names.map((name) => object.get(name) ?? null)) };
}

/** `width` is the number of fields that a row must have, where that is checked. */
export async function csvRecords(file: StagedFile, format: Format<"CSV">, width: number | undefined): Promise<Records> {
  const text = await readText(file, format.COMPRESSION);
  const unlessNone = (value: string): string | undefined => (value.toUpperCase() === "NONE" ? undefined : value);
  const [quote, escape] = [format.FIELD_OPTIONALLY_ENCLOSED_BY, format.ESCAPE_UNENCLOSED_FIELD].map(unlessNone);
  const nulls = new Set(JSON.parse(format.NULL_IF) as string[]);
  const expected = format.ERROR_ON_COLUMN_COUNT_MISMATCH === "true" ? width : undefined;
  const rows: (string | null)[][] = [];
  let names: string[] | undefined;

  const field = (value: string, isEnclosed: boolean): string | null => {
    if (nulls.has(value) || (value === "" && !isEnclosed && format.EMPTY_FIELD_AS_NULL === "true")) return null;
    if (isEnclosed || escape === undefined || !value.includes(escape)) return value;
    throw notSupported("an escape in a field without quotes. If it is plain text, set ESCAPE_UNENCLOSED_FIELD = NONE");
  };
  const take = (row: (string | null)[], line: number): void => {
    if (format.PARSE_HEADER === "true" && !names) return void (names = row.map((name) => name ?? ""));
    if (row.length === 1 && row[0] === null && (names?.length ?? width ?? 2) > 1) {
      throw new RecordError("End of record reached while expected to parse column", "100068", line);
    }
    if (names && row.length !== names.length) {
      const problem = `header defined ${names.length} columns while data contains ${row.length} columns`;
      throw new RecordError(`Error with CSV header: ${problem}`, "100333", line);
    }
    if (expected !== undefined && row.length !== expected) {
      const problem = `Number of columns in file (${row.length}) does not match that of the corresponding table (${expected})`;
      throw new RecordError(problem, "100080", line);
    }
    rows.push(row);
  };

  try {
    parse(withoutLines(text, Number(format.SKIP_HEADER)), {
      delimiter: format.FIELD_DELIMITER,
      record_delimiter: ["\r\n", "\n"],
      quote: quote ?? false,
      escape: quote,
      relax_column_count: true,
      skip_empty_lines: format.SKIP_BLANK_LINES === "true",
      trim: format.TRIM_SPACE === "true",
      cast: (value, { quoting }) => field(value, quoting),
      on_record: (row, { lines }) => void take(row, lines + Number(format.SKIP_HEADER)),
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const line = Number(error.lines) + Number(format.SKIP_HEADER);
    throw new RecordError("A field's quotes are misplaced, or not closed", "100065", line);
  }
  return { names: names ?? (format.PARSE_HEADER === "true" ? [] : undefined), rows };
}

/** SKIP_HEADER counts lines, whatever they hold. */
function withoutLines(text: string, count: number): string {
  let start = 0;
  for (let line = 0; line < count && start < text.length; line++) start = text.indexOf("\n", start) + 1 || text.length;
  return text.slice(start);
}
