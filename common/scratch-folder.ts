import { createHash } from "node:crypto";
import { lstatSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { join } from "node:path";

const ENDING_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Containers may share the temporary folder, and a process id means something on its own host only. */
const HOST = createHash("sha256").update(hostname()).digest("hex").slice(0, 8);
const OWNER = new RegExp(`^dv-[a-z]+-${HOST}-(\\d+)-\\w{6}$`);

export interface Scratch {
  readonly folder: string;
  remove(): void;
}

/**
 * A folder for users' data: only this user can read it, and it does not outlive the process, even after Ctrl-C. That of
 * a process which was killed outright goes when the next is made.
 */
export function makeScratch(prefix: `dv-${string}-`): Scratch {
  removeAbandoned();
  const folder = mkdtempSync(join(tmpdir(), `${prefix}${HOST}-${process.pid}-`));
  const interrupt = (signal: NodeJS.Signals): void => {
    remove();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  const remove = (): void => {
    process.off("exit", remove);
    for (const signal of ENDING_SIGNALS) process.off(signal, interrupt);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", remove);
  // First, since a listener for one signal only is gone once it has been called.
  for (const signal of ENDING_SIGNALS) process.prependListener(signal, interrupt);
  return { folder, remove };
}

function removeAbandoned(): void {
  for (const name of readdirSync(tmpdir())) {
    const owner = OWNER.exec(name)?.[1];
    if (owner === undefined || !hasEnded(Number(owner))) continue;
    const path = join(tmpdir(), name);
    const isOwn = lstatSync(path, { throwIfNoEntry: false })?.uid === (process.getuid?.() ?? 0);
    if (isOwn) rmSync(path, { recursive: true, force: true });
  }
}

function hasEnded(pid: number): boolean {
  try {
    // Signal 0 only asks whether the process is there.
    return !process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}
