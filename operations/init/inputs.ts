import { existsSync } from "node:fs";
import type { Context } from "../../cli/context";
import { type FileOptions, withScratch, Workspace } from "../files";
import { fileFlagsIn } from "../../cli/file-flags";
import { FileTables } from "./from-files";
import { readSchema } from "./from-schema";
import { findStructure, type KeyedTable } from "./keys";
import type { FoundTable } from "./tables";

const isPath = (input: string): boolean =>
  existsSync(input) || /\.(csv|tsv|txt|jsonl?|ndjson|parquet|xlsx?|gz)$|[\\/]/i.test(input);

/** The tables that `--from` names, with their keys and references. */
export function findTables(context: Context, inputs: readonly string[], options: FileOptions): Promise<KeyedTable[]> {
  if (!inputs.some(isPath))
    for (const flag of fileFlagsIn(options)) context.out.warn(`${flag} does nothing for a schema.`);
  const find = async (workspace: Workspace): Promise<KeyedTable[]> => {
    const files = new FileTables(context.out, options, workspace);
    const tables = new Map<string, FoundTable>();
    for (const input of inputs) {
      for (const table of await (isPath(input) ? files.read(input) : readSchema(context, input))) {
        const { name, origin } = table;
        const written = "file" in origin ? origin.file : origin.table;
        if (tables.has(name))
          context.out.warn(`${written} is left out, since there already is a source named ${name}.`);
        else tables.set(name, table);
      }
    }
    context.out.activity("Looking for keys");
    return findStructure([...tables.values()]);
  };
  return withScratch((folder) => Workspace.use(folder, find));
}
