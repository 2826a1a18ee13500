import type { Command } from "commander";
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
  /** Gives the exit status, or nothing for 0. */
  readonly run?: (context: Context, parsed: Command) => Promise<unknown>;
  readonly commands?: readonly CommandSpec[];
}

/** A file in `commands/`. It returns the exit status, or nothing for 0, and throws an `OperationError` to refuse. */
export interface CommandBody<Options> {
  readonly run: (context: Context, args: string[], options: Options) => Promise<unknown>;
}

type CamelCase<Name> = Name extends `${infer First}-${infer Rest}` ? `${First}${Capitalize<CamelCase<Rest>>}` : Name;

/** `-y, --yes` gives `yes`, `--no-header` gives `header`, and `--as-of <time>` gives `asOf`. */
type NameOf<F extends Flag> = F["usage"] extends `${string}--${infer Long}`
  ? CamelCase<Long extends `no-${infer Name}` ? Name : Long extends `${infer Name} ${string}` ? Name : Long>
  : never;

type ValueOf<F extends Flag> = F extends { kind: string }
  ? { list: string[]; pairs: Record<string, string>; count: number }[NonNullable<F["kind"]>]
  : F extends { choices: readonly (infer Choice)[] }
    ? Choice
    : F["usage"] extends `${string} <${string}>`
      ? string
      : boolean;

/** What commander makes of these flags. */
type OptionsOf<F extends Flag> = {
  [Each in F as NameOf<Each>]: ValueOf<Each> | (Each extends { default: string } ? never : undefined);
};

/** The options that a body reads, and that the flags lack or give another type. */
type Unmet<Options, Given> = {
  [Name in keyof Options]-?: Name extends keyof Given ? (Given[Name] extends Options[Name] ? never : Name) : Name;
}[keyof Options];

type Entry<F extends Flag, Options> = Omit<CommandSpec, "flags" | "run"> & {
  readonly flags?: readonly F[];
  /** Loads the body only when it is needed, so that every other command starts quickly. */
  readonly load: () => Promise<CommandBody<Options>>;
};

/** Asks for a property that no entry has, so that the compiler's message names the options at fault. */
type Refusal<Names> = [Names] extends [never] ? unknown : { readonly missingOrMistypedFlags: Names };

/** Joins flags to a body, under a parent with the `Inherited` flags. It compiles only if they give what the body reads. */
export type Join<Inherited extends Flag = never> = <Options, const F extends Flag = never>(
  entry: Entry<F, Options> & NoInfer<Refusal<Unmet<Options, OptionsOf<F | Inherited>>>>,
) => CommandSpec;

export const joinFlags = <Options>(entry: Entry<Flag, Options>): CommandSpec => ({
  ...entry,
  run: async (context, parsed) =>
    (await entry.load()).run(context, parsed.args, parsed.optsWithGlobals<Options & object>()),
});
