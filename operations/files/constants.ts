import { text } from "../../common/duckdb-sql";
import { UsageError } from "../errors";
import { type Field, type FieldMaker, namedColumn, valueOr } from "./fields";
import { decideStyles, findMisfit } from "./survey";
import type { FileColumn, FileOptions } from "./table";
import type { Workspace } from "./workspace";

/** The values of `--set` as SQL, checked like those of a file. */
export async function readConstants(
  columns: readonly FileColumn[],
  options: FileOptions,
  makeField: FieldMaker,
  workspace: Workspace,
): Promise<Map<FileColumn, string>> {
  const constants = new Map<FileColumn, string>();
  for (const [name, value] of Object.entries(options.set ?? {})) {
    const column = namedColumn(name, columns, "--set");
    if (constants.has(column)) throw new UsageError(`--set gives ${column.name} twice.`);
    const query = `SELECT nullif(${text(value)}, '') AS c0`;
    const table = { query, headers: [], impliesPoint: true, locate: () => Promise.resolve("--set") };
    const [field] = (await decideStyles([makeField(column, "c0")], table, workspace)) as [Field];
    const misfit = await findMisfit([field], table, workspace);
    if (misfit) throw misfit;
    const [[read, type] = []] = await workspace.query(
      `SELECT CAST(value AS VARCHAR), typeof(value) FROM (SELECT ${valueOr(field, "NULL")} AS value FROM (${query}))`,
    );
    constants.set(column, `CAST(${typeof read === "string" ? text(read) : "NULL"} AS ${String(type)})`);
  }
  return constants;
}
