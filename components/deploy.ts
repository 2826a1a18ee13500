// Reads the account through the provider, and makes the vault's resources unless a guard refuses.
import * as pulumi from "@pulumi/pulumi";
import { Execute } from "@pulumi/snowflake";
import { compile } from "../compiler/compile";
import { assess, DeploymentRefused, formatFinding, prepare, refusalOf } from "../compiler/deployment";
import type { Deployment, Finding } from "../compiler/deployment";
import type { AssessOptions } from "../compiler/deployment/assess";
import { KEEP } from "../compiler/deployment/blocks";
import { NOTHING_DEPLOYED } from "../compiler/deployment/live";
import { abreast, UnreadableAccount, type Answer, type Inquiry } from "../compiler/deployment/probes";
import { guardProviderNames } from "../compiler/deployment/provider";
import { asFinding, checkSourceTables } from "../compiler/deployment/source-tables";
import type { Plan } from "../compiler/plan";
import type { CompleteVault, Declaration, Outcome } from "./declaration";
import type { ToInput } from "./objects";
import { valueOf } from "./outputs";
import { createResources } from "./resources";

export async function deploy(declaration: Declaration, complete: CompleteVault): Promise<Outcome> {
  try {
    const { deployment, toInput } = await readAccount(declaration, complete);
    const { findings } = deployment;
    const refusal = refusalOf(findings);
    if (refusal) throw refusal;
    await announce(deployment, complete.draft.warnings, declaration.component);
    return { findings, resources: createResources(declaration, complete, deployment, toInput) };
  } catch (error) {
    const { message, stack } = error as Error;
    const known = error instanceof DeploymentRefused || error instanceof UnreadableAccount;
    await abort(declaration, known || pulumi.RunError.isInstance(error) ? message : (stack ?? message));
    return { findings: error instanceof DeploymentRefused ? error.findings : [] };
  }
}

/**
 * Pulumi deletes what a program has not registered, and an error that a program only logs or throws late does not stop
 * that everywhere. A resource that fails its check does, in a preview too, and before it can change anything.
 */
export async function abort({ name, component }: Declaration, reason: string): Promise<void> {
  await pulumi.log.error(reason, component);
  // It lacks its `execute`.
  class Refusal extends pulumi.CustomResource {}
  new Refusal("snowflake:index/execute:Execute", `${name}-is-refused`, { revert: KEEP }, { parent: component });
}

async function readAccount(
  declaration: Declaration,
  { draft, draftPlan }: CompleteVault,
): Promise<{ deployment: Deployment; toInput: ToInput }> {
  const names = pulumi.all([...draft.outputs]);
  const values = await valueOf<string[]>(names);
  if (values) {
    const toInput: ToInput = (await pulumi.isSecret(names)) ? (text) => pulumi.secret(text) : (text) => text;
    const plan = values.length === 0 ? draftPlan : compile(await draft.resolve(values));
    const owner = await valueOf<string>(declaration.component.urn);
    const options = { owner, aliased: declaration.aliased, clock: Math.floor(Date.now() / 1000) };
    const deployment = await throughProvider(checkAndPrepare(plan, options, declaration), declaration, toInput);
    if (deployment) return { deployment, toInput };
  }
  // A preview that does not know the database or the provider yet can still show which resources there will be.
  const deployment = { ...assess(draftPlan, NOTHING_DEPLOYED), findings: [] };
  return { deployment, toInput: () => pulumi.runtime.unknownValue };
}

function* checkAndPrepare(plan: Plan, options: AssessOptions, { waits }: Declaration): Inquiry<Deployment> {
  const checksSources = new pulumi.Config("datavault").getBoolean("checkSources") ?? true;
  const { deployment, names, problems } = yield* abreast({
    deployment: prepare(plan, options),
    names: guardProviderNames(plan),
    problems: checkSourceTables(checksSources ? plan.vault : { ...plan.vault, sources: [] }),
  });
  // A table that the same program creates or changes is not yet as it will be.
  const early = pulumi.runtime.isDryRun() || waits.reachOutside;
  return {
    ...deployment,
    findings: [...names, ...problems.map((problem) => asFinding(problem, early)), ...deployment.findings],
  };
}

/**
 * `Execute.get` only reads. Unlike a resource's own query it runs on every preview and deployment, before anything is
 * created, with or without a refresh, and whatever has happened to the state.
 */
async function throughProvider<Result>(
  inquiry: Inquiry<Result>,
  { name: vault, component }: Declaration,
  toInput: ToInput,
): Promise<Result | undefined> {
  const options = { parent: component, protect: false };
  let step = inquiry.next();
  while (!step.done) {
    const answers = await Promise.all(
      step.value.map(({ name, query }) => {
        const { queryResults } = Execute.get(`${vault}-live-${name}`, name, { query: toInput(query) }, options);
        return valueOf<Answer>(queryResults.apply((rows) => rows ?? []));
      }),
    );
    if (answers.includes(undefined)) return undefined;
    step = inquiry.next(answers as Answer[]);
  }
  return step.value;
}

async function announce(
  { findings, entry }: Deployment,
  warnings: readonly string[],
  vault: pulumi.Resource,
): Promise<void> {
  const texts = (wanted: Finding["severity"]): string[] =>
    findings.filter(({ severity }) => severity === wanted).map(formatFinding);
  // A first deployment only creates, and Pulumi's own list says as much.
  const notes = entry.revision === 1 ? [] : texts("note");
  if (notes.length > 0) await pulumi.log.info(notes.join("\n"), vault);
  await Promise.all([...warnings, ...texts("warning"), ...texts("loss")].map((text) => pulumi.log.warn(text, vault)));
}
