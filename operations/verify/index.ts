import { existsSync } from "node:fs";
import { OperationError } from "../errors";
import type { Case } from "../scenarios/file";
import type { Stack } from "../stack";
import { type Benchmark, BENCHMARKS } from "./benchmarks/findings";
import { readCases } from "./cases";
import { PROBES } from "./probes";
import type { Probe } from "./probes/probe";
import type { Finding } from "./report";
import type { ScratchDatabase } from "./scratch-database";

export interface Checks {
  readonly probes: readonly Probe[];
  readonly cases: readonly Case[];
  readonly benchmarks: readonly Benchmark[];
}

/** The probes, scenarios and benchmarks with this text in their name. */
export async function chooseChecks(
  { modelFile, variables }: Stack,
  files: readonly string[],
  { only = "", bench }: { readonly only?: string; readonly bench?: boolean },
): Promise<Checks> {
  const isWanted = (name: string): boolean => name.toLowerCase().includes(only.toLowerCase());
  const cases = readCases(files, existsSync(modelFile) ? modelFile : undefined, { variables });
  const checks = {
    probes: PROBES.filter(({ rule }) => isWanted(rule)),
    cases: cases.filter(({ name }) => isWanted(name)),
    benchmarks: BENCHMARKS.filter(({ name }) => bench && isWanted(name)),
  };
  if (Object.values(checks).some((chosen) => chosen.length > 0)) return checks;
  throw new OperationError(`No check has "${only}" in its name.`);
}

/** Runs them one by one, and gives each finding as it is made. */
export async function runChecks(
  scratch: ScratchDatabase,
  checks: Checks,
  { variables, keys }: Pick<Stack, "variables"> & { readonly keys: number },
  note: (finding: Finding) => void,
): Promise<void> {
  await scratch.use(async () => {
    for (const [index, probe] of checks.probes.entries()) note(await scratch.probe(probe, `PROBE_${index + 1}`));
  });
  for (const testCase of checks.cases)
    for (const mode of testCase.modes) note(await scratch.scenario(testCase, mode, { variables }));
  for (const benchmark of checks.benchmarks) note(await benchmark.run(scratch, keys));
}
