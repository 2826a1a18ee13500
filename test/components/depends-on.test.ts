import { spawnSync } from "node:child_process";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import { DataVault, KappaStream, LoadDag, VaultHub, VaultSatellite, VaultSource } from "../../components";
import { shop } from "../support/deployer";
import { Outside, register, smallVault, type Registered } from "./mocks";

const ROOT = "shop-task-TASK_DV_LOAD_ROOT";
const HUB = "shop-table-HUB_CUSTOMER";
const UNUSED_IS_FINE = { rules: { "unused-source": "off" } } as const;

class Group extends pulumi.ComponentResource {
  constructor(name: string) {
    super("test:index:Group", name);
  }
}

/** All that Pulumi makes before a resource: its dependencies and its parent, and theirs. */
function before(resources: readonly Registered[], name: string): string[] {
  const found = new Set([name]);
  for (const each of found) {
    for (const { dependsOn, parent } of resources.filter((resource) => resource.name === each))
      for (const other of [...dependsOn, parent]) found.add(other);
  }
  return [...found].slice(1);
}

type Parts = ReturnType<typeof smallVault>;
type Options = pulumi.ComponentResourceOptions;

const more = ({ customer, crm }: Parts, name: string, opts: Options) =>
  new VaultSatellite(name, { hub: customer, source: crm, attributes: ["name"] }, opts);

describe("a LoadDag", () => {
  it.each<[string, (parts: Parts) => Options["dependsOn"], string]>([
    ["its tables", ({ customer, profile }) => [customer, profile], HUB],
    ["one table", ({ customer }) => customer, HUB],
    ["its vault", ({ vault }) => [vault], HUB],
    ["a source and a stream", ({ crm }) => [crm, new KappaStream("stream", { source: crm })], "shop-view-STG_CRM"],
    ["a promise", ({ customer }) => Promise.resolve([customer]), HUB],
    ["promises and outputs", ({ vault, profile }) => [Promise.resolve(vault), pulumi.output(profile)], HUB],
    ["a table's resources", ({ customer }) => customer.resources.then<pulumi.Resource[]>((made) => [...made]), HUB],
    ["an outside resource", () => [new Outside("x")], "x"],
    ["a grant on a table", ({ customer }) => [new Outside("x", { on: customer.table })], "x"],
    ["a grant on a staging view", ({ crm }) => [new Outside("x", { on: crm.stagingView })], "x"],
    ["a grant on a schema", ({ vault }) => [new Outside("x", { on: vault.schemas.vault })], "x"],
    ["what depends on a table", ({ profile }) => [new Outside("x", {}, { dependsOn: profile })], "x"],
    ["a table with a child", ({ customer }) => (new Outside("x", {}, { parent: customer }), [customer]), "x"],
    [
      "a group of tables",
      (parts) => {
        const parent = new Group("group");
        new Outside("x", { on: more(parts, "a", { parent }).table }, { parent });
        new VaultSource("erp", { vault: parts.vault, table: "ERP.PUBLIC.T", columns: { a: "number" } }, { parent });
        return [parent];
      },
      "x",
    ],
  ])("makes its root after %s", async (_what, dependsOn, expected) => {
    const resources = await register(() => {
      const parts = smallVault(UNUSED_IS_FINE);
      new LoadDag("dag", { vault: parts.vault }, { dependsOn: dependsOn(parts) });
    });
    expect(before(resources, ROOT)).toContain(expected);
  });

  it("holds back a view on somebody else's table too", async () => {
    const resources = await register(() => {
      const { vault } = smallVault(UNUSED_IS_FINE);
      new VaultSource("erp", { vault, table: "ERP.PUBLIC.T", columns: { a: "number" } });
      new LoadDag("dag", { vault }, { dependsOn: [new Outside("x")] });
    });
    expect(before(resources, "shop-view-STG_ERP")).toContain("x");
  });

  it("may depend on the component that holds its vault", async () => {
    const resources = await register(() => {
      const parent = new Group("group");
      new LoadDag("dag", { vault: smallVault({}, { parent }).vault }, { dependsOn: [parent] });
    });
    expect(before(resources, ROOT)).toContain(HUB);
  });
});

it.each<[string, (parts: Parts) => Options, string]>([
  ["its hub", ({ customer }) => ({ dependsOn: [customer] }), HUB],
  ["its source", ({ crm }) => ({ dependsOn: [crm] }), "shop-view-STG_CRM"],
  [
    "a stream",
    ({ crm }) => ({ dependsOn: new KappaStream("stream", { source: crm }) }),
    "shop-stream-STR_CRM_TO_HUB_CUSTOMER",
  ],
  ["its vault", ({ vault }) => ({ dependsOn: [vault] }), "shop-foundation"],
  ["its parent", ({ customer }) => ({ parent: customer, dependsOn: [customer] }), "shop-foundation"],
  ["its group", () => ((parent) => ({ parent, dependsOn: [parent] }))(new Group("group")), "shop-foundation"],
  ["an outside resource", () => ({ dependsOn: [new Outside("x")] }), "x"],
  ["a grant on its hub", ({ customer }) => ({ dependsOn: [new Outside("x", { on: customer.table })] }), "x"],
])("makes two satellites that depend on %s", async (_what, options, expected) => {
  const resources = await register(() => {
    const parts = smallVault();
    const opts = options(parts);
    new LoadDag("dag", { vault: parts.vault }, { dependsOn: [more(parts, "a", opts), more(parts, "b", opts)] });
  });
  expect(before(resources, "shop-table-SAT_A")).toContain(expected);
  expect(before(resources, ROOT)).toContain("shop-table-SAT_B");
});

it("makes a stream that depends on its vault, source and tables", async () => {
  const resources = await register(() => {
    const { vault, crm, customer, profile } = smallVault();
    new KappaStream("stream", { source: crm }, { dependsOn: [vault, crm, customer, profile] });
    new LoadDag("dag", { vault });
  });
  expect(before(resources, "shop-stream-STR_CRM_TO_HUB_CUSTOMER")).toContain("shop-view-VC_SAT_PROFILE");
});

it.each(["vault", "dag"] as const)("makes an outside resource after the whole %s", async (which) => {
  const resources = await register(() => {
    const { vault, customer } = smallVault();
    const dag = new LoadDag("dag", { vault }, { dependsOn: [customer] });
    new Outside("x", {}, { dependsOn: { vault, dag }[which] });
  });
  expect(before(resources, "x")).toEqual(expect.arrayContaining([HUB, ROOT, "shop-activation"]));
});

it("makes a vault, or a part of it, after another vault", async () => {
  const resources = await register(() => {
    const first = new DataVault("shop", shop(), { dependsOn: [new Outside("x")] });
    new DataVault("second", { ...shop(), settings: { database: "SECOND" } }, { dependsOn: [first] });
    const vault = new DataVault("third", { vault: { database: "THIRD" } });
    const source = new VaultSource("upstream", {
      vault,
      table: first.tables.HUB_CUSTOMER!,
      columns: { no: "varchar" },
    });
    new VaultHub("own", { keys: ["no"], sources: [{ source, keys: ["no"] }] }, { dependsOn: [first] });
    new LoadDag("third", { vault });
  });
  expect(before(resources, "shop-foundation")).toContain("x");
  expect(before(resources, "second-foundation")).toContain("shop-activation");
  expect(before(resources, "third-foundation")).toContain(HUB);
  expect(before(resources, "third-table-HUB_OWN")).toContain("shop-activation");
});

it("fails a program that waits in a circle, and names the way out", () => {
  const program = `
    const pulumi = require("@pulumi/pulumi");
    const { DataVault, LoadDag, VaultHub, VaultSource } = require(".");
    pulumi.runtime.setMocks({ newResource: ({ inputs }) => ({ id: "id", state: inputs }), call: () => ({}) }).then(() => {
      const vault = new DataVault("shop", { vault: { database: "SHOP" } });
      const source = new VaultSource("crm", { vault, columns: { no: "varchar" } });
      new VaultHub("customer", { keys: ["no"], sources: [{ source, keys: ["no"] }] });
      const outside = new (class extends pulumi.CustomResource {})("test:index:Outside", "x", {}, { dependsOn: vault });
      new LoadDag("shop", { vault }, { dependsOn: outside });
    });`;
  const { status, stderr } = spawnSync(process.execPath, ["-e", program], {
    cwd: join(__dirname, "../.."),
    encoding: "utf8",
  });
  expect(stderr).toMatch(/The vault "shop" is left waiting.*use vault.database/);
  expect(status).not.toBe(0);
});
