import { dirname, join, resolve } from "node:path";
import { readConfig, type StackConfig } from "./config";
import { ConfigFile } from "./config-file";
import { accountDirectory, checkHome } from "./home";
import { configuredStacks, findProjectFile, readProject, readStackFile, stackFilePath } from "./project";
import { type Project, type Stack, StackError, type Target } from "./stack";

/** The options that every command takes. */
export interface StackOptions {
  readonly model?: string;
  /** @default "local" */
  readonly stack?: string;
  /** Each as `NAME=value`. */
  readonly var?: readonly string[];
}

const STACK_NAME = /^[A-Za-z0-9_][\w.-]{0,99}$/;

/** Works out what a command is about. It reads config files, and neither writes nor connects. */
export function resolveStack(options: StackOptions, cwd = process.cwd(), env = process.env): Stack {
  const name = options.stack ?? "local";
  if (!STACK_NAME.test(name)) {
    throw new StackError(`"${name}" cannot name a stack. Use up to 100 letters, digits, "-", "_" and ".".`, 2);
  }
  const given = parseVariables(options.var ?? []);
  const model = options.model === undefined ? undefined : resolve(cwd, options.model);
  const isLocalName = name === "local" || name.startsWith("local-");

  // A model outside the project takes none of the project's local settings, but may go to one of its other stacks.
  const projectPath = findProjectFile(model ? dirname(model) : cwd) ?? (isLocalName ? undefined : findProjectFile(cwd));
  const projectFile = projectPath === undefined ? undefined : new ConfigFile(projectPath);
  const project = projectFile && readProject(projectFile);
  const stackFile = project && readStackFile(project, name);
  if (!stackFile && !isLocalName) throw unknownStack(name, project);

  const files = [projectFile, stackFile].filter((file) => file !== undefined);
  const config = readConfig(files);
  ConfigFile.throwProblems(files);

  const modelFile =
    model ?? (project && config.model ? resolve(project.directory, config.model) : join(cwd, "vault.yaml"));
  const home = join(dirname(modelFile), ".dv");
  checkHome(home);
  const isLocal = config.target ? config.target === "local" : isLocalName;
  return {
    name,
    modelFile,
    variables: { ...(env as Record<string, string>), ...config.variables, ...given },
    settings: config.settings,
    target: isLocal ? localTarget(home, config) : snowflakeTarget(config),
    home,
    project,
  };
}

function localTarget(home: string, { provider }: StackConfig): Target {
  return { kind: "local", directory: accountDirectory(home), role: provider.role, warehouse: provider.warehouse };
}

function snowflakeTarget(config: StackConfig): Target {
  return { kind: "snowflake", signIn: async () => config.provider };
}

function parseVariables(assignments: readonly string[]): Record<string, string> {
  return Object.fromEntries(
    assignments.map((assignment) => {
      const [, name, value] = /^([A-Za-z_]\w*)=(.*)$/s.exec(assignment) ?? [];
      if (name === undefined || value === undefined) {
        throw new StackError(`--var takes NAME=value, and "${assignment}" is not written that way.`, 2);
      }
      return [name, value];
    }),
  );
}

function unknownStack(name: string, project: Project | undefined): StackError {
  const known = new Set(["local", ...(project ? configuredStacks(project) : [])]);
  const fix = project
    ? `describe it in ${stackFilePath(project, name)}`
    : `describe it in Pulumi.${name}.yaml, beside a Pulumi.yaml`;
  return new StackError(
    `No stack is named "${name}". Use ${[...known].join(", ")}, or ${fix}. Another local stack needs no file: name it local-${name}.`,
  );
}
