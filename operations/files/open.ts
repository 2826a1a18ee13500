import { open, stat } from "node:fs/promises";
import { extname, join, resolve } from "node:path";
import { decode } from "iconv-lite";
import { ONE_DELIMITER } from "../../compiler/model/schema-file";
import { messageOf, UsageError } from "../errors";
import { CsvFile } from "./csv";
import { checkEncoding, markedEncoding } from "./encoding";
import { JsonFile } from "./json";
import { openParquet } from "./parquet";
import { type FileColumn, FileError, type FileFormat, type FileOptions, type OpenFile } from "./table";
import { gunzip } from "./unpacking";
import type { Workspace } from "./workspace";

const HEAD_BYTES = 256 * 1024;
const GZIP = "1f8b";
const ZIP = "504b0304";

const OTHER_FORMATS: readonly (readonly [signature: string, refusal: string])[] = [
  ["d0cf11e0", "it is an .xls workbook, or one with a password. Save it as .xlsx without one, or as CSV."],
  [GZIP, "it is compressed twice. Unpack it with gunzip first."],
];

/** The start of a file, which is enough to tell its format and to find its header. */
async function readHead(path: string): Promise<Buffer> {
  const head = await readStart(path).catch((error: NodeJS.ErrnoException) => {
    if (error instanceof FileError) throw error;
    throw new FileError(
      error.code === "ENOENT" ? "there is no such file." : `it cannot be read (${messageOf(error)}).`,
    );
  });
  if (head.length === 0) throw new FileError("it is empty. A file without rows still needs its header.");
  return head;
}

const startsWith = (head: Buffer, signature: string): boolean => head.toString("hex", 0, 4).startsWith(signature);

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

function formatOf(name: string, head: Buffer): FileFormat {
  const extension = extname(name.replace(/\.gz$/i, "")).toLowerCase();
  if (startsWith(head, ZIP)) return "xlsx";
  if (extension === ".parquet" || head.toString("latin1", 0, 5) === "PAR1\x15") return "parquet";
  const start = decode(head.subarray(0, 1024), markedEncoding(head) ?? "utf-8");
  const isJson = [".jsonl", ".ndjson", ".json"].includes(extension) || /^\s*(\[\s*)?\{\s*"|^\s*\[\s*\]\s*$/.test(start);
  return isJson ? "json" : "csv";
}

/** A file that is no longer compressed. */
export interface PlainFile {
  readonly path: string;
  readonly head: Buffer;
  readonly format: FileFormat;
}

export async function unpack(given: string, options: FileOptions, workspace: Workspace): Promise<PlainFile> {
  if (options.encoding !== undefined) checkEncoding(options.encoding);
  if (options.delimiter !== undefined && !ONE_DELIMITER.test(options.delimiter))
    throw new UsageError("--delimiter takes one character, or tab.");
  let path = resolve(given);
  if (startsWith(await readHead(path), GZIP)) {
    const packed = path;
    path = join(workspace.folder, workspace.newName("unpacked"));
    await gunzip(packed, path);
  }
  const head = await readHead(path);
  const other = OTHER_FORMATS.find(([signature]) => startsWith(head, signature));
  if (other) throw new FileError(other[1]);
  return { path, head, format: options.format === "jsonl" ? "json" : (options.format ?? formatOf(given, head)) };
}

/** `wanted` are the columns to look for, where they are known. */
export async function openFile(
  { path, head, format }: PlainFile,
  options: FileOptions,
  workspace: Workspace,
  wanted?: readonly FileColumn[],
): Promise<OpenFile> {
  switch (format) {
    case "parquet":
      return openParquet(path, workspace);
    case "json":
      return JsonFile.open(path, head, options);
    case "xlsx":
      return (await import("./workbook")).openSheet(path, options, wanted);
    case "csv":
      return CsvFile.open(path, head, options, wanted);
  }
}
