// Rows from elsewhere than a source's table go through the deployed graph too, so they never meet another load.
import { randomUUID } from "node:crypto";
import { INPUT_PREFIX, type RunOptions } from "../../compiler/bookkeeping";
import { compile } from "../../compiler/compile";
import { readEditions } from "../../compiler/deployment/source-edits";
import type { Editions } from "../../compiler/editions/editions";
import { inUtilities, stagingView } from "../../compiler/names";
import type { Plan } from "../../compiler/plan";
import type { Settings } from "../../compiler/settings";
import { objectId } from "../../compiler/sql";
import type { ObjectName, Source } from "../../compiler/vault";
import { type Connection, records } from "../../syntax/connection";
import { quoteName, quoteText } from "../../syntax/quoting";
import { requireClearSight } from "../privacy/sight";
import { Interruption, OperationError } from "../errors";
import { followRun, type RunControl } from "./follow";
import type { OpenVault } from "./open";
import type { RunReport } from "./report";

export function scratchTable(settings: Settings): ObjectName {
  return inUtilities(settings, `${INPUT_PREFIX}${randomUUID().replaceAll("-", "").toUpperCase()}`);
}

/** Such rows are hashed by the model's staging query, so it must be the one that is deployed. Gives its editions. */
export async function requireDeployedStaging(
  connection: Connection,
  modelled: Plan,
  source: Source,
): Promise<Editions> {
  const editions = await readEditions(connection, modelled.vault.settings);
  const plan = editions.has(source.name) ? compile(modelled.vault, {}, editions) : modelled;
  const { database, schema, name } = stagingView(plan.vault.settings, source);
  const planned = plan.views.find((view) => view.role === "staging" && view.name.name === name);
  const shown = await connection.execute(
    `SHOW VIEWS IN SCHEMA ${quoteName(database, schema)} STARTS WITH ${quoteText(name)}`,
  );
  const deployed = records(shown).find((view) => view.name === name)?.text;
  if (planned && deployed?.includes(planned.query)) return editions;
  throw new OperationError(
    `The deployed view ${name} is not what the model says of "${source.label}". Run dv up first.`,
  );
}

/** Runs one source's loaders over the rows of a staging query. */
export async function runOver(
  open: OpenVault,
  control: RunControl,
  stagingQuery: string,
  options: Partial<RunOptions>,
): Promise<RunReport> {
  await requireClearSight(open.connection, open.plan);
  const input = String(objectId(scratchTable(open.plan.vault.settings)));
  await open.connection.execute(`CREATE TRANSIENT TABLE ${input} AS\n${stagingQuery}`);
  const drop = (): Promise<unknown> => open.connection.execute(`DROP TABLE IF EXISTS ${input}`);
  let report: RunReport;
  try {
    report = await followRun(open, control, (runner) => runner.run({ ...options, input }));
  } catch (error) {
    const runGoesOn = error instanceof Interruption && !open.connection.isLocal;
    if (runGoesOn) control.reporter.progress(`The run reads ${input}. Drop that table once it has ended.`);
    // What went wrong first is what the user needs to hear.
    else await drop().catch(() => control.reporter.warn(`${input} is left over, and can be dropped.`));
    throw error;
  }
  await drop();
  return report;
}

/**
 * Old rows may say what a table that is updated in place no longer does. The next run reads such a table whole, and
 * this starts it. Other sources need none.
 */
export async function catchUp(open: OpenVault, control: RunControl, source: Source): Promise<RunReport | undefined> {
  if (!source.updatedInPlace) return undefined;
  control.reporter.progress(`Reading the table of ${source.label} whole, since it says what is true now.`);
  return followRun(open, control, (runner) => runner.run({ source: source.name }));
}
