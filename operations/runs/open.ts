import type { Plan } from "../../compiler/plan";
import { OperationError } from "../errors";
import type { TargetConnection } from "../session";
import { type DeployedGraph, readDeployedGraph, UNFINISHED_DEPLOYMENT } from "./deployed-graph";

export interface OpenVault {
  readonly connection: TargetConnection;
  readonly plan: Plan;
  readonly graph: DeployedGraph;
}

/** Reads the graph of a vault that can be run, or says why it cannot. */
export async function openForRuns(connection: TargetConnection, plan: Plan): Promise<OpenVault> {
  refuseIfNothingLoads(plan);
  const graph = await readDeployedGraph(connection, plan);
  if (!graph.isWhole) throw new OperationError(UNFINISHED_DEPLOYMENT);
  return { connection, plan, graph };
}

export function refuseIfNothingLoads({ vault, graphs }: Plan): void {
  if (!vault.settings.readOnly || graphs.length > 0) return;
  throw new OperationError(
    "This vault is read-only (vault.readOnly): somebody else loads it, so there is nothing to run.",
  );
}
