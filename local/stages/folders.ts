/** Every stage is a folder. Those of an account on disk are beside its file, and the user stage is never kept. */
import { constants, copyFile, mkdir, readdir, rm, stat } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { makeScratch, type Scratch } from "../../common/scratch-folder";
import { SqlError } from "../../syntax/connection";
import type { Path } from "../account/catalog";
import { compilationError } from "../account/errors";
import type { Account } from "../account/extension";
import type { OpenAccount } from "../account/open-account";

export interface StagedFile {
  /** Its path within the stage. */
  readonly name: string;
  /** Where its bytes are. */
  readonly path: string;
  readonly size: number;
  /** When it came, or last changed. */
  readonly changedOn: number;
}

const scratches = new WeakMap<Account, Scratch>();

/** `stage` is a named stage's full name. Without it, this is the user stage. */
export function folderOf(account: OpenAccount, stage?: Path): string {
  const name = stage?.map(encodeURIComponent).join(".") ?? "~";
  if (stage && account.directory !== undefined) return join(account.directory, "stages", name);
  const scratch = scratches.get(account) ?? makeScratch("dv-stage-");
  scratches.set(account, scratch);
  return join(scratch.folder, name);
}

export function closeFolders(account: Account): void {
  scratches.get(account)?.remove();
  scratches.delete(account);
}

const unlessMissing = (error: NodeJS.ErrnoException): undefined => {
  if (error.code !== "ENOENT") throw error;
};

/** Those whose names start so, in the order of their names. */
export async function listFiles(folder: string, prefix: string): Promise<StagedFile[]> {
  const entries = (await readdir(folder, { recursive: true }).catch(unlessMissing)) ?? [];
  const files: StagedFile[] = [];
  for (const name of entries.map((entry) => entry.replaceAll(sep, "/")).sort()) {
    const path = join(folder, name);
    const found = name.startsWith(prefix) ? await stat(path).catch(unlessMissing) : undefined;
    if (found?.isFile()) files.push({ name, path, size: found.size, changedOn: found.ctimeMs });
  }
  return files;
}

export async function putFile(source: string, folder: string, name: string): Promise<void> {
  if (name.split(/[\\/]/).includes("..")) throw compilationError(`The path ${name} leaves its stage.`);
  const found = await stat(source).catch(() => undefined);
  if (!found?.isFile()) throw new SqlError(`File doesn't exist: ${source}`, "253006", "22000");
  const path = join(folder, name);
  await mkdir(dirname(path), { recursive: true });
  await copyFile(source, path, constants.COPYFILE_FICLONE);
}

export async function removeFiles(files: readonly StagedFile[]): Promise<void> {
  for (const { path } of files) await rm(path, { force: true });
}
