import type { Vault } from "../../compiler/vault";
import { describeFailure } from "../errors";
import { readIdentity } from "../snowflake/identity";
import { keepToPrimaryRole } from "../snowflake/primary-role";
import type { StackContext } from "../stack/context";
import { AccountChecks } from "./account";
import { type Check, failed, ok } from "./check";
import { Privileges } from "./privileges";
import { checkSight } from "./sight";
import { checkNode, checkPulumi } from "./tools";

/** Checks the tools, the stack, the model and the account. */
export async function diagnose(context: StackContext): Promise<Check[]> {
  const checks = [checkNode(), await checkPulumi()];
  /** One failure does not hide the checks that do not depend on it. */
  const attempt = <T>(name: string, work: () => Promise<T>): Promise<T | undefined> =>
    work().catch((error: unknown) => void checks.push(failed(name, describeFailure(error).message)));

  const stack = await attempt("Stack", context.stack);
  if (stack) {
    checks.push(ok("Stack", `${stack.name}, on ${stack.target.kind === "local" ? "the local target" : "Snowflake"}`));
    const vault = await attempt("Model", context.vault);
    if (vault) checks.push(ok("Model", stack.modelFile));
    await attempt("Sign-in", () => checkAccount(context, vault, checks));
  }
  return checks;
}

async function checkAccount(context: StackContext, vault: Vault | undefined, checks: Check[]): Promise<void> {
  const connection = await keepToPrimaryRole(await context.connect());
  const { user, role, warehouse } = await readIdentity(connection);
  checks.push(ok("Sign-in", `${user}, as the role ${role}`));
  const fix = "Name one in snowflake:warehouse, and grant the role USAGE on it.";
  checks.push(
    warehouse ? ok("Warehouse", warehouse) : failed("Warehouse", "The session has none that it may use.", fix),
  );
  if (!vault) return;
  try {
    checks.push(...(await new AccountChecks(connection, await Privileges.of(connection, role ?? "PUBLIC")).of(vault)));
    checks.push(...(await checkSight(connection, await context.plan())));
  } catch (error) {
    checks.push(failed("Privileges", describeFailure(error).message));
  }
}
