import { spawnSync } from "node:child_process";
import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { inFullRun } from "../../support/depth";
import { scratchFolders } from "../../support/dv";

const ROOT = join(__dirname, "../../..");
const project = scratchFolders()();

beforeAll(() => {
  for (const name of ["Pulumi.yaml", "package.json", "stacks", "scripts"]) {
    cpSync(join(ROOT, name), project.path(name), { recursive: true, filter: (path) => !path.endsWith(".dv") });
  }
  cpSync(join(ROOT, "dist"), project.path("dist"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), project.path("node_modules"));
});

function shell(script: string): { status: number | null; output: string } {
  const { status, stdout, stderr } = spawnSync("sh", ["-ec", script], { cwd: project.directory, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

const ENV = 'eval "$(npm run --silent dv env)"';
const SAVE_ONCE = "PULUMI_EXPERIMENTAL=true PULUMI_SKIP_CHECKPOINTS=true";

test("plain pulumi deploys the example", () => {
  expect(shell(`${ENV}; ${SAVE_ONCE} pulumi up --yes --skip-preview`)).toEqual({
    status: 0,
    output: expect.stringContaining("VaultHub"),
  });
});

test("npm start finds it deployed, loads it, and can be run twice", () => {
  const [first, second] = [1, 2].map(() => shell("node scripts/start.js"));
  expect(first).toEqual({
    status: 0,
    output: expect.stringMatching(
      /Deployed: no changes[^]*PLAN_CODE: PAYG -> MONTH[^]*Pay as you go +4 +13\.00\nMonthly pass +1 +0\.00/,
    ),
  });
  expect(second).toEqual({ status: 0, output: expect.not.stringMatching(/Run succeeded: [1-9]/) });
});

inFullRun("the example's scenarios pass", async () => {
  expect(await project.spawn(["test", "stacks/example/scenarios.yaml"])).toMatchObject({ status: 0 });
});

test("the stand-in does not serve a Snowflake stack", () => {
  const { status, output } = shell(`${ENV}; pulumi stack init prod; pulumi preview --stack prod`);
  expect([status === 0, output]).toEqual([false, expect.stringContaining("serves only local stacks")]);
});

test("a local stack that the real provider would accept stops in the program", () => {
  project.write("stacks/Pulumi.local-two.yaml", "config: {datavault:model: stacks/example/vault.yaml}");
  const { status, output } = shell(`${ENV}; pulumi stack init local-two; pulumi preview --stack local-two`);
  expect([status === 0, output]).toEqual([false, expect.stringContaining("must never reach Snowflake")]);
});
