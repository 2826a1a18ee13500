import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { messageOf, OperationError } from "../operations/errors";

/** One key to a line, with commas between its parts. */
export function readKeys(file: string): string[][] {
  let content: string;
  try {
    content = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new OperationError(`${file} cannot be read as UTF-8 text: ${messageOf(error)}`);
  }
  try {
    return parse(content, { skip_empty_lines: true, relax_column_count: true, record_delimiter: ["\r\n", "\n", "\r"] });
  } catch (error) {
    // The parser's own message would quote the key.
    throw new OperationError(`${file} is not CSV: see the quotes in line ${(error as { lines?: number }).lines}.`);
  }
}
