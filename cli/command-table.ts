import type { CommandSpec } from "./command";
import { FILE_FLAGS } from "./files/flags";
import { DEPLOYMENT_COMMANDS } from "./pulumi/command-table";

const MODEL: readonly CommandSpec[] = [];

const DEPLOY: readonly CommandSpec[] = [...DEPLOYMENT_COMMANDS];

const LOAD: readonly CommandSpec[] = [
  {
    usage: "land <source> <file>",
    help: "append a CSV, TSV, JSON lines or Parquet file to a landing table",
    flags: [{ usage: "--replace", help: "delete the table's rows first, in the same transaction" }, ...FILE_FLAGS],
    examples: ["dv land crm customers.csv --set extracted_at=2026-01-31"],
    load: () => import("./commands/land"),
  },
];

const INSPECT: readonly CommandSpec[] = [];

const SET_UP: readonly CommandSpec[] = [];

/** Every command, under the heading that `dv --help` gives it. */
export const COMMANDS: Readonly<Record<string, readonly CommandSpec[]>> = {
  Model: MODEL,
  Deploy: DEPLOY,
  Load: LOAD,
  Inspect: INSPECT,
  "Set up": SET_UP,
};
