import { diffModels } from "../../operations/diff";
import type { ModelDiff } from "../../operations/diff/compare";
import { formatDiff, formatDiffAsMarkdown } from "../../operations/diff/format";
import type { Context } from "../context";
import { EXIT } from "../exit-status";

export interface DiffFormat {
  readonly markdown?: boolean;
  readonly sql?: boolean;
}

export async function run(context: Context, _args: string[], options: DiffFormat & { base?: string }): Promise<number> {
  const { model, stack, vars } = context.flags;
  return printDiff(context, diffModels({ model, stack, vars, base: options.base ?? "" }), options);
}

/** Gives the exit status. */
export function printDiff({ out }: Context, diff: ModelDiff, { markdown, sql = false }: DiffFormat): number {
  if (markdown && !out.json) out.verbatim(formatDiffAsMarkdown(diff));
  else out.result(diff, () => formatDiff(diff, sql));
  return diff.refusals.length > 0 ? EXIT.failed : EXIT.done;
}
