import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import type { CommandSpec, Flag } from "./command";
import { COMMANDS } from "./command-table";
import { type CommonFlags, Context } from "./context";
import { describeFailure, EXIT, Interruption } from "./errors";
import { Output, type Sink } from "./output";

const COMMON_FLAGS: readonly Flag[] = [
  { usage: "--model <file>", help: "the model (default: the stack's, else vault.yaml)" },
  { usage: "--stack <name>", help: "the stack", default: "local" },
  { usage: "--var <NAME=value>", help: "a value for ${NAME} in the model; may be repeated", kind: "pairs" },
  { usage: "--json", help: "print the result as JSON" },
];

export interface Terminal {
  readonly stdout: Sink;
  readonly stderr: Sink;
}

/** Runs one command line, and gives its exit status. */
export async function dv(argv: readonly string[], { stdout, stderr }: Terminal = process): Promise<number> {
  const flags = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  const out = new Output(flags.includes("--json"), stdout, stderr);
  let exitCode: number = EXIT.done;

  const program = new Command("dv")
    .description("A Data Vault on Snowflake, as code.")
    .option("-V, --version", "print the version")
    .on("option:version", () => {
      stdout.write(`${version()}\n`);
      throw new CommanderError(EXIT.done, "version", "");
    })
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => out.progress(text.trimEnd()) });
  for (const flag of COMMON_FLAGS) program.addOption(toOption(flag));

  const register = (parent: Command, spec: CommandSpec): Command => {
    const command = parent.command(spec.usage, { isDefault: spec.isDefault }).description(spec.help);
    command.allowUnknownOption(spec.takesFreeText ?? false);
    command.showHelpAfterError(`See dv ${parent === program ? "" : `${parent.name()} `}${command.name()} --help.`);
    for (const flag of spec.flags ?? []) command.addOption(toOption(flag));
    for (const child of spec.commands ?? []) register(command, child);
    if (spec.examples) command.addHelpText("after", `\nExamples:\n  ${spec.examples.join("\n  ")}`);
    const { load } = spec;
    if (!load) return command;
    return command.action(async () => {
      const options = command.optsWithGlobals();
      const { model, stack, var: vars = {} } = options;
      const context = new Context({ model, stack, vars, json: out.json } satisfies CommonFlags, out);
      try {
        const status = await (await load()).run(context, command.args, options as never);
        if (typeof status === "number") exitCode = status;
      } catch (error) {
        // Closing a local account waits for its runs, which is what the user has just declined to do.
        if (!(error instanceof Interruption)) await context.close().catch(() => undefined);
        throw error;
      }
      await context.close();
    });
  };
  for (const [heading, specs] of Object.entries(COMMANDS)) {
    for (const spec of specs) register(program, spec).helpGroup(`${heading}:`);
  }

  try {
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    return report(error, out);
  }
}

function report(error: unknown, out: Output): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === EXIT.done) return EXIT.done;
    const message = error.code === "commander.help" ? "Name a command." : error.message.replace(/^error: /, "");
    out.result({ error: message }, "");
    return EXIT.usage;
  }
  const { exitCode, message, details } = describeFailure(error);
  out.progress(`Error: ${message}`);
  out.result({ error: message, ...details }, "");
  return exitCode;
}

function toOption(flag: Flag): Option {
  const option = new Option(flag.usage, flag.help).makeOptionMandatory(flag.required ?? false);
  if (flag.choices) option.choices(flag.choices);
  if (flag.kind === "list") option.argParser((value, earlier: string[] = []) => [...earlier, value]);
  if (flag.kind === "pairs") option.argParser(addPair);
  if (flag.kind === "count") option.argParser(parseCount);
  if (flag.default !== undefined) option.default(flag.kind === "count" ? Number(flag.default) : flag.default);
  return option;
}

function addPair(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = pair.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as NAME=value.");
  return { ...earlier, [pair.slice(0, equals)]: pair.slice(equals + 1) };
}

function parseCount(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

function version(): string {
  const manifest = readFileSync(join(__dirname, "../../package.json"), "utf8");
  return (JSON.parse(manifest) as { version: string }).version;
}
