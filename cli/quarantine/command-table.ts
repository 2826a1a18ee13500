import type { CommandSpec } from "../command";

export const QUARANTINE_COMMAND: CommandSpec = {
  usage: "quarantine",
  help: "list, export or replay the rows that could not load",
  flags: [
    { usage: "--source <name>", help: "only this source's rows" },
    { usage: "--target <table>", help: "only the rows meant for this table, such as SAT_CUSTOMER" },
    {
      usage: "--reason <reason>",
      help: "only the rows with this reason",
      choices: ["NULL_KEY", "NULL_APPLIED", "CONFLICT", "MISSING_PARENT"],
    },
  ],
  commands: [
    {
      usage: "list",
      help: "show the rows with their reasons",
      isDefault: true,
      flags: [{ usage: "--limit <count>", help: "how many rows to show", kind: "count", default: "100" }],
      load: () => import("../commands/quarantine-list"),
    },
    {
      usage: "export [file]",
      help: "write the rows to a file, or to standard output",
      flags: [
        { usage: "--out <file>", help: "the same as the argument" },
        { usage: "--format <name>", help: "default: by the file's ending, else csv", choices: ["csv", "jsonl"] },
      ],
      load: () => import("../commands/quarantine-export"),
    },
    {
      usage: "replay",
      help: "load the rows that can load by now, under their own applied time",
      load: () => import("../commands/quarantine-replay"),
    },
  ],
};
