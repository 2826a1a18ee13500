import { closeSync, openSync, readSync } from "node:fs";
import { StringDecoder } from "node:string_decoder";
import type { EngineEvent, Stack as PulumiStack } from "@pulumi/pulumi/automation";

const POLL_MS = 100;
const CHUNK_BYTES = 1 << 20;

/** Reads the events that are appended to a file, until the function that it returns has read the last. */
function followEvents(path: string, onEvent: (event: EngineEvent) => void): () => void {
  const file = openSync(path, "r");
  const chunk = Buffer.alloc(CHUNK_BYTES);
  const decoder = new StringDecoder();
  let unfinished = "";
  const catchUp = (): void => {
    for (let size = readSync(file, chunk); size > 0; size = readSync(file, chunk)) {
      const lines = (unfinished + decoder.write(chunk.subarray(0, size))).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) onEvent(JSON.parse(line) as EngineEvent);
    }
  };
  const polling = setInterval(catchUp, POLL_MS);
  return () => {
    clearInterval(polling);
    catchUp();
    closeSync(file);
  };
}

/**
 * Up to 3.205 the CLI reports events through a file. The Automation API's reader of it can garble the last ones when
 * they are as long as a loader's SQL, and a lost event is a change that a preview does not show. No option names another
 * file or reader, so this replaces a private method. Should a later SDK rename it, its own reader is used again.
 */
export function readEventsWhole(stack: PulumiStack): void {
  Object.assign(stack, {
    readLines: async (path: string, onEvent: (event: EngineEvent) => void) => ({
      tail: { quit: followEvents(path, onEvent) },
      rl: { close: () => undefined },
    }),
  });
}
