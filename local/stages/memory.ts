import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { Store } from "../account/store";
import { text } from "../../common/duckdb-sql";
import type { StagedFile } from "./folders";

const MEGABYTE = 1024 * 1024;
const LARGE_FILE = 16 * MEGABYTE;
const LEAST_MEMORY = 400 * MEGABYTE;
const ROWS_PER_GROUP = 122_880;
const BYTES_PER_VALUE = 16;

/** The settings belong to the whole engine, so each load must put them back before the next reads them. */
const oneAtATime = pLimit(1);

/** The size of one of DuckDB's row groups, which a thread holds whole until it writes it. */
async function groupBytes(store: Store, { path }: StagedFile): Promise<number> {
  const [[bytes, rows] = []] = await store.query(
    `SELECT sum(total_uncompressed_size + ${BYTES_PER_VALUE} * num_values), sum(num_values) FILTER (column_id = 0)
     FROM parquet_metadata(${text(path)})`,
  );
  return Number(bytes) * Math.min(1, ROWS_PER_GROUP / Number(rows));
}

/**
 * Loads a large file. Left alone, DuckDB keeps all that it writes in memory, and writes it again at the next checkpoint
 * for the sake of an order that Snowflake does not promise.
 */
export function inLittleMemory<T>(store: Store, file: StagedFile, load: () => Promise<T>): Promise<T> {
  return file.size < LARGE_FILE ? load() : oneAtATime(() => withSettings(store, file, load));
}

async function withSettings<T>(store: Store, file: StagedFile, load: () => Promise<T>): Promise<T> {
  const needed = 3 * (await groupBytes(store, file));
  const settings = {
    threads: Math.max(1, Math.min(availableParallelism(), Math.floor(LEAST_MEMORY / needed))),
    memory_limit: `${Math.ceil(Math.max(LEAST_MEMORY, needed))} bytes`,
    preserve_insertion_order: "false",
    write_buffer_row_group_count: "1",
    enable_external_file_cache: "false",
  };
  const names = Object.keys(settings);
  const apply = (values: readonly unknown[]): Promise<unknown> =>
    store.query(names.map((name, index) => `SET GLOBAL ${name} = ${text(String(values[index]))}`).join("; "));
  const [before = []] = await store.query(`SELECT ${names.map((name) => `current_setting('${name}')`).join(", ")}`);
  await apply(Object.values(settings));
  try {
    return await load();
  } finally {
    await apply(before);
  }
}
