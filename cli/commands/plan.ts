import type { Context } from "../context";
import { drawGraphs, mermaid, outline } from "../drawing";

export async function run(context: Context, _args: string[], options: { mermaid?: boolean }): Promise<void> {
  const plan = await context.plan();
  const graphs = outline(plan);
  context.out.result({ graphs, mermaid: options.mermaid ? mermaid(graphs) : undefined }, () =>
    options.mermaid ? mermaid(graphs) : drawGraphs(plan),
  );
}
