import type { Source, Vault } from "../../compiler/vault";
import type { Context } from "../context";
import { OperationError, UsageError } from "../../operations/errors";
import { EXIT } from "../exit-status";
import { lookUp, lookUpPart } from "../../operations/lookup";
import { attend, conclude } from "../../operations/runs/follow";
import { requireDeployedStaging } from "../../operations/runs/input";
import { openForRuns } from "../../operations/runs/open";
import { describeLostStreams, readLostStreams } from "../../operations/runs/streams";

interface Options {
  readonly group?: string;
  readonly rebuild?: string;
  readonly retry?: boolean;
  readonly ticket?: string;
  readonly user?: string;
}

export async function run(context: Context, _args: string[], options: Options): Promise<number> {
  const { group, rebuild, retry, ticket, user } = options;
  if (retry && [group, rebuild, ticket, user].some((option) => option !== undefined)) {
    throw new UsageError("--retry keeps the options of the run that failed, so it takes no others.");
  }
  if (group !== undefined && rebuild !== undefined) throw new UsageError("Pass --group or --rebuild, not both.");
  const vault = await context.vault();
  const source = rebuild === undefined ? undefined : derivedSource(vault, rebuild);
  const open = await openForRuns(context);
  if (source) await requireDeployedStaging(open.connection, await context.plan(), source);
  const known = group === undefined ? undefined : lookUp("deployed group", group, open.graph.groups, (name) => [name]);
  const report = await attend(context, open, (runner) =>
    retry ? runner.retry() : runner.run({ group: known, source: source?.name, ticket, user }),
  );
  const lostStreams = await readLostStreams(open.connection, vault);
  const status = conclude(context, Object.assign(report, { lostStreams }));
  if (lostStreams.length === 0) return status;
  context.out.progress(`Error: ${describeLostStreams(lostStreams)}`);
  return EXIT.failed;
}

function derivedSource({ sources }: Vault, rebuild: string): Source {
  const source = lookUpPart("source", rebuild, sources);
  if (source.origin.kind === "query") return source;
  throw new OperationError(
    `"${source.label}" has no query, so there is no rule to apply again. For old rows, use dv backload.`,
  );
}
