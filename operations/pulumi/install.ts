import { execFile } from "node:child_process";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import type { PulumiCommand } from "@pulumi/pulumi/automation";
import { OperationError, messageOf } from "../errors";

const EXTENSION = process.platform === "win32" ? ".exe" : "";

/** The per-user folder for what dv installs. */
function cacheDirectory(env: NodeJS.ProcessEnv): string {
  return env.DV_CACHE_DIR || join(env.XDG_CACHE_HOME || join(env.HOME ?? homedir(), ".cache"), "pulumi-data-vault");
}

export function findProgram(name: string, directories: readonly string[]): string | undefined {
  return directories
    .filter(Boolean)
    .map((directory) => join(directory, name + EXTENSION))
    .find(isProgram);
}

export function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

const searchPath = (env: NodeJS.ProcessEnv): string[] => (env.PATH ?? "").split(delimiter);

/** The Pulumi CLI that is already there: on `PATH`, where Pulumi's installer puts it, or in our cache. */
export function findPulumi(env = process.env): string | undefined {
  const installed = [join(env.HOME ?? homedir(), ".pulumi", "bin"), join(cacheDirectory(env), "pulumi", "bin")];
  return findProgram("pulumi", [...searchPath(env), ...installed]);
}

/** The path of the Pulumi CLI, which is installed first if need be. */
export async function requirePulumi(tell: (message: string) => void, env = process.env): Promise<string> {
  const found = findPulumi(env);
  if (found) return found;
  const destination = join(cacheDirectory(env), "pulumi");
  tell(`Installing the Pulumi CLI into ${destination}. This is needed only once.`);
  try {
    await install(destination, env);
  } catch (error) {
    throw new OperationError(
      `Could not install the Pulumi CLI: ${messageOf(error).trim()}\n` +
        "Install it yourself (https://www.pulumi.com/docs/install/) and put it on PATH.",
    );
  }
  return join(destination, "bin", `pulumi${EXTENSION}`);
}

/** The Automation API takes either the CLI on `PATH` or the folder above a `bin`. */
export async function commandAt(pulumi: string): Promise<PulumiCommand> {
  const inBin = [pulumi, realpathSync(pulumi)].find((path) => /[\\/]bin$/.test(dirname(path)));
  return (await import("@pulumi/pulumi/automation")).PulumiCommand.get({ root: inBin && dirname(dirname(inBin)) });
}

/** Each command installs into a folder of its own and then renames it, so nobody ever sees half an installation. */
async function install(destination: string, env: NodeJS.ProcessEnv): Promise<void> {
  mkdirSync(cacheDirectory(env), { recursive: true });
  const scratch = mkdtempSync(`${destination}-`);
  const draft = join(scratch, "pulumi");
  try {
    const micromamba = findProgram("micromamba", searchPath(env));
    if (micromamba) {
      const args = ["create", "--yes", "--quiet", "--prefix", draft, "--channel", "conda-forge", "pulumi-core"];
      await promisify(execFile)(micromamba, args, { env: { ...env, CONDA_PKGS_DIRS: join(scratch, "packages") } });
    } else {
      await (await import("@pulumi/pulumi/automation")).PulumiCommand.install({ root: draft });
    }
    renameSync(draft, destination);
  } catch (error) {
    const anotherWasQuicker = existsSync(join(destination, "bin", `pulumi${EXTENSION}`));
    if (!anotherWasQuicker) throw error;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
