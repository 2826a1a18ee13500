import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import type { CommonFlags } from "../context";
import { parseJson } from "../../operations/format";
import { packageFile } from "../../operations/installation";
import type { Tenant } from "../../operations/stack/tenants";
import type { Outcome } from "./rollout";

/**
 * Runs a `dv` command on a tenant's stack. Pulumi's runtime keeps errors and promises for the whole process, so each
 * tenant has its own: no failure spreads, and its memory is freed when it is done.
 */
export async function runForTenant(
  flags: CommonFlags,
  { name, canary }: Tenant,
  command: readonly string[],
): Promise<Outcome> {
  const args = [
    ...command,
    "--json",
    `--stack=${flags.stack}.${name}`,
    ...(flags.model === undefined ? [] : [`--model=${flags.model}`]),
    ...Object.entries(flags.vars).map(([variable, value]) => `--var=${variable}=${value}`),
  ];
  // Local tenants take turns with one account, and a large one's turn is long.
  const env = { DV_LOCK_TIMEOUT: "3600", ...process.env };
  const started = Date.now();
  const child = spawn(process.execPath, [packageFile("dist/cli/main.js"), ...args], {
    env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const ended = new Promise<string | undefined>((resolve) => {
    child.once("error", (error) => resolve(error.message));
    child.once("close", (code, signal) =>
      resolve(code === 0 ? undefined : `dv ended with ${signal ?? `status ${code}`}.`),
    );
  });
  const [stdout, stderr, failure] = await Promise.all([text(child.stdout), text(child.stderr), ended]);
  const seconds = Math.round((Date.now() - started) / 100) / 10;
  const result = (parseJson(stdout) ?? null) as { error?: string; tasks?: { error?: string | null }[] } | null;
  if (!failure) return { name, canary, status: "succeeded", seconds, error: null, result };
  const taskError = result?.tasks?.find((task) => task.error)?.error;
  const error = result?.error ?? taskError ?? /^Error: (.*)$/m.exec(stderr)?.[1] ?? failure;
  return { name, canary, status: "failed", seconds, error, result };
}
