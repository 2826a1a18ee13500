// It needs a Pulumi CLI of 3.159 or later with its Node.js and Python hosts, and a Python that has `pulumi`.
import { execFile } from "node:child_process";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { stringify } from "yaml";
import { shop, SHOP_ROWS } from "../support/deployer";
import { scratchFolders } from "../support/dv";

const { DV_TEST_PULUMI: pulumi, DV_TEST_PYTHON: python } = process.env;
const ROOT = join(__dirname, "../..");
const DV = join(ROOT, "dist/cli/main.js");
const execute = promisify(execFile);
const newFolder = scratchFolders();

const PROGRAM = `
import sys
sys.path.append("sdks/datavault")

import pulumi
import pulumi_datavault as datavault

vault = datavault.Vault("shop", model="models/shop.yaml", settings={"mode": "kappa"}, variables={"DB": "SHOP"})
second = datavault.Vault(
    "second",
    definition="""
vault: {database: REPLACED}
sources: {crm: {columns: {worker: varchar, boss: varchar}}}
hubs: {person: {keys: [id]}}
links: {reports: {hubs: {worker: person, boss: person}, sources: {crm: {worker: [worker], boss: [boss]}}}}
""",
    settings={"database": vault.database.apply(lambda name: name + "_TWO")},
)
pulumi.export("view", vault.views["VC_SAT_PROFILE"])
pulumi.export("link", second.tables["LNK_REPORTS"])
`;

const isSkipped = !pulumi || !python;
if (isSkipped) console.warn("Tests on a current Pulumi CLI were skipped: set DV_TEST_PULUMI and DV_TEST_PYTHON.");

(isSkipped ? it.skip : it)("deploys vaults from Python, which dv then runs", async () => {
  const folder = newFolder({
    "Pulumi.yaml": "name: from-python\nruntime: python\n",
    "Pulumi.local.yaml": "config:\n  snowflake:authenticator: DV_LOCAL_TARGET\n",
    "requirements.txt": "",
    "__main__.py": PROGRAM,
    "models/shop.yaml": stringify(shop((model) => (model.vault.database = "${DB}"))),
  });
  let env = { ...process.env, PATH: [dirname(pulumi!), dirname(python!), process.env.PATH].join(delimiter) };
  const run = async (program: string, ...args: string[]) =>
    (await execute(program, args, { cwd: folder.directory, env })).stdout;
  const dv = async (...args: string[]) => JSON.parse(await run(process.execPath, DV, ...args, "--json"));

  env = { ...env, ...(await dv("env")) };
  await run(pulumi!, "package", "add", join(ROOT, "plugin"));
  await run(pulumi!, "up", "--yes", "--skip-preview");
  expect(JSON.parse(await run(pulumi!, "stack", "output", "--json"))).toEqual({
    view: '"SHOP"."VAULT"."VC_SAT_PROFILE"',
    link: '"SHOP_TWO"."VAULT"."LNK_REPORTS"',
  });
  await run(pulumi!, "preview", "--refresh", "--expect-no-changes");

  await dv("sql", SHOP_ROWS, "--vault", "shop");
  await dv("run", "--vault", "shop");
  expect(await dv("sql", "SELECT name FROM VC_SAT_PROFILE", "--vault", "shop")).toEqual([{ NAME: "Ann" }]);
  const roles = await dv("sql", "DESCRIBE TABLE LNK_REPORTS", "--vault", "second");
  expect(JSON.stringify(roles)).toMatch(/HUB_WORKER.*HUB_BOSS/);
});

(pulumi ? it : it.skip)("runs dv's own commands on that CLI", async () => {
  const folder = newFolder({ "vault.yaml": stringify(shop()) });
  const env = { ...process.env, PATH: dirname(pulumi!) + delimiter + process.env.PATH };
  const dv = async (...args: string[]) =>
    (await execute(process.execPath, [DV, ...args], { cwd: folder.directory, env })).stdout;
  await dv("up", "--yes");
  expect(await dv("preview", "--expect-no-changes")).toContain("no changes");
  await dv("sql", SHOP_ROWS);
  expect(await dv("run")).toContain("Run succeeded");
  expect(await dv("destroy", "--yes")).toContain("Destroyed");
});
