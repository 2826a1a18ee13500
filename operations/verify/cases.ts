import { requireVault } from "../../compiler/model";
import type { ModelFileOptions } from "../../components/model-file";
import { OperationError } from "../errors";
import { packageFile } from "../installation";
import { type Case, readScenarios } from "../scenarios/file";

/** Our own cases, and those of the user's files. */
export function readCases(
  files: readonly string[],
  defaultModel: string | undefined,
  options: ModelFileOptions,
): Case[] {
  const cases = readScenarios(files, defaultModel);
  for (const { name, readModel } of cases) {
    const { sources } = requireVault(readModel(options));
    const foreign = sources.find(({ origin, stage }) => stage ?? (origin.kind === "table" && !origin.owned));
    if (!foreign) continue;
    throw new OperationError(
      `The case "${name}" would make the ${foreign.stage ? "stage" : "table"} of ${foreign.label}, which lies outside the scratch database. Run it with dv test.`,
    );
  }
  return [...readScenarios([packageFile("operations/verify/scenarios.yaml")]), ...cases];
}
