import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { overlay } from "../../compiler/model/includes";
import { findProjectFile } from "../../components/project-file";
import { isLocalStackName, LOCAL_AUTHENTICATOR } from "../../syntax/local-stack";
import { OperationError, UsageError } from "../errors";
import { readConfig, type StackConfig } from "./config";
import { ConfigFile } from "./config-file";
import { accountDirectory, checkHome } from "./home";
import { configuredStacks, readProject, readStackFile, stackFilePath } from "./project";
import type { Project, SignIn, Stack } from "./stack";
import { readTenants, type Tenant } from "./tenants";

/** Which stack, and which model. Paths are taken from the current directory. */
export interface StackOptions {
  readonly model?: string;
  /** @default "local" */
  readonly stack?: string;
  readonly vars?: Readonly<Record<string, string>>;
}

const STACK_NAME = /^[A-Za-z0-9_][\w.-]{0,99}$/;

/** Works out what a command is about. It reads config files, and neither writes nor connects. */
export function resolveStack(options: StackOptions, cwd = process.cwd(), env = process.env): Stack {
  const name = options.stack ?? "local";
  if (!STACK_NAME.test(name)) {
    throw new UsageError(`"${name}" cannot name a stack. Use up to 100 letters, digits, "-", "_" and ".".`);
  }
  const model = options.model === undefined ? modelAlone(name, cwd) : resolve(cwd, options.model);

  // A model outside the project takes none of the project's local settings, but may go to one of its other stacks.
  const projectPath =
    findProjectFile(model ? dirname(model) : cwd) ?? (isLocalStackName(name) ? undefined : findProjectFile(cwd));
  const projectFile = projectPath === undefined ? undefined : new ConfigFile(projectPath);
  const project = projectFile && readProject(projectFile);

  // `prod.acme` is the tenant acme of the stack prod, unless it has a config file of its own.
  const ownFile = project && readStackFile(project, name);
  const [, base = name, tenantName] = (ownFile ? null : /^(.+)\.([^.]+)$/.exec(name)) ?? [];
  const stackFile = ownFile ?? (project && readStackFile(project, base));
  if (!stackFile && !isLocalStackName(name)) throw unknownStack(base, project);

  const files = [projectFile, stackFile].filter((file) => file !== undefined);
  const config = readConfig(files);
  ConfigFile.throwProblems(files);

  const inProject = (path?: string): string | undefined => path && resolve(project?.directory ?? cwd, path);
  const modelFile = model ?? inProject(config.model) ?? join(cwd, "vault.yaml");
  const tenantsFile = inProject(config.tenants) ?? join(dirname(modelFile), "tenants.yaml");
  const tenant = tenantName === undefined ? undefined : findTenant(tenantsFile, tenantName);
  const home = join(dirname(modelFile), ".dv");
  checkHome(home);

  const { authenticator, role, warehouse } = config.provider;
  const stack: Stack = {
    name,
    modelFile,
    variables: { ...(env as Record<string, string>), ...config.variables, ...tenant?.variables, ...options.vars },
    settings: overlay(config.settings, tenant?.settings ?? {}, {}) as Stack["settings"],
    target:
      isLocalStackName(name) || authenticator === LOCAL_AUTHENTICATOR
        ? { kind: "local", directory: accountDirectory(home), role, warehouse }
        : { kind: "snowflake", signIn: () => signIn(stack, config) },
    home,
    project,
    configFile: stackFile?.path,
    tenantsFile,
    tenant: tenant && { name: tenant.name, base },
  };
  return stack;
}

/** A `vault.yaml` in a folder of its own is not passed over for the model of a project further up. */
function modelAlone(stack: string, cwd: string): string | undefined {
  const [file, project] = [join(cwd, "vault.yaml"), findProjectFile(cwd)];
  return isLocalStackName(stack) && project && dirname(project) !== cwd && existsSync(file) ? file : undefined;
}

async function signIn(stack: Stack, config: StackConfig): Promise<SignIn> {
  if (!config.hasSecrets) return config.provider;
  return (await import("../pulumi/secrets")).decryptSignIn(stack);
}

function findTenant(file: string, name: string): Tenant {
  const tenants = readTenants(file);
  const tenant = tenants.find((each) => each.name === name);
  if (tenant) return tenant;
  throw new OperationError(`${file} has no tenant "${name}". It lists ${tenants.map((each) => each.name).join(", ")}.`);
}

function unknownStack(name: string, project: Project | undefined): OperationError {
  const known = new Set(["local", ...(project ? configuredStacks(project) : [])]);
  const place = project ? stackFilePath(project, name) : `Pulumi.${name}.yaml, beside a Pulumi.yaml`;
  return new OperationError(
    `No stack is named "${name}". Use ${[...known].join(", ")}, or describe it in ${place}. ` +
      `Another local stack needs no file: name it local-${name}.`,
  );
}
