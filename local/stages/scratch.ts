import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Scratch {
  readonly folder: string;
  remove(): void;
}

/** A folder for users' data: only this user can read it, and it does not outlive the process, even after Ctrl-C. */
export function makeScratch(prefix: string): Scratch {
  const folder = mkdtempSync(join(tmpdir(), prefix));
  const interrupt = (signal: NodeJS.Signals): void => {
    remove();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  const remove = (): void => {
    process.off("exit", remove).off("SIGINT", interrupt).off("SIGTERM", interrupt);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", remove).on("SIGINT", interrupt).on("SIGTERM", interrupt);
  return { folder, remove };
}
