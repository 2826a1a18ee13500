import { diagnose } from "../../operations/doctor";
import type { Check } from "../../operations/doctor/check";
import { count, indent } from "../../operations/format";
import type { Context } from "../context";
import { EXIT } from "../exit-status";

const LABELS: Readonly<Record<Check["status"], string>> = { ok: "ok     ", warning: "warning", failed: "FAILED " };

export async function run(context: Context): Promise<number> {
  const checks = await diagnose(context);
  const failures = checks.filter(({ status }) => status === "failed").length;
  const lines = checks.map(({ name, status, message, fix }) => {
    const text = indent([`${name}: ${message}`, ...(fix ? [fix] : [])].join("\n"), " ".repeat(9));
    return `${LABELS[status]}  ${text.trimStart()}`;
  });
  const summary = failures === 0 ? "Everything is in place." : `${count(failures, "check")} failed.`;
  context.out.result({ ok: failures === 0, checks }, [...lines, "", summary].join("\n"));
  return failures > 0 ? EXIT.failed : EXIT.done;
}
