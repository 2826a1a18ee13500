// The variables and launchers with which the Pulumi CLI reaches the right target.
import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { ACCOUNT_VARIABLE, PLUGIN_VARIABLE, SERVE_PORT_VARIABLE } from "../../syntax/local-stack";
import { OperationError } from "../../operations/errors";
import { packageFile } from "../../operations/installation";
import { isServed } from "../../operations/snowflake/served";
import { stateDirectory } from "../../operations/stack/home";
import type { LocalTarget, Stack } from "../../operations/stack";
import { writeWhole } from "../../operations/write-whole";
import { cleanPath, type Environment } from "../../operations/pulumi/environment";
import { findProgram, isProgram } from "../../operations/pulumi/install";

export const quoteForShell = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** Makes one of our built files a program that the engine can start by name. */
export function writeLauncher(directory: string, name: string, script: string): void {
  const command = [process.execPath, packageFile(`dist/${script}`)];
  if (process.platform === "win32") {
    writeWhole(join(directory, `${name}.cmd`), `@${command.map((part) => `"${part}"`).join(" ")} %*\r\n`);
  } else {
    writeWhole(join(directory, name), `#!/bin/sh\nexec ${command.map(quoteForShell).join(" ")} "$@"\n`, 0o755);
  }
}

/** What Pulumi needs for a local stack: the stand-in provider, state in `.dv`, and no login or passphrase. */
export function localEnvironment({ home }: Stack, target: LocalTarget, pulumi: string): Environment {
  const launchers = join(home, "bin");
  if (launchers.includes(delimiter)) {
    throw new OperationError(
      `${launchers} cannot go on PATH, since it has a "${delimiter}". Move the model to a folder without.`,
    );
  }
  writeLauncher(launchers, "pulumi-resource-snowflake", "cli/pulumi/plugin.js");
  mkdirSync(stateDirectory(home), { recursive: true });
  return {
    PATH: [...new Set([launchers, dirname(pulumi), ...cleanPath()])].join(delimiter),
    [ACCOUNT_VARIABLE]: target.directory,
    ...realPlugin(),
    PULUMI_BACKEND_URL: fileUrl(stateDirectory(home)),
    PULUMI_CONFIG_PASSPHRASE: "",
    PULUMI_HOME: join(home, "pulumi"),
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_IGNORE_AMBIENT_PLUGINS: "false",
  };
}

/** The engine starts a plugin in another folder, so it needs the whole path. */
function realPlugin(): Environment {
  const named = process.env[PLUGIN_VARIABLE];
  if (!named) return {};
  if (!isProgram(named)) {
    throw new OperationError(
      `${PLUGIN_VARIABLE} must name the program pulumi-resource-snowflake, and ${named} is no program.`,
    );
  }
  if (!isServed()) {
    throw new OperationError(
      `${PLUGIN_VARIABLE} needs a server. Start dv serve, and set ${SERVE_PORT_VARIABLE} to its port.`,
    );
  }
  return { [PLUGIN_VARIABLE]: resolve(named) };
}

/** Some builds of the Pulumi CLI come without the host that runs Node.js programs. Plain `pulumi up` needs one. */
export function provideLanguageHost({ home }: Stack, pulumi: string): void {
  const host = "pulumi-language-nodejs";
  if (findProgram(host, [dirname(realpathSync(pulumi)), ...cleanPath()]))
    rmSync(join(home, "bin", host), { force: true });
  else writeLauncher(join(home, "bin"), host, "cli/pulumi/language-host.js");
}

export function fileUrl(directory: string): string {
  return `file://${directory.replaceAll("\\", "/").replace(/[%#?]/g, encodeURIComponent)}`;
}
