import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { requirePulumi } from "../../../operations/pulumi/install";
import { openWorkspace } from "../../../cli/pulumi/workspace";
import { resolveStack } from "../../../operations/stack";
import { scratchFolders } from "../../support/dv";

const project = scratchFolders()({
  "Pulumi.yaml": "name: shop\nruntime: nodejs\nbackend: {url: file://./state}\n",
  "Pulumi.prod.yaml": "config:\n  snowflake:user: ME\n",
  "tenants.yaml": "tenants: {acme: {}}",
  "state/.keep": "",
});

const signIn = (stack: string) => {
  const { target } = resolveStack({ stack }, project.directory);
  return target.kind === "snowflake" ? target.signIn() : undefined;
};

beforeAll(async () => {
  Object.assign(process.env, {
    PULUMI_CONFIG_PASSPHRASE: "right",
    PULUMI_HOME: project.path("home"),
    PULUMI_SKIP_UPDATE_CHECK: "true",
  });
  const pulumi = await requirePulumi(() => undefined);
  const run = (...args: string[]) =>
    execFileSync(pulumi, args, { cwd: project.directory, env: process.env, stdio: "pipe" });
  run("stack", "init", "prod");
  run("config", "set", "--secret", "snowflake:privateKey", "line one\nline two");
});

test("a tenant signs in with its stack's secrets, which reach no file of its own", async () => {
  expect(await signIn("prod.acme")).toEqual({ user: "ME", privateKey: "line one\nline two" });
  const { workDir } = await openWorkspace(resolveStack({ stack: "prod.acme" }, project.directory), () => undefined);
  expect(readFileSync(`${workDir}/Pulumi.prod.acme.yaml`, "utf8")).not.toContain("privateKey");
  expect(readFileSync(`${workDir}/Pulumi.yaml`, "utf8")).toContain(`file://${project.path("state")}`);
});

test("a wrong passphrase is named", async () => {
  process.env.PULUMI_CONFIG_PASSPHRASE = "wrong";
  await expect(signIn("prod")).rejects.toThrow(/^Cannot read the secrets of the stack prod: .*incorrect passphrase$/);
});
