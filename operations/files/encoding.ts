import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { decodeStream, encodingExists } from "iconv-lite";
import { UsageError } from "../errors";
import { FileError, LONGEST_ROW, rowTooLong } from "./table";

/** The encoding that the first bytes prove, if they prove one. */
export function markedEncoding(head: Buffer): string | undefined {
  const start = head.toString("hex", 0, 4);
  if (start === "fffe0000" || start === "0000feff") return "utf-32";
  if (start.startsWith("efbbbf")) return "utf-8";
  // Without a byte order mark, UTF-16 shows in the zero byte beside each ASCII character.
  if (/^fffe|^(?!00)..00(?!00)..00/.test(start)) return "utf-16le";
  return /^feff|^00(?!00)..00(?!00)../.test(start) ? "utf-16be" : undefined;
}

export function checkEncoding(name: string): void {
  if (!encodingExists(name))
    throw new UsageError(`--encoding ${name} is not known. Try utf-8, utf-16 or windows-1252.`);
}

/** UTF-8 if the bytes are valid as that, and Windows-1252 otherwise. */
export async function unmarkedEncoding(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<string> {
  let [isValid, hasUtf8Letter] = [true, false];
  let unfinished: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    const bytes = Buffer.concat([unfinished, chunk]);
    const tail = /[\xC2-\xF4][\x80-\xBF]{0,2}$/.exec(bytes.toString("latin1", Math.max(0, bytes.length - 3)));
    const end = bytes.length - (tail?.[0].length ?? 0);
    unfinished = bytes.subarray(end);
    isValid &&= isUtf8(bytes.subarray(0, end));
    hasUtf8Letter ||= /\xC3[\x80-\xBF]/.test(bytes.toString("latin1"));
  }
  if (isValid && isUtf8(unfinished)) return "utf-8";
  if (!hasUtf8Letter) return "windows-1252";
  throw new FileError(
    "it mixes UTF-8 with another encoding. Save it again as UTF-8, or choose with --encoding windows-1252.",
  );
}

/** `head` is the file's start. A byte order mark is proof, and so is valid UTF-8. */
export function assumedEncodingWarnings(encoding: string, head: Buffer, given: string | undefined): string[] {
  if (given !== undefined || encoding === "utf-8" || /^(fffe|feff|0000feff)/.test(head.toString("hex", 0, 4)))
    return [];
  return [`The text is not UTF-8, so it was read as ${encoding}. If it is something else, name that with --encoding.`];
}

export const LINE_BREAK = /\r\n|\n|\r/g;

/** The file's text in pieces, without a byte order mark. */
export async function* readText(path: string, encoding: string, longestLine = LONGEST_ROW): AsyncGenerator<string> {
  const [bytes, text] = [createReadStream(path), decodeStream(encoding)];
  bytes.on("error", (error) => text.emit("error", error)).pipe(text);
  // The replacement character is a sign of damage, unless the file really spells it.
  let spellsReplacement = false;
  bytes.on(
    "data",
    (chunk) => (spellsReplacement ||= /^utf-?8$/i.test(encoding) ? chunk.includes("\uFFFD") : /^utf/i.test(encoding)),
  );
  let [line, lineLength] = [1, 0];
  try {
    for await (const chunk of text) {
      const piece = String(chunk);
      const damage = spellsReplacement ? -1 : piece.indexOf("\uFFFD");
      line += (damage < 0 ? piece : piece.slice(0, damage)).split("\n").length - 1;
      if (damage >= 0) throw new FileError(`line ${line} is not valid ${encoding}. Name the encoding with --encoding.`);
      lineLength = /[\r\n]/.test(piece) ? 0 : lineLength + piece.length;
      if (lineLength > longestLine) throw rowTooLong(line);
      yield piece;
    }
  } finally {
    bytes.destroy();
  }
}
