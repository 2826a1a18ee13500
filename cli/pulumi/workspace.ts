import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { LocalWorkspace } from "@pulumi/pulumi/automation";
import { Document, parse, parseDocument, stringify } from "yaml";
import { PREVIEW_FEATURES } from "../../compiler/objects";
import { LOCAL_AUTHENTICATOR } from "../../syntax/local-stack";
import type { ProviderSignIn } from "../../operations/snowflake/sign-in";
import { prepareHome, type Stack } from "../../operations/stack";
import { fileUrl, localEnvironment } from "./environment";
import { snowflakeEnvironment } from "../../operations/pulumi/environment";
import { writeWhole } from "../../operations/write-whole";
import { commandAt, requirePulumi } from "../../operations/pulumi/install";

/** The project of a model file that has no `Pulumi.yaml`. */
const DEFAULT_PROJECT = "datavault";
/** Pulumi's check value for the empty passphrase. A local stack holds no secret. */
const LOCAL_SALT = "v1:Qiq3POyBEiU=:v1:JO3MSsMt+sUDriR4:SUzcm0GVuZIUcNeib4X7OuqPjMWpRA==";

export const projectName = (stack: Stack): string => stack.project?.name ?? DEFAULT_PROJECT;

/** A workspace on a copy of the stack's settings in `.dv`, so that Pulumi never rewrites the user's own files. */
export async function openWorkspace(
  stack: Stack,
  tell: (message: string) => void,
  signIn?: ProviderSignIn,
): Promise<LocalWorkspace> {
  const pulumi = await requirePulumi(tell);
  prepareHome(stack.home);
  const workDir = join(stack.home, "work", stack.name);
  const withheld = signIn?.withheld ?? [];
  writeWhole(join(workDir, "Pulumi.yaml"), stringify(projectSettings(stack, withheld)));
  writeWhole(join(workDir, `Pulumi.${stack.name}.yaml`), stackSettings(stack, withheld));
  const environment =
    stack.target.kind === "local"
      ? localEnvironment(stack, stack.target, pulumi)
      : {
          ...snowflakeEnvironment(),
          ...signIn?.variables,
          // The provider fills every gap from its own file, even the host. This one does not exist.
          SNOWFLAKE_CONFIG_PATH: join(workDir, "no-profiles"),
        };
  return LocalWorkspace.create({
    workDir,
    pulumiCommand: await commandAt(pulumi),
    envVars: environment as Record<string, string>,
  });
}

function projectSettings(stack: Stack, withheld: readonly string[]): Record<string, unknown> {
  const { project, target } = stack;
  const { backend, config } = (project ? parse(readFileSync(project.file, "utf8")) : {}) as {
    backend?: { url?: string };
    config?: object | null;
  };
  const relativeState = /^file:\/\/([^~/].*)$/.exec(backend?.url ?? "")?.[1];
  const url = project && relativeState ? fileUrl(resolve(project.directory, relativeState)) : backend?.url;
  return {
    name: projectName(stack),
    runtime: "nodejs",
    config: config && Object.fromEntries(Object.entries(config).filter(([key]) => !withheld.includes(key))),
    backend: url && target.kind !== "local" ? { url } : undefined,
  };
}

function stackSettings({ configFile, target, tenant }: Stack, withheld: readonly string[]): string {
  const settings: Document = configFile ? parseDocument(readFileSync(configFile, "utf8")) : new Document({});
  const { config } = (settings.toJS() ?? {}) as { config?: Record<string, { secure?: string } | null> };
  if (!config) settings.set("config", settings.createNode({}));
  for (const key of withheld) settings.deleteIn(["config", key]);

  // Secrets are encrypted for one stack. A local stack needs none, and a tenant gets them through the environment.
  if (target.kind === "local" || tenant) {
    for (const [key, value] of Object.entries(config ?? {})) if (value?.secure) settings.deleteIn(["config", key]);
  }
  if (target.kind === "local") {
    for (const key of ["secretsprovider", "encryptedkey", "environment"]) settings.delete(key);
    settings.set("encryptionsalt", LOCAL_SALT);
    settings.setIn(["config", "snowflake:authenticator"], LOCAL_AUTHENTICATOR);
  }
  const features = "snowflake:previewFeaturesEnabled";
  const enabled = (config?.[features] ?? []) as string[];
  settings.setIn(["config", features], [...new Set([...enabled, ...PREVIEW_FEATURES])]);
  return String(settings);
}
