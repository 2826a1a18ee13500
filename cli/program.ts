import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import type { CommandSpec, Flag } from "./command";
import { COMMANDS, VAULT } from "./command-table";
import { Context } from "./context";
import { describeFailure, Interruption, UsageError } from "../operations/errors";
import { EXIT } from "./exit-status";
import { version } from "../operations/installation";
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

  const act: Action = async (run, command) => {
    exitCode = await runCommand(run, command, out);
  };
  for (const [heading, specs] of Object.entries(COMMANDS)) {
    for (const spec of specs) register(program, spec, act).helpGroup(`${heading}:`);
  }

  try {
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    return report(error, out);
  }
}

type Run = NonNullable<CommandSpec["run"]>;
type Action = (run: Run, command: Command) => Promise<void>;

function register(parent: Command, spec: CommandSpec, act: Action): Command {
  const command = parent.command(spec.usage, { isDefault: spec.isDefault }).description(spec.help);
  command.allowUnknownOption(spec.takesFreeText ?? false);
  command.showHelpAfterError(`See dv ${parent.parent ? `${parent.name()} ` : ""}${command.name()} --help.`);
  for (const flag of spec.flags ?? []) command.addOption(toOption(flag));
  for (const child of spec.commands ?? []) register(command, child, act);
  if (spec.examples) command.addHelpText("after", `\nExamples:\n  ${spec.examples.join("\n  ")}`);
  const { run } = spec;
  return run ? command.action(() => act(run, command)) : command;
}

async function runCommand(run: Run, command: Command, out: Output): Promise<number> {
  const { model, stack, var: vars = {}, vault } = command.optsWithGlobals();
  const readsDeployed = [command, command.parent].some((each) =>
    each?.options.some(({ flags }) => flags === VAULT.usage),
  );
  const context = new Context({ model, stack, vars, vault, readsDeployed }, out);
  let status: unknown;
  try {
    status = await run(context, command);
  } catch (error) {
    // Closing a local account waits for its runs, which is what the user has just declined to do.
    if (!(error instanceof Interruption)) await context.close().catch(() => undefined);
    throw error;
  }
  await context.close();
  return typeof status === "number" ? status : EXIT.done;
}

function report(error: unknown, out: Output): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === EXIT.done) return EXIT.done;
    const message = error.code === "commander.help" ? "Name a command." : error.message.replace(/^error: /, "");
    out.result({ error: message }, "");
    return EXIT.usage;
  }
  const { message, details } = describeFailure(error);
  out.progress(`Error: ${message}`);
  out.result({ error: message, ...details }, "");
  if (error instanceof Interruption) return EXIT.interrupted;
  return error instanceof UsageError ? EXIT.usage : EXIT.failed;
}

function toOption(flag: Flag): Option {
  const option = new Option(flag.usage, flag.help);
  if (flag.choices) option.choices(flag.choices);
  if (flag.kind === "list") option.argParser((value, earlier: string[] = []) => [...earlier, value]);
  if (flag.kind === "pairs") option.argParser(addPair);
  if (flag.kind === "count") option.argParser((text) => parseCount(text, flag));
  if (flag.default !== undefined) option.default(flag.kind === "count" ? Number(flag.default) : flag.default);
  return option;
}

function addPair(pair: string, earlier: Record<string, string> = {}): Record<string, string> {
  const equals = pair.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as NAME=value.");
  return { ...earlier, [pair.slice(0, equals)]: pair.slice(equals + 1) };
}

function parseCount(text: string, { least = 0, most = Infinity }: Flag): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  if (Number(text) < least) throw new InvalidArgumentError(`It must be at least ${least}.`);
  if (Number(text) > most) throw new InvalidArgumentError(`It must be at most ${most}.`);
  return Number(text);
}
