// The model of a vault that a program deploys: it has no file, so it is read from the vault's manifest.
import { existsSync } from "node:fs";
import { compile } from "../../compiler/compile";
import { withReadOnly } from "../../compiler/deployment/left-tables";
import { MANIFEST } from "../../compiler/deployment/manifest";
import { readStoredVault, type StoredVault } from "../../compiler/deployment/stored-model";
import type { Plan } from "../../compiler/plan";
import type { Vault } from "../../compiler/vault";
import { type Connection, records } from "../../syntax/connection";
import { OperationError } from "../errors";
import { isOutline } from "../vault-parts";
import type { StackContext } from "./context";

/** The deployed vault, if the stack has no model file, one that only says where the vault is, or `--vault` was given. */
export async function vaultInPlaceOfFile(context: StackContext): Promise<Vault | undefined> {
  const { request } = context;
  const { modelFile, project } = await context.stack();
  const hasNoFile = request.model === undefined && project !== undefined && !existsSync(modelFile);
  if (request.vault !== undefined || hasNoFile) return (await findVault(context)).vault();

  const { vault: written } = await context.checked();
  if (!written || !isOutline(written) || !(await context.hasAccount())) return undefined;
  const stored = await readStoredVault(await context.connection(), written.settings);
  return stored?.isWhole ? stored.vault() : undefined;
}

/** For work on stored rows. Those were loaded under the deployed model, whatever the file says by now. */
export async function deployedPlan(context: StackContext): Promise<Plan> {
  const { plan, differs, unknownTables } = await compare(context);
  withTables(plan);
  if (unknownTables.length > 0) {
    context.reporter.warn(`The model lacks these deployed tables, so they are left out: ${unknownTables.join(", ")}.`);
  } else if (differs)
    context.reporter.warn("The model file differs from what is deployed. This is about the deployed vault.");
  return plan;
}

export async function differsFromDeployed(context: StackContext): Promise<boolean> {
  return (await compare(context)).differs;
}

/** The plan is the deployed one where a model is stored. Else the manifest at least lists the tables. */
async function compare(
  context: StackContext,
): Promise<{ plan: Plan; differs: boolean; unknownTables: readonly string[] }> {
  const written = await context.plan();
  const { settings, definition } = written.vault;
  const isRead = (await context.deployedVault()) === undefined && (await context.hasAccount());
  const stored = isRead ? await readStoredVault(await context.connection(), settings) : undefined;
  if (stored?.isWhole) {
    const vault = stored.vault();
    const modelled = stored.left.size > 0 ? compile(withReadOnly(written.vault, stored.left)) : written;
    const plan = vault.definition === definition ? modelled : compile(vault);
    return { plan, differs: layoutOf(plan) !== layoutOf(modelled), unknownTables: [] };
  }
  const modelled = new Set(written.tables.map(({ name }) => name.name));
  const unknownTables = stored?.tables.filter((name) => !modelled.has(name)) ?? [];
  return { plan: written, differs: unknownTables.length > 0, unknownTables };
}

/** Refuses a model that would give an empty answer about a vault that is not empty. */
export function withTables(plan: Plan): Plan {
  if (!isOutline(plan.vault)) return plan;
  throw new OperationError(
    `There is no model to go by: the one at hand has no source and no table, and none is stored in ${plan.vault.settings.database}. ` +
      "If an earlier version deployed the vault, deploy it once with this one, or pass --model with the whole model.",
  );
}

function layoutOf({ tables }: Plan): string {
  return JSON.stringify(
    tables
      .map(({ name, columns }) => JSON.stringify([name, columns.map((column) => [column.name, column.type])]))
      .sort(),
  );
}

async function findVault(context: StackContext): Promise<StoredVault> {
  const { name: stack, project, modelFile } = await context.stack();
  const chosen = context.request.vault;
  const all = (await context.hasAccount()) ? await storedVaults(await context.connection()) : [];
  const [found, ...others] = all.filter((each) =>
    chosen === undefined ? each.owner?.startsWith(`urn:pulumi:${stack}::${project?.name}::`) : isNamed(each, chosen),
  );
  if (found && others.length === 0) return found;
  const choices = (found ? [found, ...others] : all).map(({ place, name }) => `${place.database}.${name}`).join(", ");
  if (found) throw new OperationError(`Several vaults fit: ${choices}. Choose one with --vault.`);
  const problem =
    chosen === undefined
      ? `The file ${modelFile} does not exist, and the stack ${stack} has deployed no vault that this role can read.`
      : `No vault that this role can read is named "${chosen}".`;
  throw new OperationError(
    `${problem} ${choices ? `--vault takes ${choices}.` : "Deploy one first, or pass --model."}`,
  );
}

function isNamed({ name, place: { database } }: StoredVault, chosen: string): boolean {
  return [name, database, `${database}.${name}`].some((each) => each.toUpperCase() === chosen.toUpperCase());
}

export async function storedVaults(connection: Connection): Promise<StoredVault[]> {
  const found: StoredVault[] = [];
  for (const row of records(await connection.execute(`SHOW TERSE TABLES LIKE '${MANIFEST}' IN ACCOUNT`))) {
    if (row.name !== MANIFEST) continue;
    const schema = row.schema_name ?? "";
    const schemas = { landing: schema, staging: schema, vault: schema, utilities: schema };
    const stored = await readStoredVault(connection, { database: row.database_name ?? "", schemas });
    if (stored) found.push(stored);
  }
  return found;
}
