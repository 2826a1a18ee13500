/** Reads files as people save them. Importing this loads DuckDB. */
export type { FileRows } from "./file-rows";
export { guessTable } from "./guess";
export { landFile } from "./land";
export { type PlainFile, unpack } from "./open";
export type { FileOptions } from "./table";
export { idleSettings, idleSettingWarnings } from "./warnings";
export { withScratch, Workspace } from "./workspace";
