import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { text } from "../../common/duckdb-sql";
import { pathLiteral, type Workspace } from "./workspace";

/** The driver uploads a file in one request, of which S3 and Azure take 5 GB at most. A part may run a little over. */
export const PART_BYTES = 1_000_000_000;

/** Cuts a Parquet file into files of about that size, between its groups of rows. A small one stays as it is. */
export async function splitIntoParts(path: string, bytes: number, workspace: Workspace): Promise<string[]> {
  if ((await stat(path)).size <= bytes) return [path];
  const whole = pathLiteral(path);
  const folder = join(workspace.folder, "parts");
  const groupSize = Number(await workspace.query(`SELECT max(row_group_num_rows) FROM parquet_metadata(${whole})`));
  await workspace.query(`COPY (FROM read_parquet(${whole}, hive_partitioning = false)) TO ${text(folder)}
    (FORMAT parquet, DICTIONARY_SIZE_LIMIT 0, ROW_GROUP_SIZE ${groupSize}, FILE_SIZE_BYTES ${bytes})`);
  await rm(path);
  return (await readdir(folder)).map((name) => join(folder, name));
}
