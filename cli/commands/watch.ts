import { setTimeout as sleep } from "node:timers/promises";
import { inUtilities } from "../../compiler/names";
import { OperationError } from "../../operations/errors";
import { readDeployedGraph } from "../../operations/runs/deployed-graph";
import { openForRuns } from "../../operations/runs/open";
import { Runner } from "../../operations/runs/runner";
import { describeLostStreams, readLostStreams } from "../../operations/runs/streams";
import type { Connection } from "../../syntax/connection";
import type { Context } from "../context";
import { formatRun } from "../run-summary";
import { STOP_SIGNALS, stoppable } from "../signals";

const PAUSE_MS = 500;
const PAUSES_PER_STREAM_CHECK = 20;

export async function run(context: Context): Promise<void> {
  const { out } = context;
  if (!(await context.isLocal())) {
    throw new OperationError("Snowflake runs its own scheduler, so dv watch is for local stacks. See dv status.");
  }
  const { connection, graph } = await openForRuns(await context.connection(), await context.plan());
  const vault = await context.vault();
  const { database, schema, name } = inUtilities(vault.settings, graph.root.name);
  const isOurs = (root: readonly string[]): boolean => root[0] === database && root[1] === schema && root[2] === name;
  const scheduler = await (await context.localAccount()).scheduler();

  await stoppable(STOP_SIGNALS, async (stop) => {
    let told = "";
    let pauses = 0;
    let warned = "";
    while (!stop.aborted) {
      const outlook = describeOutlook((await scheduler.upcoming()).find(({ root }) => isOurs(root)));
      if (outlook !== told) out.progress(outlook);
      told = outlook;
      for (const finished of await scheduler.runDue()) {
        if (isOurs(finished.root)) await report(context, connection, finished.groupId);
        else out.progress(`${finished.root.join(".")}: ${finished.error ?? finished.state.toLowerCase()}`);
      }
      if (pauses++ % PAUSES_PER_STREAM_CHECK === 0) {
        const lost = await readLostStreams(connection, vault);
        const warning = lost.length > 0 ? describeLostStreams(lost) : "";
        if (warning && warning !== warned) out.warn(warning);
        warned = warning;
      }
      await sleep(PAUSE_MS, undefined, { signal: stop }).catch(() => undefined);
    }
  });
}

function describeOutlook(root: { next?: Date } | undefined): string {
  if (!root) return "Watching, but the graph is suspended. dv status says why. Ctrl-C stops.";
  if (root.next) return `Watching. The next run is at ${root.next.toISOString()}; dv run loads at once. Ctrl-C stops.`;
  return "Watching for new rows. Land a file in another terminal. Ctrl-C stops.";
}

/** The graph is read afresh, since it may have been deployed again while we watched. */
async function report(context: Context, connection: Connection, runId: string): Promise<void> {
  const plan = await context.plan();
  const runner = new Runner(connection, plan.vault.settings, await readDeployedGraph(connection, plan));
  const run = await runner.reportOn(runId);
  if (context.out.json) context.out.verbatim(`${JSON.stringify(run)}\n`);
  else context.out.print(`${formatRun(run)}\n`);
}
