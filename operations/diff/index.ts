import { compile } from "../../compiler/compile";
import { ask, assess, inspect, prepare } from "../../compiler/deployment";
import { Notes } from "../../compiler/deployment/findings";
import { abreast } from "../../compiler/deployment/probes";
import { guardProviderNames, providerNameRefusals } from "../../compiler/deployment/provider";
import { asFinding, checkSourceTables } from "../../compiler/deployment/source-tables";
import { readStoredVault, type StoredVault } from "../../compiler/deployment/stored-model";
import { checkDefinition, requireVault, type Variables } from "../../compiler/model";
import { Problems } from "../../compiler/model/problems";
import type { Plan } from "../../compiler/plan";
import type { Vault } from "../../compiler/vault";
import { readHarvests } from "../../components/harvest-file";
import { readModelFile } from "../../components/model-file";
import type { Connection } from "../../syntax/connection";
import { quoteName } from "../../syntax/quoting";
import { OperationError, UsageError } from "../errors";
import { compareWithHarvests } from "../sources/check";
import { resolveStack, type StackOptions } from "../stack/resolve";
import { modelOptions } from "../stack/stack";
import { readBase } from "./base";
import { diffVersions, explain, type ModelDiff } from "./compare";
import { withSecrets } from "./secrets";

export interface DiffOptions extends StackOptions {
  /** A model file, a commit or branch of the model's repository, or `REF:PATH`. */
  readonly base: string;
}

/** Compares the stack's model with an earlier one, with no connection, as if every table held rows. */
export function diffModels({ base, ...options }: DiffOptions): ModelDiff {
  if (!base) throw new UsageError("--base must name a model file or a commit, as in --base main.");
  const stack = resolveStack(options);
  const plan = compile(requireVault(readModelFile(stack.modelFile, modelOptions(stack))));
  const earlier = readBase(base, stack, options);
  const notes = new Notes(plan.vault.settings.name);
  if (!earlier) {
    const reason = `${base} does not have this model, so all of it is new. If its file has moved, pass --base ${base}:OLD/PATH.`;
    notes.change("create", reason, "warning");
  }
  const names = stack.target.kind === "local" ? [] : providerNameRefusals(plan);
  const problems = new Problems();
  compareWithHarvests(plan.vault, readHarvests(stack.modelFile), problems);
  const unfit = problems.list(() => ({}), plan.vault.settings.rules).map((problem) => asFinding(problem));
  return diffVersions(earlier, { plan, variables: stack.variables }, [...names, ...unfit, ...notes.findings]);
}

export interface DeployedDiffOptions {
  /** The values of the variables that stand in literals of the sources' SQL. The account does not store them. */
  readonly variables?: Variables;
}

/** Compares a model with the deployed one, and with the rows and drift that the account really has. */
export async function diffDeployed(
  connection: Connection,
  plan: Plan,
  { variables = process.env }: DeployedDiffOptions = {},
): Promise<ModelDiff & { readonly pending: boolean }> {
  const { names, problems, deployment } = await ask(
    connection,
    abreast({ names: guardProviderNames(plan), problems: checkSourceTables(plan.vault), deployment: prepare(plan) }),
  );
  const stored = deployment.live.manifest.deployment && (await readStoredVault(connection, plan.vault.settings));
  if (stored && !stored.isWhole) {
    throw new OperationError(
      "The version that deployed this vault stored no model to compare with. Use dv preview and dv diff until the next dv up.",
    );
  }
  const base = stored && { plan: compile(filledIn(stored, variables)), variables };
  const isDestroyed = deployment.live.gate?.state === "destroyed";
  const before = base && !isDestroyed ? assess(base.plan, await ask(connection, inspect(base.plan))) : undefined;
  const after = {
    ...deployment,
    findings: [...names, ...problems.map((problem) => asFinding(problem)), ...deployment.findings],
  };
  return { ...explain(base, { plan, variables }, before, after), pending: deployment.pending };
}

function filledIn({ definition = "", place }: StoredVault, variables: Variables): Vault {
  const checked = checkDefinition(withSecrets(definition, variables), { database: quoteName(place.database) });
  return { ...requireVault(checked), definition };
}
