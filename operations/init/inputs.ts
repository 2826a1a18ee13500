import { existsSync } from "node:fs";
import { withScratch, Workspace } from "../files";
import type { FileOptions } from "../files/table";
import type { StackContext } from "../stack/context";
import { recognize } from "./connectors";
import { FileTables } from "./from-files";
import { readSchema } from "./from-schema";
import { findStructure, type KeyedTable } from "./keys";
import type { FoundTable } from "./tables";

export const isPath = (input: string): boolean =>
  existsSync(input) || /\.(csv|tsv|txt|jsonl?|ndjson|parquet|xlsx?|gz)$|[\\/]/i.test(input);

/** The tables that `--from` names, with their keys and references. */
export function findTables(
  context: StackContext,
  inputs: readonly string[],
  options: FileOptions,
): Promise<KeyedTable[]> {
  const find = async (workspace: Workspace): Promise<KeyedTable[]> => {
    const files = new FileTables(context.reporter, options, workspace);
    const tables = new Map<string, FoundTable>();
    for (const input of inputs) {
      for (const table of await (isPath(input)
        ? files.read(input)
        : readSchema(await context.connection(), input, context.reporter))) {
        const { name, origin } = table;
        const written = "file" in origin ? origin.file : origin.table;
        if (tables.has(name))
          context.reporter.warn(`${written} is left out, since there already is a source named ${name}.`);
        else tables.set(name, await recognize(table));
      }
    }
    context.reporter.activity("Looking for keys");
    return findStructure([...tables.values()]);
  };
  return withScratch((folder) => Workspace.use(folder, find));
}
