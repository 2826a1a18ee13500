import { checkRunRequest, runGraph, type RunRequest } from "../../operations/runs";
import { describeLostStreams } from "../../operations/runs/streams";
import type { Context } from "../context";
import { EXIT } from "../exit-status";
import { printRun } from "../run-summary";

export async function run(context: Context, _args: string[], request: RunRequest): Promise<number> {
  checkRunRequest(request);
  const result = await runGraph(await context.connection(), await context.plan(), request, context);
  const status = printRun(context.out, result);
  if (result.lostStreams.length === 0) return status;
  context.out.progress(`Error: ${describeLostStreams(result.lostStreams)}`);
  return EXIT.failed;
}
