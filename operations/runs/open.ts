import type { Plan } from "../../compiler/plan";
import type { Connection } from "../../syntax/connection";
import type { Context } from "../../cli/context";
import { OperationError } from "../errors";
import { type DeployedGraph, readDeployedGraph } from "./deployed-graph";
import { UNFINISHED_DEPLOYMENT } from "../../cli/run-summary";

export interface OpenVault {
  readonly connection: Connection;
  readonly graph: DeployedGraph;
}

/** Connects to a vault that can be run, or says why it cannot. */
export async function openForRuns(context: Context): Promise<OpenVault> {
  const plan = await context.plan();
  refuseIfNothingLoads(plan);
  const connection = await context.connect();
  const graph = await readDeployedGraph(connection, plan);
  if (!graph.isWhole) throw new OperationError(UNFINISHED_DEPLOYMENT);
  return { connection, graph };
}

export function refuseIfNothingLoads({ vault, graphs }: Plan): void {
  if (!vault.settings.readOnly || graphs.length > 0) return;
  throw new OperationError(
    "This vault is read-only (vault.readOnly): somebody else loads it, so there is nothing to run.",
  );
}
