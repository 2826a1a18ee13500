import { messageOf, OperationError } from "../../operations/errors";
import { count } from "../../operations/format";
import { readIdentity } from "../../operations/snowflake/identity";
import { type Checks, chooseChecks, runChecks } from "../../operations/verify";
import { FULL_SIZE } from "../../operations/verify/benchmarks";
import { type Finding, formatReport, makeReport, titleOf } from "../../operations/verify/report";
import { ScratchDatabase } from "../../operations/verify/scratch-database";
import type { Context } from "../context";
import { EXIT } from "../exit-status";
import type { Output } from "../output";
import { STOP_SIGNALS } from "../signals";

interface Options {
  readonly only?: string;
  readonly bench?: boolean;
  readonly keys?: number;
  readonly yes?: boolean;
}

export async function run(context: Context, files: string[], options: Options): Promise<number> {
  const { out } = context;
  const { keys = FULL_SIZE } = options;
  if (options.keys !== undefined && !options.bench) out.warn("--keys does nothing without --bench.");
  const { variables, target } = await context.stack();
  const checks = await chooseChecks(await context.stack(), files, options);

  const { version, ...names } = await readIdentity(await context.connect());
  if (!names.warehouse)
    throw new OperationError("The session has no warehouse. Name one that the role may use in snowflake:warehouse.");
  const scratch = new ScratchDatabase(() => context.connect(), names.warehouse);
  out.progress(announcement(checks, keys, scratch, names.role ?? "PUBLIC"));
  if (target.kind !== "local") await out.confirm("Go ahead?", options.yes);

  const findings: Finding[] = [];
  const note = (finding: Finding): void => {
    findings.push(finding);
    out.progress(`${finding.status === "passed" ? "passed" : "FAILED"}  ${titleOf(finding)}`);
  };
  await droppingOnInterrupt(out, scratch, () => runChecks(scratch, checks, { variables, keys }, note));

  const isLocal = target.kind === "local" || version === "local";
  const hidden = Object.entries(isLocal ? {} : names).flatMap(([what, name]) =>
    name ? [[name, `<${what}>`] as const] : [],
  );
  const tried = isLocal ? "the local stand-in, which says nothing about Snowflake" : "Snowflake";
  const report = makeReport(tried, version ?? "unknown", findings, new Map(hidden));
  out.result(report, () => formatReport(report));
  return report.failed > 0 ? EXIT.failed : EXIT.done;
}

function announcement(
  { probes, cases, benchmarks }: Checks,
  keys: number,
  scratch: ScratchDatabase,
  role: string,
): string {
  return [
    `dv verify runs ${count(probes.length, "probe")} and ${count(cases.length, "scenario")}, as the role ${role}.`,
    ...(benchmarks.length > 0
      ? [`It also runs ${count(benchmarks.length, "benchmark")} with ${count(keys, "key")}.`]
      : []),
    `It creates the database ${scratch.name}, with schemas, tables, views, streams and tasks, and drops it again.`,
    "Outside it, only one small file passes through your user stage.",
    `The role needs CREATE DATABASE and EXECUTE TASK on the account, and USAGE on the warehouse ${scratch.warehouse}, which runs meanwhile.`,
  ].join("\n");
}

async function droppingOnInterrupt(out: Output, scratch: ScratchDatabase, work: () => Promise<void>): Promise<void> {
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
  for (const signal of STOP_SIGNALS) process.on(signal, interrupt);
  try {
    await work();
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}
