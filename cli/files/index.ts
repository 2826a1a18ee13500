/** Reads files as people save them. Importing this loads DuckDB. */
export { guessColumns } from "./guess";
export { landFile } from "./land";
export type { FileOptions } from "./table";
