import { existsSync } from "node:fs";
import { join } from "node:path";
import { prepareHome, resolveStack } from "../../../operations/stack";
import { requireVault } from "../../../compiler/model";
import { readModelFile } from "../../../components/model-file";
import { type Files, type Folder, scratchFolders } from "../../support/dv";

const newFolder = scratchFolders();
let folder: Folder;
let root: string;
beforeEach(() => {
  folder = newFolder();
  root = folder.directory;
});

const write = (files: Files): void => folder.writeAll(files);

const PROJECT = { "Pulumi.yaml": "name: shop\nruntime: nodejs\nstackConfigDir: stacks\n" };
const PROD = `config:
  datavault:model: models/shop.yaml
  datavault:vars: {A: config, B: config, CODE: 007}
  datavault:vault: {schedule: 5 minutes, hash: {algorithm: md5}}
  snowflake:user: ME
`;

test("a model file alone has a local stack beside it, and resolving writes nothing", () => {
  const stack = resolveStack({ model: "my models/vault.yaml" }, root);
  expect(stack).toMatchObject({
    name: "local",
    modelFile: join(root, "my models/vault.yaml"),
    target: { kind: "local", directory: join(root, "my models/.dv/account") },
  });
  expect(existsSync(stack.home)).toBe(false);
});

test("variables come from the command line, then the config, then the environment", async () => {
  write({ ...PROJECT, "stacks/Pulumi.prod.yaml": PROD });
  const env = { A: "env", B: "env", C: "env" };
  const stack = resolveStack({ stack: "prod", vars: { A: "flag" } }, join(root, "stacks"), env);
  expect(stack.variables).toEqual({ A: "flag", B: "config", C: "env", CODE: "007" });
  expect(stack.modelFile).toBe(join(root, "models/shop.yaml"));
  expect(stack.target.kind === "snowflake" && (await stack.target.signIn())).toEqual({ user: "ME" });
});

test.each([
  ["with a byte order mark and CRLF", Buffer.from(`\ufeff${PROD.replaceAll("\n", "\r\n")}`)],
  ["as UTF-16", Buffer.from(`\ufeff${PROD}`, "utf16le")],
])("config saved %s reads the same", (_, bytes) => {
  write({ ...PROJECT, "stacks/Pulumi.prod.yaml": bytes });
  expect(resolveStack({ stack: "prod" }, root, {}).variables).toEqual({ A: "config", B: "config", CODE: "007" });
});

test("a model outside the project takes none of its local settings", () => {
  write({ "p/Pulumi.yaml": "name: p", "p/Pulumi.local.yaml": "config: {datavault:vars: {A: b}}" });
  const stack = resolveStack({ model: "../vault.yaml" }, join(root, "p"), {});
  expect([stack.project, stack.variables]).toEqual([undefined, {}]);
});

test("a vault.yaml in a folder below the project goes before the local stack's model", () => {
  write({
    ...PROJECT,
    "stacks/Pulumi.local.yaml": "config: {datavault:model: a.yaml}",
    "vault.yaml": "",
    "try/vault.yaml": "",
  });
  const models = [".", "stacks", "try"].map((folder) => resolveStack({}, join(root, folder)).modelFile);
  expect(models).toEqual(["a.yaml", "a.yaml", "try/vault.yaml"].map((file) => join(root, file)));
});

test("a stack is local by its name or by its authenticator, and a misspelt one is refused", () => {
  write({ ...PROJECT, "stacks/Pulumi.ci.yaml": "config: {snowflake:authenticator: DV_LOCAL_TARGET}" });
  expect(["ci", "local-two"].map((stack) => resolveStack({ stack }, root).target.kind)).toEqual(["local", "local"]);
  expect(() => resolveStack({ stack: "cj" }, root)).toThrow('No stack is named "cj". Use local, ci');
  expect(() => resolveStack({ stack: "../x" }, root)).toThrow("cannot name a stack");
});

test("every mistake in the config is reported with its file, line and fix, and no secret", () => {
  const config =
    "config:\n  datavault:modle: a\n  datavault:vars: [a]\n  snowflake:acountName: X\n  snowflake:password: hunter2\n";
  write({ ...PROJECT, "stacks/Pulumi.prod.yaml": config });
  const resolving = () => resolveStack({ stack: "prod" }, root);
  expect(resolving).toThrow(/Pulumi.prod.yaml:2: .*Did you mean "datavault:model"\?/);
  expect(resolving).toThrow(/Pulumi.prod.yaml:3: .*Expected keys and values/);
  expect(resolving).toThrow(/Pulumi.prod.yaml:4: .*Did you mean "snowflake:accountName"\?/);
  expect(resolving).toThrow(/Pulumi.prod.yaml:5: .*pulumi config set --secret snowflake:password/);
  expect(resolving).not.toThrow(/hunter2/);
});

test("a bad setting is a problem of the model, at its line in the config", () => {
  write({
    ...PROJECT,
    "vault.yaml": "vault: {name: v, database: D}",
    "stacks/Pulumi.prod.yaml": "config:\n  datavault:vault:\n    schedule: sometimes\n",
  });
  const { modelFile, settings } = resolveStack({ stack: "prod" }, root);
  expect(() => requireVault(readModelFile(modelFile, { settings }))).toThrow(/Pulumi.prod.yaml:3: .*vault.schedule/);
});

test("a tenant lays its own variables and settings over its stack's", () => {
  const tenants = "tenants:\n  acme: {vars: {B: tenant}, vault: {hash: {tenant: true}}}\n  globex:\n";
  write({ ...PROJECT, "stacks/Pulumi.prod.yaml": PROD, "models/tenants.yaml": tenants });
  expect(resolveStack({ stack: "prod.acme" }, root, {})).toMatchObject({
    variables: { A: "config", B: "tenant", TENANT: "acme" },
    settings: { schedule: "5 minutes", hash: { algorithm: "md5", tenant: "true" } },
    tenant: { name: "acme", base: "prod" },
  });
  expect(() => resolveStack({ stack: "prod.initech" }, root)).toThrow('no tenant "initech". It lists acme, globex');
});

test("mistakes in the tenants' file are reported together", () => {
  write({ "tenants.yaml": "tenants:\n  a b: {}\n  acme: {canry: true}\n  globex: {canary: perhaps}\n" });
  expect(() => resolveStack({ stack: "local.acme" }, root)).toThrow(
    /:2: .*cannot name[^]*:3: .*"canary"[^]*:4: .*true or false/,
  );
});

test("a newer format of .dv is refused", () => {
  prepareHome(join(root, ".dv"));
  expect(resolveStack({}, root).home).toBe(join(root, ".dv"));
  write({ ".dv/format.json": '{"version": 2}' });
  expect(() => resolveStack({}, root)).toThrow(/has format 2.*Upgrade/);
});

test("the example's environments differ in database, schedule and warehouse sizes", () => {
  const [dev, prod] = ["dev", "prod"].map((name) => {
    const { modelFile, variables, settings } = resolveStack({ stack: name }, join(__dirname, "../../.."), {});
    return requireVault(readModelFile(modelFile, { variables, settings })).settings;
  });
  expect([dev!.database, prod!.database]).toEqual(["SPOKES_DEV_HOME", "SPOKES_PROD_HOME"]);
  expect([dev!.schedule, prod!.schedule]).toEqual([{ cron: "0 6 * * 1-5 UTC" }, { cron: "0 * * * * UTC" }]);
  expect([dev, prod].map((settings) => settings!.warehouses.snapshots)).toMatchObject([
    { size: "XSMALL" },
    { size: "LARGE" },
  ]);
});
