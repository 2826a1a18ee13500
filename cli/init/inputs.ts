import { existsSync } from "node:fs";
import type { Context } from "../context";
import { readFiles } from "./from-files";
import { readSchema } from "./from-schema";
import type { FoundTable } from "./tables";

/** The tables that `--from` names. */
export async function findTables(context: Context, inputs: readonly string[]): Promise<FoundTable[]> {
  const tables = new Map<string, FoundTable>();
  for (const input of inputs) {
    const isPath = existsSync(input) || /\.(csv|tsv|txt)$|[\\/]/i.test(input);
    for (const table of await (isPath ? readFiles : readSchema)(context, input)) {
      const { name, origin } = table;
      const written = "file" in origin ? origin.file : origin.table;
      if (tables.has(name)) context.out.warn(`${written} is left out, since there already is a source named ${name}.`);
      else tables.set(name, table);
    }
  }
  return [...tables.values()];
}
