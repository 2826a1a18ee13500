import { compile } from "../compiler/compile";
import { checkModel, requireVault } from "../compiler/model";
import type { Plan } from "../compiler/plan";
import type { LocalAccount } from "../local";
import { runVault, type RunResult, type TargetConnection } from "../operations";
import { inMemory } from "../operations/scenarios/in-memory";
import { deployPlan } from "../operations/scenarios/sandbox";

export interface LocalVault {
  readonly account: LocalAccount;
  readonly connection: TargetConnection;
  readonly plan: Plan;
  /** As `dv run` does. Rejects if the run fails. */
  run(): Promise<RunResult>;
}

/** Unlike a test's vault, it has the warehouses and the schedule that its model gives it. */
export async function withVault<T>(
  model: object,
  settings: object,
  work: (vault: LocalVault) => Promise<T>,
): Promise<T> {
  const plan = compile(
    requireVault(checkModel({ vault: { name: "bench", database: "BENCH", ...settings }, ...model }, {})),
  );
  const place = await inMemory();
  const connection = Object.assign(place.connection, { isLocal: true });
  const run = async (): Promise<RunResult> => {
    const result = await runVault(connection, plan);
    if (result.status === "failed") throw new Error(result.tasks.flatMap(({ error }) => error ?? []).join("\n"));
    return result;
  };
  try {
    await deployPlan(connection, plan);
    return await work({ account: place.account, connection, plan, run });
  } finally {
    await place.close();
  }
}
