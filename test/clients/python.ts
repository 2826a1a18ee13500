import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import type { Folder } from "../support/dv";

const { DV_PYTHON, DV_REQUIRE_PYTHON, PATH } = process.env;

export const SCRIPTS = join(__dirname, "python");

/** `describe`, if DV_PYTHON names a Python with the packages of `.ci/requirements.txt`. */
export function describeWithPython(name: string, tests: () => void): void {
  if (DV_PYTHON) return describe(name, tests);
  if (DV_REQUIRE_PYTHON) throw new Error(`${name} may not be skipped here, but DV_PYTHON is not set.`);
  process.stderr.write(`Skipped: ${name}. Set DV_PYTHON, as docs/contributing.md says.\n`);
  describe.skip(name, tests);
}

/** Runs Python in the folder, with none of the user's settings. Rejects if it fails, or turns to another host. */
export async function python(folder: Folder, args: string[], variables: Record<string, string> = {}): Promise<string> {
  const hosts = folder.write("hosts.txt", "");
  const env = {
    PATH,
    HOME: folder.directory,
    PYTHONPATH: SCRIPTS,
    PYTHONUTF8: "1",
    HOSTS_FILE: hosts,
    SNOWFLAKE_DISABLE_PLATFORM_DETECTION: "true",
    SNOWFLAKE_DISABLE_MINICORE: "true",
    DO_NOT_TRACK: "1",
    DBT_SEND_ANONYMOUS_USAGE_STATS: "false",
    DBT_VERSION_CHECK: "false",
    ...variables,
  };
  const child = spawn(DV_PYTHON!, args, { cwd: folder.directory, env, stdio: ["ignore", "pipe", "pipe"] });
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  if (status !== 0) throw new Error(`Python exited with ${status}:\n${stdout}${stderr}`);
  const reached = new Set(readFileSync(hosts, "utf8").split("\n").filter(Boolean));
  expect([...reached]).toEqual("SERVE_PORT" in variables ? ["127.0.0.1"] : []);
  return stdout;
}

/** Does the work while the built `dv serve` offers the folder's account, with the password `secret`. */
export const whileServed = (folder: Folder, work: (variables: { SERVE_PORT: string }) => Promise<unknown>) =>
  folder.whileServed((port) => work({ SERVE_PORT: port }), "--password", "secret");
