// What commands need to know of the vault that is deployed, which may differ from the model at hand.
import { SqlError, type Connection } from "../../syntax/connection";
import { NO_SUCH_OBJECT } from "./blocks";
import type { Gate } from "./gate";
import { gateQuestion, manifestQuestion } from "./inspect";
import { parseManifest, type DeployedObject, type DeploymentFacts, type Place } from "./manifest";
import { ask, together } from "./probes";

export interface DeployedVault extends Pick<DeploymentFacts, "mode" | "paused" | "sources"> {
  /** Anything but `open` means that a deployment is under way or did not finish. */
  readonly state: Exclude<Gate["state"], "destroyed">;
  /** In upper case. */
  readonly groups: readonly string[];
  /** Each after its predecessors, the first graph's root first. */
  readonly tasks: readonly DeployedObject[];
  readonly streams: readonly DeployedObject[];
}

/** Gives `undefined` where no deployment has finished, or the vault was destroyed. */
export async function readDeployed(connection: Connection, place: Place): Promise<DeployedVault | undefined> {
  const questions = together({ rows: manifestQuestion(place), gate: gateQuestion(place) });
  const stored = await ask(connection, questions).catch((error: unknown) => {
    if (error instanceof SqlError && Number(error.code) === NO_SUCH_OBJECT) return undefined;
    throw error;
  });
  const state = stored?.gate[0]?.state ?? "closed";
  const { deployment, objects } = parseManifest(place, stored?.rows ?? []);
  if (!deployment || state === "destroyed") return undefined;
  const { mode, paused, sources } = deployment.facts;
  return {
    mode,
    paused,
    sources,
    state,
    groups: [...new Set(sources.flatMap(({ group }) => group?.toUpperCase() ?? []))],
    tasks: objects.filter(({ kind }) => kind === "task"),
    streams: objects.filter(({ kind }) => kind === "stream"),
  };
}
