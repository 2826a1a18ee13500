import { readdirSync, statSync } from "node:fs";
import { basename, extname, join } from "node:path";
import type { Context } from "../context";
import { CliError } from "../errors";
import { type FoundTable, label } from "./tables";

/** The table of a CSV file, or those of a folder's. */
export async function readFiles(context: Context, path: string): Promise<FoundTable[]> {
  const { guessColumns } = await import("../files");
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
  const inFolder = (): string[] =>
    readdirSync(path)
      .filter((name) => /^[^.].*\.[ct]sv$/i.test(name))
      .sort();
  const files = isFolder ? inFolder().map((name) => join(path, name)) : [path];
  if (files.length === 0) throw new CliError(`${path} holds no CSV file.`);
  const tables: FoundTable[] = [];
  for (const file of files) {
    context.out.activity(`Reading ${file}`);
    const columns = (await guessColumns(file)).map((column) => ({ ...column, name: column.name.replace(/\s+/g, " ") }));
    tables.push({ name: label(basename(file, extname(file))), origin: { file }, columns, declaredReferences: [] });
  }
  return tables;
}
