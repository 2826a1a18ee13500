import type { Flag } from "../command";
import type { FileOptions } from "./table";

/** The flags that say how a file is written. */
export const READING_FLAGS: readonly Flag[] = [
  {
    usage: "--dates <order>",
    help: "day-first or month-first where dates leave it open; COLUMN=… for one",
    kind: "list",
  },
  { usage: "--decimal <mark>", help: "point or comma where numbers leave it open; COLUMN=… for one", kind: "list" },
  { usage: "--null <text>", help: "a text that stands for no value, such as NULL", kind: "list" },
  { usage: "--delimiter <character>", help: "the separator, if it is not a comma, semicolon, tab or bar" },
  { usage: "--encoding <name>", help: "the encoding, if it is not UTF-8, UTF-16 or Windows-1252" },
  { usage: "--format <name>", help: "the format, if the file does not show it", choices: ["csv", "jsonl", "parquet"] },
];

/** The flags that give `FileOptions`. */
export const FILE_FLAGS: readonly Flag[] = [
  { usage: "--set <column=value>", help: "the value of a column that the file lacks", kind: "pairs" },
  ...READING_FLAGS,
];

/** Those of them that the user has passed. */
export function fileFlagsIn(options: FileOptions): string[] {
  return FILE_FLAGS.map(({ usage }) => usage.replace(/ .*/, "")).filter((flag) => flag.slice(2) in options);
}
