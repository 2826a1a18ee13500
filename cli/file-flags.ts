import type { FileOptions } from "../operations/files/table";
import type { Flag } from "./command";

/** The flags that say how a file is written. */
export const READING_FLAGS = [
  {
    usage: "--dates <order>",
    help: "day-first, month-first or year-first where dates leave it open; COLUMN=… for one",
    kind: "list",
  },
  { usage: "--decimal <mark>", help: "point or comma where numbers leave it open; COLUMN=… for one", kind: "list" },
  { usage: "--null <text>", help: "a text that stands for no value, such as NULL", kind: "list" },
  { usage: "--header", help: "the first row names the columns, whatever it looks like" },
  { usage: "--no-header", help: "no row names the columns: they are in the source's order" },
  { usage: "--skip <rows>", help: "how many rows come before the header", kind: "count", most: 1_000_000 },
  { usage: "--sheet <name>", help: "the sheet of a workbook" },
  { usage: "--delimiter <character>", help: "the separator, if it is not a comma, semicolon, tab or bar" },
  { usage: "--encoding <name>", help: "the encoding, if it is not UTF-8, UTF-16 or Windows-1252" },
  {
    usage: "--format <name>",
    help: "the format, if the file does not show it",
    choices: ["csv", "json", "jsonl", "parquet", "xlsx"],
  },
] as const satisfies Flag[];

/** The flags that give `FileOptions`. */
export const FILE_FLAGS = [
  { usage: "--set <column=value>", help: "the value of a column that the file lacks", kind: "pairs" },
  ...READING_FLAGS,
] as const satisfies Flag[];

/** Those of them that the user has passed. */
export function fileFlagsIn(options: FileOptions): string[] {
  const passed = FILE_FLAGS.map(({ usage }) => usage.replace(/ .*/, "")).filter((flag) => flag.slice(2) in options);
  return passed.map((flag) => (flag === "--header" && !options.header ? "--no-header" : flag));
}
