import { open, stat } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { decode } from "iconv-lite";
import { messageOf, UsageError } from "../errors";
import { CsvFile } from "./csv";
import { checkEncoding, markedEncoding } from "./encoding";
import { readJsonLines } from "./json-lines";
import { readParquet } from "./parquet";
import { type FileColumn, FileError, type FileOptions, type FileTable } from "./table";
import type { Workspace } from "./workspace";

const HEAD_BYTES = 256 * 1024;

const OTHER_FORMATS: readonly (readonly [signature: string, refusal: string])[] = [
  ["504b0304", "it is a workbook or a zip archive. Save the sheet as CSV, or unpack the archive."],
  ["d0cf11e0", "it is a workbook. Save the sheet as CSV."],
  ["1f8b", "it is compressed. Unpack it with gunzip first."],
];

/** The start of a file, which is enough to tell its format and to find its header. */
export async function readHead(path: string): Promise<Buffer> {
  const head = await readStart(path).catch((error: NodeJS.ErrnoException) => {
    if (error instanceof FileError) throw error;
    throw new FileError(
      error.code === "ENOENT" ? "there is no such file." : `it cannot be read (${messageOf(error)}).`,
    );
  });
  if (head.length === 0) throw new FileError("it is empty. A file without rows still needs its header.");
  const other = OTHER_FORMATS.find(([signature]) => head.toString("hex", 0, 4).startsWith(signature));
  if (other) throw new FileError(other[1]);
  return head;
}

async function readStart(path: string): Promise<Buffer> {
  if (!(await stat(path)).isFile()) throw new FileError("it is a folder or a pipe. Name one file.");
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

function formatOf(path: string, head: Buffer): FileOptions["format"] {
  const extension = extname(path).toLowerCase();
  if (extension === ".parquet" || head.toString("latin1", 0, 5) === "PAR1\x15") return "parquet";
  const start = decode(head.subarray(0, 1024), markedEncoding(head) ?? "utf-8");
  return [".jsonl", ".ndjson", ".json"].includes(extension) || /^\s*\{\s*"/.test(start) ? "jsonl" : "csv";
}

export async function openFile(
  given: string,
  columns: readonly FileColumn[],
  options: FileOptions,
  workspace: Workspace,
): Promise<FileTable> {
  if (options.encoding !== undefined) checkEncoding(options.encoding);
  if (options.delimiter !== undefined && !/^([^"\r\n]|\\t|tab)$/.test(options.delimiter)) {
    throw new UsageError("--delimiter takes one character, or tab.");
  }
  const path = resolve(given);
  const head = await readHead(path);
  switch (options.format ?? formatOf(path, head)) {
    case "parquet":
      return readParquet(path, columns, workspace);
    case "jsonl":
      return readJsonLines(path, options.encoding ?? markedEncoding(head), columns, workspace);
    default:
      return (await CsvFile.open(path, head, options, columns)).read(columns, workspace);
  }
}
