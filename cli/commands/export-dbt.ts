import { mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { dbtSources, HEADER, type DbtExportOptions } from "../../operations/export/dbt";
import { OperationError, UsageError } from "../../operations/errors";
import { count } from "../../operations/format";
import { withTables } from "../../operations/stack/deployed-model";
import type { Context } from "../context";
import { saveFile } from "../output/file";

export async function run(
  context: Context,
  _args: string[],
  options: DbtExportOptions & { out?: string },
): Promise<void> {
  const { out: file } = options;
  if (file === undefined) throw new UsageError("Name the file to write, as in --out models/vault_sources.yml.");
  const { text, tables } = dbtSources(withTables(await context.plan()), options);
  if (holdsOtherText(file))
    throw new OperationError(`${file} was not written by this command. Remove it, or name another file.`);
  mkdirSync(dirname(file), { recursive: true });
  saveFile(file, text);
  context.out.result({ file, tables }, `Wrote ${count(tables, "source table")} to ${file}.`);
}

function holdsOtherText(file: string): boolean {
  const found = statSync(file, { throwIfNoEntry: false });
  return found !== undefined && found.isFile() && found.size > 0 && !readFileSync(file, "utf8").includes(HEADER.trim());
}
