import type { Vault } from "../../compiler/vault";
import type { Context } from "../context";
import { AccountChecks } from "../../operations/doctor/account";
import { type Check, failed, ok } from "../../operations/doctor/check";
import { Privileges } from "../../operations/doctor/privileges";
import { checkNode, checkPulumi } from "../../operations/doctor/tools";
import { describeFailure } from "../../operations/errors";
import { EXIT } from "../exit-status";
import { count, indent } from "../../operations/format";
import { readIdentity } from "../../operations/snowflake/identity";
import { keepToPrimaryRole } from "../../operations/snowflake/primary-role";

const LABELS: Readonly<Record<Check["status"], string>> = { ok: "ok     ", warning: "warning", failed: "FAILED " };

export async function run(context: Context): Promise<number> {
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

  const failures = checks.filter(({ status }) => status === "failed").length;
  const lines = checks.map(({ name, status, message, fix }) => {
    const text = indent([`${name}: ${message}`, ...(fix ? [fix] : [])].join("\n"), " ".repeat(9));
    return `${LABELS[status]}  ${text.trimStart()}`;
  });
  const summary = failures === 0 ? "Everything is in place." : `${count(failures, "check")} failed.`;
  context.out.result({ ok: failures === 0, checks }, [...lines, "", summary].join("\n"));
  return failures > 0 ? EXIT.failed : EXIT.done;
}

async function checkAccount(context: Context, vault: Vault | undefined, checks: Check[]): Promise<void> {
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
  } catch (error) {
    checks.push(failed("Privileges", describeFailure(error).message));
  }
}
