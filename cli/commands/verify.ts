import { existsSync } from "node:fs";
import { records } from "../../syntax/connection";
import type { Context } from "../context";
import { CliError, EXIT, messageOf } from "../errors";
import { count } from "../output";
import { type Finding, PROBES, readCases, ScratchDatabase } from "../verify";
import { formatReport, makeReport, titleOf } from "../verify/report";

const SESSION = `SELECT CURRENT_WAREHOUSE() AS "warehouse", CURRENT_ROLE() AS "role", CURRENT_USER() AS "user",
  CURRENT_ACCOUNT() AS "account", CURRENT_VERSION() AS "version"`;

export async function run(context: Context, files: string[], options: { only?: string; yes?: boolean }): Promise<number> {
  const { out } = context;
  const stack = await context.stack();
  const isWanted = (name: string): boolean => name.toLowerCase().includes(options.only?.toLowerCase() ?? "");
  const modelOptions = { variables: stack.variables };
  const probes = PROBES.filter(({ rule }) => isWanted(rule));
  const cases = readCases(files, existsSync(stack.modelFile) ? stack.modelFile : undefined, modelOptions).filter(({ name }) => isWanted(name));
  if (probes.length + cases.length === 0) throw new CliError(`No probe or case has "${options.only}" in its name.`);

  const [{ version, ...names } = {}] = records(await (await context.connect()).execute(SESSION));
  if (!names.warehouse) throw new CliError("The session has no warehouse. Name one that the role may use in snowflake:warehouse.");
  const scratch = new ScratchDatabase(() => context.connect(), names.warehouse);
  out.progress(
    [
      `dv verify runs ${count(probes.length, "probe")} and ${count(cases.length, "scenario")}, as the role ${names.role}.`,
      `It creates the database ${scratch.name}, with schemas, tables, views, streams and tasks, and drops it again.`,
      "Outside it, only one small file passes through your user stage.",
      `The role needs CREATE DATABASE and EXECUTE TASK on the account, and USAGE on the warehouse ${names.warehouse}, which runs meanwhile.`,
    ].join("\n"),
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
    for (const testCase of cases) for (const mode of testCase.modes) note(await scratch.scenario(testCase, mode, modelOptions));
  });

  const isLocal = stack.target.kind === "local" || names.account === "LOCAL";
  const hidden = Object.entries(isLocal ? {} : names).flatMap(([what, name]) => (name ? [[name, `<${what}>`] as const] : []));
  const target = isLocal ? "the local stand-in, which says nothing about Snowflake" : "Snowflake";
  const report = makeReport(target, version ?? "unknown", findings, new Map(hidden));
  out.result(report, () => formatReport(report));
  return report.failed > 0 ? EXIT.failed : EXIT.done;
}

async function droppingOnInterrupt({ out }: Context, scratch: ScratchDatabase, work: () => Promise<void>): Promise<void> {
  const interrupt = (): void => {
    out.progress(`Interrupted. Dropping ${scratch.name}.`);
    void scratch
      .abandon()
      .catch((error: unknown) => out.progress(messageOf(error)))
      .finally(() => process.exit(EXIT.interrupted));
  };
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  try {
    await work();
  } finally {
    process.off("SIGINT", interrupt).off("SIGTERM", interrupt);
  }
}
