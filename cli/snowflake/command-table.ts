import { type CommandSpec, YES } from "../command";

export const ACCOUNT_COMMANDS: readonly CommandSpec[] = [
  {
    usage: "doctor",
    help: "check Node, Pulumi, the sign-in, privileges and source tables",
    load: () => import("../commands/doctor"),
  },
  {
    usage: "verify [file...]",
    help: "try, in a scratch database, every rule of Snowflake that the vault's SQL relies on, and any scenario files",
    flags: [
      { usage: "--only <text>", help: "keep to the checks with this text in their name" },
      { usage: "--bench", help: "also time the loaders beside their baselines" },
      {
        usage: "--keys <count>",
        help: "with --bench: the keys in its large tables",
        kind: "count",
        default: "1000000",
      },
      YES,
    ],
    examples: ["dv verify --stack dev > report.md"],
    load: () => import("../commands/verify"),
  },
  {
    usage: "serve",
    help: "offer the local account to Snowflake's Node driver, on 127.0.0.1, until Ctrl-C",
    flags: [
      { usage: "--port <number>", help: "0 takes any free one", default: "8765" },
      { usage: "--password <text>", help: "refuse every other sign-in" },
    ],
    load: () => import("../commands/serve"),
  },
];
