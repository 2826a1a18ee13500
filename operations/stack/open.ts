import type { Plan } from "../../compiler/plan";
import { QUIET, type Reporter } from "../reporter";
import type { TargetConnection } from "../session";
import { StackContext } from "./context";
import { deployedPlan } from "./deployed-model";
import type { StackOptions } from "./resolve";

export interface OpenStackOptions extends StackOptions {
  /** Goes by the deployed vault of this name or database, and not by a model file. */
  readonly vault?: string;
  readonly reporter?: Reporter;
}

export interface OpenStack {
  /** A session on the stack's account, local or Snowflake. It signs in for its first statement. */
  readonly connection: TargetConnection;
  /** The stack's model, compiled. */
  readonly plan: Plan;
  /** The plan that the stored rows were loaded under, whatever the model file says by now. */
  deployedPlan(): Promise<Plan>;
  /** Ends the session, and lets go of a local account once its runs have ended. */
  close(): Promise<void>;
}

/** Finds a stack and its model as `dv` does. Rejects with a `ModelError` if the model has errors. */
export async function openStack({ reporter = QUIET, ...options }: OpenStackOptions = {}): Promise<OpenStack> {
  const context = new StackContext({ ...options, readsDeployed: true }, reporter);
  try {
    return {
      connection: await context.connection(),
      plan: await context.plan(),
      deployedPlan: () => deployedPlan(context),
      close: () => context.close(),
    };
  } catch (error) {
    await context.close();
    throw error;
  }
}
