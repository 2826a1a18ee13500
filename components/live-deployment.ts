// Looks at the account through the provider, and turns what it finds into the deployment's texts.
import * as pulumi from "@pulumi/pulumi";
import { Execute } from "@pulumi/snowflake";
import { compile } from "../compiler/compile";
import { DeploymentRefused, formatFinding, prepare, refusalOf } from "../compiler/deployment";
import type { Deployment, Finding } from "../compiler/deployment";
import { UnreadableAccount, type Answer, type Inquiry } from "../compiler/deployment/probes";
import type { Plan } from "../compiler/plan";
import { withoutTrace, type Declaration, type Draft } from "./declaration";
import { valueOf } from "./outputs";

/** Gives a resource's input once the deployment is known. It fails on a refusal, so that no resource changes. */
export type Later = <Value>(pick: (deployment: Deployment) => Value) => pulumi.Input<Value>;

export function lookAhead(declaration: Declaration, draft: Draft, sketch: Plan): Later {
  const { component } = declaration;
  const names = pulumi.all([...draft.outputs]);
  const conceal = pulumi.isSecret(names).then((secret) => (secret ? pulumi.secret : <Value>(value: Value) => value));

  const assessed = (async (): Promise<Deployment | undefined> => {
    const values = await valueOf<string[]>(names);
    if (!values) return undefined;
    const plan = values.length === 0 ? sketch : sameObjects(compile(draft.resolve(values)), sketch);
    const owner = await valueOf<string>(component.urn);
    const options = { owner, aliased: declaration.options.aliased, clock: Math.floor(Date.now() / 1000) };
    return throughProvider(prepare(plan, options), declaration, await conceal);
  })();

  declaration.options.report(
    assessed.then(
      (deployment) => deployment?.findings ?? [],
      (error: unknown) => (error instanceof DeploymentRefused ? error.findings : []),
    ),
  );

  const approved = assessed
    .then(async (deployment) => {
      await announce(deployment?.findings ?? [], draft.warnings, component);
      const refusal = refusalOf(deployment?.findings ?? []);
      if (refusal) throw refusal;
      return deployment;
    })
    .catch((error: unknown) => {
      throw error instanceof DeploymentRefused || error instanceof UnreadableAccount ? withoutTrace(error) : error;
    });

  return <Value>(pick: (deployment: Deployment) => Value) =>
    Promise.all([approved, conceal]).then(([deployment, hide]) =>
      deployment ? hide(pick(deployment)) : pulumi.runtime.unknownValue,
    ) as Promise<Value>;
}

/**
 * `Execute.get` only reads. Unlike a resource's own query it runs on every preview and deployment, before anything is
 * created, with or without a refresh, and whatever has happened to the state.
 */
async function throughProvider<Result>(
  inquiry: Inquiry<Result>,
  { name: vault, component }: Declaration,
  conceal: (query: string) => pulumi.Input<string>,
): Promise<Result | undefined> {
  let step = inquiry.next();
  while (!step.done) {
    const answers = await Promise.all(
      step.value.map(({ name, query }) => {
        const probe = Execute.get(
          `${vault}-live-${name}`,
          name,
          { query: conceal(query) },
          { parent: component, protect: false },
        );
        return valueOf<Answer>(probe.queryResults.apply((rows) => rows ?? []));
      }),
    );
    if (answers.includes(undefined)) return undefined;
    step = inquiry.next(answers as Answer[]);
  }
  return step.value;
}

async function announce(
  findings: readonly Finding[],
  warnings: readonly string[],
  vault: pulumi.Resource,
): Promise<void> {
  const texts = (...severities: Finding["severity"][]): string[] =>
    findings.filter(({ severity }) => severities.includes(severity)).map(formatFinding);
  const notes = texts("note");
  if (notes.length > 0) await pulumi.log.info(notes.join("\n"), vault);
  await Promise.all([...warnings, ...texts("warning"), ...texts("loss")].map((text) => pulumi.log.warn(text, vault)));
}

/** The resources were registered from the sketch, so the outputs' values must not change which there are. */
function sameObjects(plan: Plan, sketch: Plan): Plan {
  const outline = ({ warehouses, graphs }: Plan): string =>
    JSON.stringify([warehouses.length, graphs.map(({ tasks }) => tasks.map(({ name, after }) => [name.name, after]))]);
  if (outline(plan) === outline(sketch)) return plan;
  throw new pulumi.RunError(
    "A query names the vault's own database, which is an output. Leave the database out of the names in the query.",
  );
}
