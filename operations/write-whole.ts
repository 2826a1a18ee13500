// Writes files that another command may be reading or writing: each appears whole or not at all.
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

function writeDraft(path: string, text: string, mode: number): string {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}`;
  writeFileSync(draft, text, { mode });
  return draft;
}

export function writeWhole(path: string, text: string, mode = 0o644): void {
  if (existsSync(path) && readFileSync(path, "utf8") === text) return;
  renameSync(writeDraft(path, text, mode), path);
}

export function writeIfMissing(path: string, text: string): void {
  if (existsSync(path)) return;
  const draft = writeDraft(path, text, 0o644);
  try {
    linkSync(draft, path);
  } catch (error) {
    const anotherWasQuicker = existsSync(path);
    if (!anotherWasQuicker) throw error;
  } finally {
    rmSync(draft);
  }
}
