import { type CommandSpec, type Flag, YES, CHECK_FLAGS } from "../command";
import type { FleetAction } from "../fleet/rollout";

const EXPECT_NO_CHANGES: Flag = { usage: "--expect-no-changes", help: "exit 1 on any change or drift" };

const fleetCommand = (action: FleetAction, help: string, ...flags: Flag[]): CommandSpec => ({
  usage: action,
  help,
  flags: [
    { usage: "--tenant <name>", help: "only this tenant; may be repeated", kind: "list" },
    { usage: "--parallel <number>", help: "how many tenants at a time", kind: "count", default: "4" },
    ...flags,
  ],
  load: async () => (await import("../commands/fleet")).fleet(action),
});

/** The commands that run Pulumi. */
export const DEPLOYMENT_COMMANDS: readonly CommandSpec[] = [
  {
    usage: "preview",
    help: "show what a deployment would change, and any drift",
    flags: [EXPECT_NO_CHANGES],
    load: () => import("../commands/preview"),
  },
  {
    usage: "up",
    help: "deploy the model, and mend drift",
    flags: [YES, ...CHECK_FLAGS],
    examples: ["dv up", "dv up --stack prod --yes"],
    load: () => import("../commands/up"),
  },
  {
    usage: "destroy",
    help: "remove tasks, streams, views and warehouses, and keep the data",
    flags: [YES],
    load: () => import("../commands/destroy"),
  },
  {
    usage: "purge",
    help: "delete a destroyed vault's tables, with all their rows",
    flags: [{ usage: "--confirm <database>", help: "the vault's database; without it, only list the tables" }],
    load: () => import("../commands/purge"),
  },
  {
    usage: "fleet",
    help: "drive a stack for each tenant in tenants.yaml",
    commands: [
      fleetCommand("preview", "show what would change for each tenant", EXPECT_NO_CHANGES),
      fleetCommand("up", "deploy each tenant, canaries first", YES),
      fleetCommand("run", "load each tenant's vault"),
      fleetCommand("status", "show how each tenant's loads are going"),
    ],
  },
  {
    usage: "env",
    help: "print the shell settings that plain pulumi needs for a local stack",
    examples: ['eval "$(dv env)" && pulumi up'],
    load: () => import("../commands/env"),
  },
];
