import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { OperationError, messageOf } from "../operations/errors";
import { FOLDERS, STARS } from "./addresses";
import { SIGNATURE } from "./frame";

/** Writes the site, and removes the pages of tables that are gone. No other file is touched. */
export function saveSite(directory: string, files: ReadonlyMap<string, string>): void {
  const foreign = [...files.keys()]
    .map((file) => join(directory, file))
    .find((path) => existsSync(path) && !isOurs(path));
  if (foreign)
    throw new OperationError(
      `${foreign} was not written by dv docs, and would be replaced. Move it, or pass another --out.`,
    );
  try {
    for (const [file, content] of files) {
      mkdirSync(dirname(join(directory, file)), { recursive: true });
      writeFileSync(join(directory, file), content);
    }
  } catch (error) {
    throw new OperationError(`The site cannot be written to ${directory}: ${messageOf(error)}. Pass another --out.`);
  }
  for (const page of [STARS, ...pagesIn(directory)]) {
    if (!files.has(page) && isOurs(join(directory, page))) rmSync(join(directory, page));
  }
}

function pagesIn(directory: string): string[] {
  return FOLDERS.filter((folder) => existsSync(join(directory, folder)))
    .flatMap((folder) => readdirSync(join(directory, folder)).map((name) => `${folder}/${name}`))
    .filter((file) => file.endsWith(".html"));
}

function isOurs(path: string): boolean {
  return (
    !!statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).subarray(0, 300).includes(SIGNATURE)
  );
}
