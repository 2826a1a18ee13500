import { existsSync, readdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ConfigFile } from "./config-file";
import type { Project } from "./stack";

export function readProject(file: ConfigFile): Project {
  const directory = dirname(file.path);
  const name = file.text(["name"]);
  if (name === undefined) file.report([], "The project has no name.", "Add a line such as `name: my-vault`.");
  return {
    name: name ?? "",
    file: file.path,
    directory,
    configDirectory: resolve(directory, file.text(["stackConfigDir"]) ?? "."),
  };
}

export function stackFilePath(project: Project, stack: string): string {
  const base = join(project.configDirectory, `Pulumi.${stack}`);
  return existsSync(`${base}.yml`) ? `${base}.yml` : `${base}.yaml`;
}

export function readStackFile(project: Project, stack: string): ConfigFile | undefined {
  const path = stackFilePath(project, stack);
  return existsSync(path) ? new ConfigFile(path) : undefined;
}

/** The stacks that have a config file. */
export function configuredStacks({ configDirectory }: Project): string[] {
  if (!existsSync(configDirectory)) return [];
  return readdirSync(configDirectory).flatMap((file) => /^Pulumi\.(.+)\.ya?ml$/.exec(file)?.[1] ?? []);
}
