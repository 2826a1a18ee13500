import { randomUUID } from "node:crypto";
import { constants, copyFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { SqlError } from "../../syntax/connection";
import type { Cursor } from "../../syntax/cursor";
import { notSupported } from "../account/errors";
import type { Account } from "../account/extension";
import { makeScratch, type Scratch } from "../../common/scratch-folder";

export interface StagedFile {
  /** Its path within the stage. */
  readonly name: string;
  /** Where its bytes are. */
  readonly path: string;
  readonly size: number;
}

/** The stage `@~`. It keeps its files for as long as the account is open. */
class UserStage {
  private readonly files = new Map<string, StagedFile>();
  private scratch: Scratch | undefined;

  list(prefix: string): StagedFile[] {
    return [...this.files.values()].filter(({ name }) => name.startsWith(prefix));
  }

  has(name: string): boolean {
    return this.files.has(name);
  }

  async put(source: string, name: string): Promise<void> {
    const found = await stat(source).catch(() => undefined);
    if (!found?.isFile()) throw new SqlError(`File doesn't exist: ${source}`, "253006", "22000");
    const path = join((this.scratch ??= makeScratch("dv-stage-")).folder, randomUUID());
    await copyFile(source, path, constants.COPYFILE_FICLONE);
    const replaced = this.files.get(name);
    this.files.set(name, { name, path, size: found.size });
    if (replaced) await rm(replaced.path, { force: true });
  }

  async remove(files: readonly StagedFile[]): Promise<void> {
    for (const { name, path } of files) {
      this.files.delete(name);
      await rm(path, { force: true });
    }
    if (this.files.size === 0) this.close();
  }

  close(): void {
    this.scratch?.remove();
    this.scratch = undefined;
  }
}

const stages = new WeakMap<Account, UserStage>();

export function stageOf(account: Account): UserStage {
  const stage = stages.get(account) ?? new UserStage();
  stages.set(account, stage);
  return stage;
}

/** The address of a file or of a place in a stage, with or without quotes. */
export function readAddress(cursor: Cursor): string {
  return cursor.take(cursor.peek().kind === "string" ? "string" : "location");
}

/** Reads `@~/a/b`, and gives `a/b`. */
export function readLocation(cursor: Cursor): string {
  const location = readAddress(cursor);
  if (!/^@~(\/|$)/.test(location)) throw notSupported(`the stage ${location}: it has only the user stage, @~`);
  return location.slice(3);
}

/** Reads `NAME = value …` into a map. Those in parentheses, such as a file format's, count as the statement's own. */
export function readOptions(cursor: Cursor, allowed: Readonly<Record<string, readonly string[]>>): Map<string, string> {
  const options = new Map<string, string>();
  while (cursor.peek().kind === "word") {
    const name = cursor.next().value;
    cursor.expect("=");
    if (cursor.at("(")) {
      for (const option of cursor.enclosed(() => readOptions(cursor, allowed))) options.set(...option);
      continue;
    }
    const value = cursor.next().value.toUpperCase();
    if (!allowed[name]?.includes(value)) throw notSupported(`the option ${name} = ${value}`);
    options.set(name, value);
    cursor.accept(",");
  }
  return options;
}
