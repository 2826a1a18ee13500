import type { Context } from "./context";

export interface Flag {
  /** As commander spells it: `--group <name>`. The body gets it in camel case. */
  readonly usage: string;
  readonly help: string;
  readonly choices?: readonly string[];
  readonly default?: string;
  /** `list` may be repeated and gives `string[]`, `pairs` takes `NAME=value` and gives a record, `count` a number. */
  readonly kind?: "list" | "pairs" | "count";
  /** The bounds of a `count`. */
  readonly least?: number;
  readonly most?: number;
}

/** A file in `commands/`. It returns the exit status, or nothing for 0, and throws a `OperationError` to refuse. */
export interface CommandBody {
  run(context: Context, args: string[], options: never): Promise<unknown>;
}

export interface CommandSpec {
  /** The name and its arguments: `land <source> <file>`. */
  readonly usage: string;
  readonly help: string;
  readonly flags?: readonly Flag[];
  /** Its argument may start with a dash, as SQL does that starts with a comment. */
  readonly takesFreeText?: boolean;
  /** Runs when its parent is given no subcommand. */
  readonly isDefault?: boolean;
  readonly examples?: readonly string[];
  /** Loads the body only when it is needed, so that every other command starts quickly. */
  readonly load?: () => Promise<CommandBody>;
  readonly commands?: readonly CommandSpec[];
}
