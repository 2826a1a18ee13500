import { createReadStream, createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { messageOf } from "../errors";
import { FileError } from "./table";

const ALWAYS_ALLOWED = 64 * 1024 ** 2;
const GREATEST_GROWTH = 200;

/** Real tables shrink to a twentieth at best. One that grows far more would only fill the disk. */
export function checkGrowth(packed: number, unpacked: number): void {
  if (unpacked <= Math.max(ALWAYS_ALLOWED, GREATEST_GROWTH * packed)) return;
  throw new FileError(
    `it unpacks to more than ${ALWAYS_ALLOWED / 1024 ** 2} MB and more than ${GREATEST_GROWTH} times its size, ` +
      "which is the limit. If you trust it, unpack it yourself, or save it as CSV.",
  );
}

export async function gunzip(path: string, target: string): Promise<void> {
  const unpacker = createGunzip({ chunkSize: 1024 ** 2 });
  async function* limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let unpacked = 0;
    for await (const chunk of chunks) {
      checkGrowth(unpacker.bytesWritten, (unpacked += chunk.length));
      yield chunk;
    }
  }
  try {
    await pipeline(createReadStream(path), unpacker, limited, createWriteStream(target));
  } catch (error) {
    if (!(error as NodeJS.ErrnoException).code?.startsWith("Z_")) throw error;
    throw new FileError(`it is not a whole gzip file (${messageOf(error)}). Fetch or pack it again.`);
  }
}
