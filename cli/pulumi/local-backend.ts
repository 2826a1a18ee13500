// The state and the locks of local stacks, in the folders of Pulumi's file backend. Only Pulumi writes them.
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { OperationError } from "../../operations/errors";
import type { Stack } from "../../operations/stack";
import { stateDirectory } from "../../operations/stack/home";
import { projectName } from "./workspace";

const POLL_MS = 200;
/** A state without resources is smaller than this, and one with the smallest vault is far larger. */
const EMPTY_BYTES = 4096;
const LARGE_BYTES = 4 * 1024 * 1024;

const backendPath = (stack: Stack, ...parts: string[]): string => join(stateDirectory(stack.home), ".pulumi", ...parts);
const stateFile = (stack: Stack): string => backendPath(stack, "stacks", projectName(stack), `${stack.name}.json`);

export const hasState = (stack: Stack): boolean => existsSync(stateFile(stack));

/** `pulumi stack rm` would need the stale lock gone first, which is the only sign that the state is out of date. */
export const forgetState = (stack: Stack): void => rmSync(stateFile(stack), { force: true });

/**
 * Pulumi writes a local state whole, before and after every change, so its time grows with the square of the vault.
 * Where there is no state to lose, or too much of it to write so often, it is saved once.
 */
export function savesOnlyAtEnd(stack: Stack): boolean {
  const size = statSync(stateFile(stack), { throwIfNoEntry: false })?.size ?? 0;
  return size < EMPTY_BYTES || size > LARGE_BYTES;
}

interface Lock {
  readonly file: string;
  readonly pid?: number;
  readonly hostname?: string;
}

/** Waits until no Pulumi process holds the lock of a local stack. Gives the locks that killed ones left behind. */
export async function awaitLock(stack: Stack, tell: (message: string) => void): Promise<string[]> {
  const directory = backendPath(stack, "locks", "organization", projectName(stack), stack.name);
  const seconds = Number(process.env.DV_LOCK_TIMEOUT) || 120;
  for (let waited = 0; ; waited += POLL_MS) {
    const locks = readLocks(directory);
    const held = locks.find(isHeld);
    if (!held) return locks.map(({ file }) => file);
    if (waited === 0) tell(`Waiting for process ${held.pid}, which is deploying the stack ${stack.name}.`);
    if (waited > seconds * 1000) {
      throw new OperationError(
        `The stack ${stack.name} is still being deployed by process ${held.pid} after ${seconds} s. ` +
          `Let it finish, then try again. If there is no such deployment, delete ${held.file}.`,
      );
    }
    await sleep(POLL_MS);
  }
}

export function removeLocks(files: readonly string[]): void {
  for (const file of files) for (const path of [file, `${file}.attrs`]) rmSync(path, { force: true });
}

function readLocks(directory: string): Lock[] {
  const names = existsSync(directory) ? readdirSync(directory).filter((name) => name.endsWith(".json")) : [];
  return names.flatMap((name) => {
    const file = join(directory, name);
    try {
      return [{ ...(JSON.parse(readFileSync(file, "utf8")) as object), file }];
    } catch (error) {
      return (error as NodeJS.ErrnoException).code === "ENOENT" ? [] : [{ file }];
    }
  });
}

/** A local account is one file on one machine, so a lock from another host came along with a copied folder. */
function isHeld(lock: Lock): boolean {
  if (lock.pid === undefined || lock.hostname !== hostname()) return false;
  try {
    // Linux can tell a Pulumi process from one that has ended but is not reaped, or that has inherited its number.
    if (process.platform === "linux") return /\(pulumi\) [^Z]/.test(readFileSync(`/proc/${lock.pid}/stat`, "utf8"));
    return process.kill(lock.pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
