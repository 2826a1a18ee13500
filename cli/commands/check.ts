import { formatProblem, isError, type Problem, type Section } from "../../compiler/model";
import type { Vault } from "../../compiler/vault";
import type { Context } from "../context";
import { EXIT } from "../exit-status";
import { count } from "../../operations/format";
import { type CheckOptions, checkWithSources } from "../../operations/sources/check";

const NOUNS: Record<Section, string> = {
  sources: "source",
  hubs: "hub",
  links: "link",
  satellites: "satellite",
  references: "reference table",
  pits: "PIT",
  bridges: "bridge",
  dimensions: "dimension",
  facts: "fact",
};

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
  const contents = (Object.keys(NOUNS) as Section[])
    .filter((section) => vault[section].length > 0)
    .map((section) => count(vault[section].length, NOUNS[section]));
  return `The model is valid${problems.length > 0 ? `, with ${warnings}` : ""}: ${contents.join(", ") || "it is empty"}.`;
}
