/** Reads files as people save them. Importing this loads DuckDB. */
export { guessColumns, type GuessedColumn } from "./guess";
export { landFile, type Landing } from "./land";
export type { FileColumn, FileOptions } from "./table";
