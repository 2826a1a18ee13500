import { formatProblem, isError, ModelError, type Problem, Problems } from "../../compiler/model";
import { tableLabel } from "../../compiler/model/identifiers";
import { compareLayout, type ForeignSource, foreignSources } from "../../compiler/model/layouts";
import type { Vault } from "../../compiler/vault";
import { type Harvest, isSameTable, readHarvests } from "../../components/harvest-file";
import type { Connection } from "../../syntax/connection";
import { OperationError } from "../errors";
import { count } from "../format";
import { keepToPrimaryRole } from "../snowflake/primary-role";
import type { StackContext } from "../stack/context";
import { describeTable } from "./describe";

export interface CheckOptions {
  /** Read the real tables. */
  readonly live?: boolean;
  /** The id of a harvest to prefer, or `latest`. Only the tables that it lacks are then read. */
  readonly harvest?: string;
  readonly strict?: boolean;
}

export const LATEST = "latest";

function harvestsNamed(harvests: readonly Harvest[], id: string): readonly Harvest[] {
  const named = harvests.filter((harvest) => id === LATEST || harvest.id === id);
  if (named.length > 0 || id === LATEST) return named;
  const known = harvests.map((harvest) => harvest.id).slice(-10);
  throw new OperationError(
    `No harvest has the id "${id}". ${known.length > 0 ? `Use ${known.join(", ")}.` : "Run dv harvest."}`,
  );
}

/** Compares each source with the latest harvest that has its table. Gives the sources that none has. */
export function compareWithHarvests(
  { sources }: Vault,
  harvests: readonly Harvest[],
  problems: Problems,
): ForeignSource[] {
  const saved = harvests.flatMap((each) => each.layouts.map((layout) => ({ ...layout, id: each.id })));
  return foreignSources(sources).filter((source) => {
    const layout = saved.findLast(({ table }) => isSameTable(table, source.table));
    if (layout) compareLayout(source, layout.columns, ` in the harvest ${layout.id}`, problems);
    return !layout;
  });
}

/** The model's own problems, and those against its source tables. Without an option, this does not connect. */
export async function checkWithSources(
  context: StackContext,
  { live, harvest }: CheckOptions,
): Promise<readonly Problem[]> {
  const { vault, problems: own, locate } = await context.checked();
  const sources = foreignSources(vault?.sources ?? []);
  if (!vault || (sources.length === 0 && harvest === undefined)) return own;
  const id = harvest ?? (live ? undefined : LATEST);
  const harvests = id === undefined ? [] : harvestsNamed(readHarvests((await context.stack()).modelFile), id);
  const problems = new Problems();
  const unsaved = compareWithHarvests(vault, harvests, problems);
  let connection: Connection | undefined;
  for (const source of live || harvest !== undefined ? unsaved : []) {
    context.reporter.activity(`Reading ${tableLabel(source.table)}`);
    connection ??= await keepToPrimaryRole(await context.connect());
    compareLayout(source, await describeTable(connection, source.table), "", problems);
  }
  await connection?.close();
  return [...own, ...problems.list(locate, vault.settings.rules)];
}

/** What a deployment runs first. It stops on errors, and under `--strict` on warnings. */
export async function requireSoundModel(context: StackContext, options: CheckOptions): Promise<void> {
  const problems = await checkWithSources(context, { ...options, live: true });
  if (problems.some(isError)) throw new ModelError(problems);
  for (const problem of problems) context.reporter.progress(formatProblem(problem));
  if (options.strict && problems.length > 0) {
    throw new OperationError(
      `The model has ${count(problems.length, "warning")}, which --strict does not allow. Nothing was changed.`,
      { problems },
    );
  }
}
