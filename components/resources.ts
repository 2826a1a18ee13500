// A deployment's steps as Pulumi resources.
import * as pulumi from "@pulumi/pulumi";
import { Execute } from "@pulumi/snowflake";
import type { Deployment } from "../compiler/deployment";
import { KEEP } from "../compiler/deployment/blocks";
import { providerResources } from "../compiler/deployment/provider";
import { nameKey, stepsOf, type SqlStep, type Step } from "../compiler/deployment/steps";
import type { CompleteVault, Declaration, VaultResources } from "./declaration";
import { PROVIDER_CLASSES, providerArgs, type ToInput } from "./objects";

export function createResources(
  declaration: Declaration,
  { draft, waits }: CompleteVault,
  deployment: Deployment,
  toInput: ToInput,
): VaultResources {
  const providerResource = providerResources(deployment);
  const byStep = new Map<Step, pulumi.Resource>();
  const byName = new Map<string, pulumi.Resource>();

  for (const step of stepsOf(deployment)) {
    const owner = declaration.componentOf(step.owner);
    const name = `${declaration.name}-${step.name.replaceAll("::", "%3A%3A")}`;
    const needs = [...new Set(step.needs)].flatMap((need) => byStep.get(need) ?? []);
    const dependsOn = (step.waits && waits?.[step.waits].apply((more) => [...needs, ...more])) ?? needs;
    const defaults = { dependsOn, protect: false, retainOnDelete: false };

    let resource;
    if ("object" in step) {
      const planned = providerResource(step.object);
      const options = { ...defaults, ...planned.options };
      resource = owner.create(PROVIDER_CLASSES[planned.type], name, providerArgs(planned, toInput), options);
    } else {
      const revert = step.revert ? toInput(step.revert) : KEEP;
      // Through the first step's revert the whole vault depends on the resources that name its database and warehouses.
      const afterOutputs =
        needs.length > 0 ? revert : pulumi.all([revert, ...draft.outputs]).apply(([text]) => text ?? KEEP);
      const args = { execute: toInput(step.execute), revert: afterOutputs };
      resource = owner.create(Execute, name, args, { ...defaults, ...executeOptions(step) });
    }
    byStep.set(step, resource);
    if (step.creates) byName.set(nameKey(step.creates), resource);
  }

  return {
    plan: deployment.plan,
    foundation: [...byStep.values()].slice(0, 1),
    resourcesOf: (names) => names.flatMap((name) => byName.get(nameKey(name)) ?? []),
  };
}

function executeOptions({ revertsFirst, once, protectable }: SqlStep): pulumi.CustomResourceOptions {
  return {
    ...(revertsFirst && { deleteBeforeReplace: true }),
    ...(once && { ignoreChanges: ["execute"] }),
    ...(protectable && { protect: undefined }),
  };
}
