// Jest's global set-up: puts a wrapper of the real Pulumi CLI on PATH. `npm run test:install` runs the CLI without it.
import { execFileSync } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { quoteForShell } from "../../cli/pulumi/environment";
import { requirePulumi } from "../../operations/pulumi/install";
import { writeWhole } from "../../operations/write-whole";

const WRAPPER = join(__dirname, "../../node_modules/.cache/quick-pulumi/bin/pulumi");

/**
 * Half of a small deployment's time goes to calls that fetch outputs and history, which dv never reads: each derives
 * the passphrase's key anew. And saving the state after each step matters only to a test that kills the engine.
 */
const script = (pulumi: string, version: string): string => `#!/bin/sh
case "$*" in
  version | "version --non-interactive") echo ${quoteForShell(version)}; exit ;;
  "stack output --json "*"--stack "*) echo "{}"; exit ;;
  "stack history --json "*"--stack "*) echo "[]"; exit ;;
esac
if [ "$PULUMI_SKIP_CHECKPOINTS" = false ] && [ -z "$DV_TEST_CHECKPOINTS" ]; then
  export PULUMI_EXPERIMENTAL=true PULUMI_SKIP_CHECKPOINTS=true
fi
exec ${quoteForShell(pulumi)} "$@"
`;

export default async function quickPulumi(): Promise<void> {
  // If it cannot be installed, the tests that need it say why, and the others run.
  const pulumi = await requirePulumi(console.warn).catch(() => undefined);
  if (!pulumi || pulumi === WRAPPER) return;
  const env = { ...process.env, PULUMI_SKIP_UPDATE_CHECK: "true" };
  writeWhole(WRAPPER, script(pulumi, execFileSync(pulumi, ["version"], { env, encoding: "utf8" }).trim()), 0o755);
  process.env.PATH = [dirname(WRAPPER), process.env.PATH, dirname(pulumi)].join(delimiter);
}
