import { existsSync } from "node:fs";
import { records } from "../../syntax/connection";
import type { Context } from "../context";
import { CliError, EXIT, messageOf, UsageError } from "../errors";
import { count } from "../output";
import { type Finding, PROBES, readCases, ScratchDatabase } from "../verify";
import type { Benchmark } from "../verify/benchmarks";
import { formatReport, makeReport, titleOf } from "../verify/report";

interface Options {
  readonly only?: string;
  readonly bench?: boolean;
  readonly keys: number;
  readonly yes?: boolean;
}

const SESSION = `SELECT CURRENT_WAREHOUSE() AS "warehouse", CURRENT_ROLE() AS "role", CURRENT_USER() AS "user",
  CURRENT_ACCOUNT() AS "account", CURRENT_VERSION() AS "version"`;

/** With fewer, the benchmark's shares of changed and new keys come to no row. */
const FEWEST_KEYS = 1000;

export async function run(context: Context, files: string[], options: Options): Promise<number> {
  const { out } = context;
  if (options.keys < FEWEST_KEYS) throw new UsageError(`--keys takes at least ${FEWEST_KEYS}.`);
  const stack = await context.stack();
  const isWanted = (name: string): boolean => name.toLowerCase().includes(options.only?.toLowerCase() ?? "");
  const modelOptions = { variables: stack.variables };
  const probes = PROBES.filter(({ rule }) => isWanted(rule));
  const allCases = readCases(files, existsSync(stack.modelFile) ? stack.modelFile : undefined, modelOptions);
  const cases = allCases.filter(({ name }) => isWanted(name));
  const benchmarks = options.bench ? (await readBenchmarks()).filter(({ name }) => isWanted(name)) : [];
  if (probes.length + cases.length + benchmarks.length === 0)
    throw new CliError(`No check has "${options.only}" in its name.`);

  const [{ version, ...names } = {}] = records(await (await context.connect()).execute(SESSION));
  if (!names.warehouse)
    throw new CliError("The session has no warehouse. Name one that the role may use in snowflake:warehouse.");
  const scratch = new ScratchDatabase(() => context.connect(), names.warehouse);
  out.progress(
    `dv verify runs ${count(probes.length, "probe")} and ${count(cases.length, "scenario")}, as the role ${names.role}.`,
  );
  if (benchmarks.length > 0)
    out.progress(`It also runs ${count(benchmarks.length, "benchmark")} with ${count(options.keys, "key")}.`);
  out.progress(
    `It creates the database ${scratch.name}, with schemas, tables, views, streams and tasks, and drops it again.\n` +
      "Outside it, only one small file passes through your user stage.\n" +
      `The role needs CREATE DATABASE and EXECUTE TASK on the account, and USAGE on the warehouse ${names.warehouse}, which runs meanwhile.`,
  );
  if (stack.target.kind !== "local") await out.confirm("Go ahead?", options.yes);

  const findings: Finding[] = [];
  const note = (finding: Finding): void => {
    findings.push(finding);
    out.progress(`${finding.status === "passed" ? "passed" : "FAILED"}  ${titleOf(finding)}`);
  };
  await droppingOnInterrupt(context, scratch, async () => {
    await scratch.use(async () => {
      for (const [index, probe] of probes.entries()) note(await scratch.probe(probe, `PROBE_${index + 1}`));
    });
    for (const testCase of cases)
      for (const mode of testCase.modes) note(await scratch.scenario(testCase, mode, modelOptions));
    for (const benchmark of benchmarks) note(await benchmark.run(scratch, options.keys));
  });

  const isLocal = stack.target.kind === "local" || version === "local";
  const hidden = Object.entries(isLocal ? {} : names).flatMap(([what, name]) =>
    name ? [[name, `<${what}>`] as const] : [],
  );
  const target = isLocal ? "the local stand-in, which says nothing about Snowflake" : "Snowflake";
  const report = makeReport(target, version ?? "unknown", findings, new Map(hidden));
  out.result(report, () => formatReport(report));
  return report.failed > 0 ? EXIT.failed : EXIT.done;
}

async function readBenchmarks(): Promise<readonly Benchmark[]> {
  return (await import("../verify/benchmarks")).BENCHMARKS;
}

async function droppingOnInterrupt(
  { out }: Context,
  scratch: ScratchDatabase,
  work: () => Promise<void>,
): Promise<void> {
  let isInterrupted = false;
  const interrupt = (): void => {
    // A second signal does not wait for the database to go.
    if (isInterrupted) process.exit(EXIT.interrupted);
    isInterrupted = true;
    out.progress(`Interrupted. Dropping ${scratch.name}.`);
    void scratch
      .abandon()
      .catch((error: unknown) => out.progress(messageOf(error)))
      .finally(() => process.exit(EXIT.interrupted));
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  try {
    await work();
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}
