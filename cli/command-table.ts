import { type CommandSpec, type Flag, type Join, joinFlags } from "./command";
import { FILE_FLAGS, READING_FLAGS } from "./file-flags";
import type { FleetAction } from "./fleet/rollout";

const CHECK_FLAGS = [
  {
    usage: "--harvest <id>",
    help: "compare the sources with this harvest, or latest, and read only the tables that it lacks",
  },
  { usage: "--strict", help: "fail on warnings too" },
] as const satisfies Flag[];

/** The commands that take it also work without a model file. */
export const VAULT = {
  usage: "--vault <name>",
  help: "go by the deployed vault of this name or database, not by a model file",
} as const;

const YES = { usage: "-y, --yes", help: "do not ask" } as const;

const AUDIT_FLAGS = [
  { usage: "--ticket <text>", help: "this run's dv_jira_id" },
  { usage: "--user <text>", help: "this run's dv_user_id" },
] as const satisfies Flag[];

const ERASE_FLAGS = [
  { usage: "--ticket <text>", help: "the request that this answers; required" },
  { usage: "--file <file>", help: "read the keys from this file, one to a line" },
  { usage: "--collision-code <code>", help: "whose keys these are, if the hub has several codes" },
  { usage: "--user <text>", help: "who erases (default: the user who is signed in)" },
  { usage: "--dry-run", help: "only count what would be erased" },
  YES,
] as const satisfies Flag[];

const REBUILD_FLAGS = [
  { usage: "--dry-run", help: "only check, and count the rows" },
  { usage: "--revert", help: "restore the vault as it was, unless rows have been loaded since" },
  { usage: "--ticket <text>", help: "why, for the record" },
  { usage: "--user <text>", help: "who does it (default: the user who is signed in)" },
  YES,
] as const satisfies Flag[];

const EXPECT_NO_CHANGES = { usage: "--expect-no-changes", help: "exit 1 on any change or drift" } as const;

const DIFF_FLAGS = [
  { usage: "--markdown", help: "print the diff for a pull request, with the SQL folded" },
  { usage: "--sql", help: "print how the SQL differs too" },
] as const satisfies Flag[];

const QUARANTINE_FLAGS = [
  { usage: "--source <name>", help: "only this source's rows" },
  { usage: "--target <table>", help: "only the rows meant for this table, such as SAT_CUSTOMER" },
  {
    usage: "--reason <reason>",
    help: "only the rows with this reason, such as NULL_KEY, MISSING_PARENT or CHECK:POSITIVE",
  },
  VAULT,
] as const satisfies Flag[];

const command: Join = joinFlags;
const quarantineCommand: Join<(typeof QUARANTINE_FLAGS)[number]> = joinFlags;

const fleetCommand = (
  action: FleetAction,
  help: string,
  ...flags: (typeof YES | typeof EXPECT_NO_CHANGES)[]
): CommandSpec =>
  command({
    usage: action,
    help,
    flags: [
      { usage: "--tenant <name>", help: "only this tenant; may be repeated", kind: "list" },
      { usage: "--parallel <number>", help: "how many tenants at a time", kind: "count", least: 1, default: "4" },
      ...flags,
    ],
    load: async () => (await import("./commands/fleet")).fleet(action),
  });

const MODEL: readonly CommandSpec[] = [
  command({
    usage: "check",
    help: "validate the model",
    flags: [{ usage: "--live", help: "connect, and compare the sources with their tables" }, ...CHECK_FLAGS],
    load: () => import("./commands/check"),
  }),
  command({
    usage: "diff",
    help: "compare the model with an earlier one, with no connection; exit 1 if up would refuse",
    flags: [
      { usage: "--base <file-or-ref>", help: "a model file, or a git commit or branch; required" },
      ...DIFF_FLAGS,
    ],
    examples: ["dv diff --base main", "dv diff --base origin/main --stack prod --markdown"],
    load: () => import("./commands/diff"),
  }),
  command({
    usage: "privacy",
    help: "list where each personal column lives, and who can read it",
    load: () => import("./commands/privacy"),
  }),
  command({
    usage: "harvest",
    help: "save the layouts of the source tables, and show what changed",
    flags: [
      { usage: "--id <id>", help: "what to call it (default: the time)" },
      { usage: "--list", help: "list the saved harvests instead" },
    ],
    load: () => import("./commands/harvest"),
  }),
  command({
    usage: "plan",
    help: "show the task graph",
    flags: [{ usage: "--mermaid", help: "print it as a Mermaid flowchart" }],
    load: () => import("./commands/plan"),
  }),
  command({
    usage: "cost",
    help: "give the least that the graph costs in a month, and what would save most",
    flags: [
      {
        usage: "--runs-per-day <number>",
        help: "how many runs a day find new rows (default: all that can start)",
        kind: "count",
        least: 0,
      },
      { usage: "--live", help: "connect, and add what each loader has cost" },
      {
        usage: "--days <number>",
        help: "with --live: how far to look back (default: 7)",
        kind: "count",
        least: 1,
        most: 7,
      },
      VAULT,
    ],
    examples: ["dv cost", "dv cost --runs-per-day 100", "dv cost --live --stack prod"],
    load: () => import("./commands/cost"),
  }),
  command({
    usage: "test <file...>",
    help: "run scenarios in memory; a folder stands for its files",
    flags: [
      { usage: "--mode <mode>", help: "keep to one mode", choices: ["standard", "kappa"] },
      { usage: "--case <text>", help: "keep to the cases with this text in their name" },
    ],
    load: () => import("./commands/test"),
  }),
];

const DEPLOY: readonly CommandSpec[] = [
  command({
    usage: "preview",
    help: "show what a deployment would change, and any drift",
    flags: [
      EXPECT_NO_CHANGES,
      { usage: "--diff", help: "compare the model with the deployed one, in the terms of dv diff" },
      ...DIFF_FLAGS,
    ],
    load: () => import("./commands/preview"),
  }),
  command({
    usage: "up",
    help: "deploy the model, and mend drift",
    flags: [YES, ...CHECK_FLAGS],
    examples: ["dv up", "dv up --stack prod --yes"],
    load: () => import("./commands/up"),
  }),
  command({
    usage: "clone",
    help: "make this stack's database a zero-copy clone of another stack's, and deploy to it, paused",
    flags: [
      { usage: "--from <stack>", help: "the stack to clone; required" },
      { usage: "--replace", help: "drop an earlier clone, and take a new one" },
      { usage: "--unmask", help: "allow a model that shows personal values which the original masks" },
      { ...YES, help: "with --replace: do not ask" },
    ],
    examples: ["dv clone --from prod --stack dev"],
    load: () => import("./commands/clone"),
  }),
  command({
    usage: "destroy",
    help: "remove tasks, streams, views and warehouses, and keep the data",
    flags: [YES],
    load: () => import("./commands/destroy"),
  }),
  command({
    usage: "purge",
    help: "delete a destroyed vault's tables, with all their rows",
    flags: [{ usage: "--confirm <database>", help: "the vault's database; without it, only list the tables" }],
    load: () => import("./commands/purge"),
  }),
  {
    usage: "fleet",
    help: "drive a stack for each tenant in tenants.yaml",
    commands: [
      fleetCommand("preview", "show what would change for each tenant", EXPECT_NO_CHANGES),
      fleetCommand("up", "deploy each tenant, canaries first", YES),
      fleetCommand("run", "load each tenant's vault"),
      fleetCommand("status", "show how each tenant's loads are going"),
      command({
        usage: "erase <hub> [key...]",
        help: "erase people from one tenant's vault",
        flags: [{ usage: "--tenant <name>", help: "the tenant; required" }, ...ERASE_FLAGS],
        load: () => import("./commands/fleet-erase"),
      }),
    ],
  },
  command({
    usage: "migrate",
    help: "deploy another hash, collision code or type, or a split satellite, by rebuilding tables",
    flags: [
      ...REBUILD_FLAGS,
      {
        usage: "--erased-keys <hub=file>",
        help: "the keys of erased people that the hub lacks, as for dv erase --file",
        kind: "pairs",
      },
      { usage: "--no-deploy", help: "leave the deployment, which starts the loads again, to pulumi up" },
    ],
    examples: ["dv migrate --dry-run", "dv migrate --yes", "dv migrate --revert"],
    load: () => import("./commands/migrate"),
  }),
  command({
    usage: "env",
    help: "print the shell settings that plain pulumi needs for a local stack",
    examples: ['eval "$(dv env)" && pulumi up'],
    load: () => import("./commands/env"),
  }),
  command({
    usage: "script",
    help: "print the whole deployment as Snowflake SQL",
    flags: [
      { usage: "--pending", help: "connect, and give only the DDL that the tables need" },
      { usage: "--table <name>", help: "give only this table's objects, such as those of SAT_CUSTOMER, for reading" },
      { usage: "--out <file>", help: "write it to a file" },
      { usage: "--apply", help: "with --pending: then deploy, as dv up does" },
      { ...YES, help: "with --apply: do not ask" },
    ],
    examples: ["dv script | dv sql -", "dv script --pending --out changes.sql"],
    load: () => import("./commands/script"),
  }),
];

const LOAD: readonly CommandSpec[] = [
  command({
    usage: "land <source> <file>",
    help: "append a CSV, JSON, Parquet or Excel file to a landing table",
    flags: [
      { usage: "--replace", help: "delete the table's rows first, in the same transaction" },
      ...FILE_FLAGS,
      VAULT,
    ],
    examples: ["dv land crm customers.csv --set extracted_at=2026-01-31"],
    load: () => import("./commands/land"),
  }),
  command({
    usage: "run",
    help: "run the deployed graph, and wait for it",
    flags: [
      { usage: "--group <name>", help: "load only this group's sources" },
      { usage: "--retry", help: "go on from the tasks that failed in the last run" },
      { usage: "--rebuild <source>", help: "apply a derived source's rule again" },
      ...AUDIT_FLAGS,
      VAULT,
    ],
    load: () => import("./commands/run"),
  }),
  command({
    usage: "watch",
    help: "run a local stack's tasks whenever they are due, until Ctrl-C",
    flags: [VAULT],
    load: () => import("./commands/watch"),
  }),
  command({
    usage: "backload <source> [file]",
    help: "load old history from a file or a table, under the newer rows",
    flags: [
      { usage: "--table <name>", help: "read this table or view, which has the source's columns" },
      { usage: "--record-source <text>", help: "what the rows store as their record source", default: "MIGRATION:v1" },
      { usage: "--applied-at <column>", help: "when each row was true, for a source without appliedAt" },
      ...AUDIT_FLAGS,
      ...FILE_FLAGS,
    ],
    examples: ["dv backload crm customers-2019.csv", "dv backload crm --table OLD_DWH.PSA.CUSTOMERS"],
    load: () => import("./commands/backload"),
  }),
  {
    usage: "quarantine",
    help: "list, export or replay the rows that could not load",
    flags: QUARANTINE_FLAGS,
    commands: [
      quarantineCommand({
        usage: "list",
        help: "show the rows with their reasons",
        isDefault: true,
        flags: [{ usage: "--limit <count>", help: "how many rows to show", kind: "count", default: "100" }],
        load: () => import("./commands/quarantine-list"),
      }),
      quarantineCommand({
        usage: "export [file]",
        help: "write the rows to a file, or to standard output",
        flags: [
          { usage: "--out <file>", help: "the same as the argument" },
          { usage: "--format <name>", help: "default: by the file's ending, else csv", choices: ["csv", "jsonl"] },
        ],
        load: () => import("./commands/quarantine-export"),
      }),
      quarantineCommand({
        usage: "replay",
        help: "load the rows that can load by now, under their own applied time",
        load: () => import("./commands/quarantine-replay"),
      }),
    ],
  },
];

const INSPECT: readonly CommandSpec[] = [
  command({
    usage: "sql <text>",
    help: "run statements, with the vault as the current schema; - reads standard input",
    flags: [VAULT],
    takesFreeText: true,
    examples: ['dv sql "SELECT * FROM VC_SAT_CUSTOMER"', "dv sql - < report.sql"],
    load: () => import("./commands/sql"),
  }),
  command({
    usage: "status",
    help: "show the last runs, failures and unread streams",
    flags: [{ usage: "--runs <count>", help: "how many runs", kind: "count", default: "5" }, VAULT],
    load: () => import("./commands/status"),
  }),
  command({
    usage: "history <hub> <key...>",
    help: "show a business key's timeline across its satellites",
    flags: [
      { usage: "--as-of <time>", help: "show what was true at this time (UTC unless it has an offset)" },
      { usage: "--known-at <time>", help: "use only what was loaded by this time" },
      { usage: "--collision-code <code>", help: "look under this code only (default: each one in the model)" },
      VAULT,
    ],
    examples: ["dv history customer C1", "dv history customer C1 --as-of 2026-01-31 --known-at 2026-02-01"],
    load: () => import("./commands/history"),
  }),
  command({
    usage: "undo <run-id>",
    help: "take a run, and all later ones, out of the vault",
    flags: [...REBUILD_FLAGS, VAULT],
    examples: ["dv undo RUN_ID --dry-run", "dv undo RUN_ID --ticket INC-42"],
    load: () => import("./commands/undo"),
  }),
  command({
    usage: "erase <hub> [key...]",
    help: "erase people's personal values, and keep them from loading again",
    flags: [...ERASE_FLAGS, VAULT],
    examples: ["dv erase customer C042 --ticket DSR-17 --dry-run", "dv erase customer --file keys.csv --ticket DSR-18"],
    load: () => import("./commands/erase"),
  }),
  command({
    usage: "audit",
    help: "check the stored vault: duplicates, orphans, ghosts, effectivity, hashes, PITs, bridges and the grain of marts",
    flags: [{ usage: "--table <name>", help: "check only this table; may be repeated", kind: "list" }, VAULT],
    load: () => import("./commands/audit"),
  }),
  command({
    usage: "lineage [name]",
    help: "trace a column back to its sources, and on to all that it feeds",
    flags: [
      { usage: "--format <format>", help: "what to print", choices: ["text", "json", "openlineage"] },
      { usage: "--namespace <uri>", help: "of OpenLineage datasets (default: the stack's account)" },
      VAULT,
    ],
    examples: ["dv lineage SAT_CUSTOMER_PROFILE.TIER", "dv lineage crm.tier", "dv lineage --format openlineage"],
    load: () => import("./commands/lineage"),
  }),
  command({
    usage: "docs",
    help: "write a static site about the model, its lineage and its last run",
    flags: [
      { usage: "--out <directory>", help: "where to write it (default: vault-docs beside the model)" },
      { usage: "--offline", help: "do not connect; the site then shows no run" },
      VAULT,
    ],
    load: () => import("./commands/docs"),
  }),
  {
    usage: "export",
    help: "hand the vault to another tool",
    commands: [
      command({
        usage: "dbt",
        help: "write the vault's tables, views and marts as dbt sources, with descriptions, key tests and freshness",
        flags: [
          { usage: "--out <file>", help: "the file to write" },
          {
            usage: "--warn-after <time>",
            help: "a table without a new row for this long is stale (default: its source's freshness, or 2 days)",
          },
          {
            usage: "--error-after <time>",
            help: "and after this long, dbt source freshness fails (default: its source's freshness, or never)",
          },
          VAULT,
        ],
        examples: ["dv export dbt --out ../analytics/models/vault_sources.yml"],
        load: () => import("./commands/export-dbt"),
      }),
    ],
  },
];

const SET_UP: readonly CommandSpec[] = [
  command({
    usage: "init [folder]",
    help: "write a new project, with a model, sample data, a scenario and stacks",
    flags: [
      {
        usage: "--from <input...>",
        help: "draft the model from files, a folder of them, or DATABASE.SCHEMA",
        kind: "list",
      },
      ...READING_FLAGS,
    ],
    examples: [
      "dv init shop",
      "dv init shop --from exports/*.csv",
      "dv init --from RAW.CRM --stack dev --model draft.yaml",
    ],
    load: () => import("./commands/init"),
  }),
  {
    usage: "import",
    help: "write a model from another tool's project",
    commands: [
      command({
        usage: "dbt <folder>",
        help: "write the model of a dbt project that uses AutomateDV or datavault4dbt to the file that --model names",
        flags: [
          { usage: "--live", help: "read the columns' types from the account, and not from target/catalog.json" },
          { usage: "--database <name>", help: "the database of dbt's target, where there is no catalog" },
          { usage: "--schema <name>", help: "the schema of dbt's target, where there is no catalog" },
        ],
        examples: ["dv import dbt ../warehouse --model vault.yaml --var load_date=2026-01-31"],
        load: () => import("./commands/import-dbt"),
      }),
    ],
  },
  command({
    usage: "adopt",
    help: "take over an existing vault's tables, if their columns and hashes agree with the model",
    flags: [
      {
        usage: "--sample <count>",
        help: "how many keys of each table to hash again",
        kind: "count",
        least: 1,
        default: "1000",
      },
      { usage: "--dry-run", help: "only compare" },
      { usage: "--table <name>", help: "adopt only this table; may be repeated", kind: "list" },
      { usage: "--from <table>", help: "bring this table's history into the empty one that --table names" },
      {
        usage: "--column <NEW=OLD>",
        help: "with --from: an old column of another name; may be repeated",
        kind: "pairs",
      },
      { usage: "--where <condition>", help: "with --from: bring only these rows" },
    ],
    load: () => import("./commands/adopt"),
  }),
  command({
    usage: "compare",
    help: "compare each table with its namesake in another schema, apart from load times",
    flags: [
      { usage: "--with <DATABASE.SCHEMA>", help: "where the other tables are" },
      { usage: "--table <name>", help: "compare only this table; may be repeated", kind: "list" },
    ],
    examples: ["dv compare --with DWH.RAW_VAULT"],
    load: () => import("./commands/compare"),
  }),
  command({
    usage: "doctor",
    help: "check Node, Pulumi, the sign-in, privileges and source tables",
    load: () => import("./commands/doctor"),
  }),
  command({
    usage: "verify [file...]",
    help: "try, in a scratch database, every rule of Snowflake that the vault's SQL relies on, and any scenario files",
    flags: [
      { usage: "--only <text>", help: "keep to the checks with this text in their name" },
      { usage: "--bench", help: "also time the loaders beside their baselines" },
      {
        usage: "--keys <count>",
        help: "with --bench: the keys in its large tables (default: 1000000)",
        kind: "count",
        // With fewer, the benchmarks' shares of changed and new keys come to no row.
        least: 1000,
      },
      YES,
    ],
    examples: ["dv verify --stack dev > report.md"],
    load: () => import("./commands/verify"),
  }),
  command({
    usage: "serve",
    help: "offer the local account to Snowflake's Node driver, on 127.0.0.1, until Ctrl-C",
    flags: [
      { usage: "--port <number>", help: "0 takes any free one", kind: "count", most: 65_535, default: "8765" },
      { usage: "--password <text>", help: "refuse every other sign-in" },
    ],
    load: () => import("./commands/serve"),
  }),
];

/** Every command, under the heading that `dv --help` gives it. */
export const COMMANDS: Readonly<Record<string, readonly CommandSpec[]>> = {
  Model: MODEL,
  Deploy: DEPLOY,
  Load: LOAD,
  Inspect: INSPECT,
  "Set up": SET_UP,
};
