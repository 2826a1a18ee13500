import { indent, oneLine } from "../../operations/format";
import { testScenarios } from "../../operations/scenarios";
import type { Mode } from "../../operations/scenarios/file";
import type { CaseResult } from "../../operations/scenarios/run-case";
import type { Context } from "../context";
import { EXIT } from "../exit-status";

export async function run(context: Context, paths: string[], options: { mode?: Mode; case?: string }): Promise<number> {
  const { out } = context;
  let previous: string | null = null;
  const onResult = ({ status, name, mode, message }: CaseResult): void => {
    out.print(`${status === "passed" ? "passed" : "FAILED"}  ${oneLine(name)} (${mode})`);
    if (message !== null) out.print(indent(message === previous ? "The same as above." : message, "        "));
    previous = message;
  };
  const report = await testScenarios(paths, { ...options, ...context.flags, onResult, reporter: out });
  out.result(report, `\n${report.passed} passed, ${report.failed} failed.`);
  return report.failed > 0 ? EXIT.failed : EXIT.done;
}
