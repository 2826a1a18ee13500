import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CliError, messageOf } from "../errors";
import { FOLDERS } from "./addresses";
import { SIGNATURE } from "./frame";

/** Writes the site, and removes the pages of tables that are gone. No other file is touched. */
export function saveSite(directory: string, files: ReadonlyMap<string, string>): void {
  const foreign = [...files.keys()]
    .map((file) => join(directory, file))
    .find((path) => existsSync(path) && !isOurs(path));
  if (foreign)
    throw new CliError(`${foreign} was not written by dv docs, and would be replaced. Move it, or pass another --out.`);
  try {
    for (const [file, content] of files) {
      mkdirSync(dirname(join(directory, file)), { recursive: true });
      writeFileSync(join(directory, file), content);
    }
  } catch (error) {
    throw new CliError(`The site cannot be written to ${directory}: ${messageOf(error)}. Pass another --out.`);
  }
  const folders = FOLDERS.filter((folder) => existsSync(join(directory, folder)));
  for (const file of folders.flatMap((folder) =>
    readdirSync(join(directory, folder)).map((name) => `${folder}/${name}`),
  )) {
    if (!files.has(file) && file.endsWith(".html") && isOurs(join(directory, file))) rmSync(join(directory, file));
  }
}

function isOurs(path: string): boolean {
  return statSync(path).isFile() && readFileSync(path).subarray(0, 300).includes(SIGNATURE);
}
