import { formatProblem, isError, type Problem } from "../../compiler/model";
import type { Vault } from "../../compiler/vault";
import type { Context } from "../context";
import { EXIT } from "../exit-status";
import { count } from "../../operations/format";
import { type CheckOptions, checkWithSources } from "../../operations/sources/check";

export async function run(context: Context, _args: string[], options: CheckOptions): Promise<number> {
  const { vault } = await context.checked();
  const problems = await checkWithSources(context, options);
  const fails = problems.some((problem) => options.strict || isError(problem));
  context.out.result({ problems }, () => [...problems.map(formatProblem), verdict(vault, problems, fails)].join("\n"));
  return fails ? EXIT.failed : EXIT.done;
}

function verdict(vault: Vault | undefined, problems: readonly Problem[], fails: boolean): string {
  const errors = problems.filter(isError).length;
  const warnings = count(problems.length - errors, "warning");
  if (!vault || errors > 0) return `${count(errors, "error")}, ${warnings}.`;
  if (fails) return `${warnings}, which --strict does not allow.`;
  const { sources, hubs, links, satellites, references, pits, bridges } = vault;
  const parts = { source: sources, hub: hubs, link: links, satellite: satellites, "reference table": references };
  const contents = Object.entries({ ...parts, PIT: pits, bridge: bridges })
    .filter(([, list]) => list.length > 0)
    .map(([noun, list]) => count(list.length, noun));
  return `The model is valid${problems.length > 0 ? `, with ${warnings}` : ""}: ${contents.join(", ") || "it is empty"}.`;
}
