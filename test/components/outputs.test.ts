import * as pulumi from "@pulumi/pulumi";
import { DataVault, KappaStream, LoadDag, VaultPit, VaultReference } from "../../components";
import { Outside, register, smallVault } from "./mocks";

/** What a resource that is given the value receives, and what it then depends on. */
async function use(declare: () => pulumi.Input<unknown>, preview = false) {
  const resources = await register(() => new Outside("user", { value: declare() }), preview);
  const { inputs, dependsOn } = resources.find(({ name }) => name === "user")!;
  return { value: inputs.value, dependsOn: dependsOn.map((name) => name.replace("shop-", "")).sort() };
}

function whole(settings = {}) {
  const parts = smallVault(settings);
  const { vault, crm, customer, profile } = parts;
  const snapshots = { from: "2026-01-01", every: ["day" as const, "month" as const] };
  const pit = new VaultPit("days", { hub: customer, satellites: [profile], snapshots });
  const names = new VaultReference("names", { source: crm, keys: ["name"] });
  const stream = new KappaStream("crm", { source: crm });
  return { ...parts, pit, names, stream, dag: new LoadDag("shop", { vault }) };
}
type Parts = ReturnType<typeof whole>;

it.each<[(parts: Parts) => pulumi.Output<string>, string, string]>([
  [({ customer }) => customer.table, '"SHOP"."VAULT"."HUB_CUSTOMER"', "table-HUB_CUSTOMER"],
  [({ names }) => names.table, '"SHOP"."VAULT"."REF_NAMES"', "table-REF_NAMES"],
  [({ profile }) => profile.currentView, '"SHOP"."VAULT"."VC_SAT_PROFILE"', "view-VC_SAT_PROFILE"],
  [({ profile }) => profile.historyView, '"SHOP"."VAULT"."VH_SAT_PROFILE"', "view-VH_SAT_PROFILE"],
  [({ crm }) => crm.landingTable, '"SHOP"."LANDING"."CRM"', "landing-CRM"],
  [({ crm }) => crm.stagingView, '"SHOP"."STAGING"."STG_CRM"', "view-STG_CRM"],
  [({ dag }) => dag.rootTask, '"SHOP"."UTILITIES"."TASK_DV_LOAD_ROOT"', "task-TASK_DV_LOAD_ROOT"],
  [
    ({ profile }) => profile.tasks.TASK_LOAD_SAT_PROFILE!,
    '"SHOP"."UTILITIES"."TASK_LOAD_SAT_PROFILE"',
    "task-TASK_LOAD_SAT_PROFILE",
  ],
  [
    ({ profile }) => profile.streams.STR_CRM_TO_SAT_PROFILE!,
    '"SHOP"."STAGING"."STR_CRM_TO_SAT_PROFILE"',
    "stream-STR_CRM_TO_SAT_PROFILE",
  ],
  [({ vault }) => vault.database, "SHOP", "foundation"],
  [({ vault }) => vault.schemas.staging, '"SHOP"."STAGING"', "foundation"],
])("gives output %#, which depends on its resource, in a preview too", async (pick, value, maker) => {
  expect(await use(() => pick(whole()), true)).toEqual({ value, dependsOn: [maker] });
});

it("lists the objects of each component", async () => {
  const { value } = await use(() => {
    const { vault, pit, stream, crm, customer } = whole();
    const lists = [vault.tables, vault.landingTables, pit.tables, stream.streams, crm.tasks, customer.views];
    return lists.map((list) => list.apply((names) => Object.keys(names).sort()));
  });
  expect(value).toEqual([
    ["HUB_CUSTOMER", "PIT_DAYS_DAILY", "PIT_DAYS_MONTHLY", "REF_NAMES", "SAT_PROFILE"],
    ["CRM"],
    ["PIT_DAYS_DAILY", "PIT_DAYS_MONTHLY"],
    ["STR_CRM_TO_HUB_CUSTOMER", "STR_CRM_TO_REF_NAMES", "STR_CRM_TO_SAT_PROFILE"],
    ["TASK_LOAD_HUB_CUSTOMER", "TASK_LOAD_REF_NAMES", "TASK_LOAD_SAT_PROFILE"],
    [],
  ]);
});

it("keeps a name unknown or secret if the database's is", async () => {
  const table = (database: () => pulumi.Input<string>) =>
    use(() => whole({ database: database() }).customer.table, true);
  expect((await table(() => pulumi.output("other"))).value).toBe('"OTHER"."VAULT"."HUB_CUSTOMER"');
  expect(pulumi.runtime.isRpcSecret((await table(() => pulumi.secret("SHOP"))).value)).toBe(true);
  const unknown = () => pulumi.output((pulumi as unknown as { unknown: string }).unknown);
  expect((await table(unknown)).value).toBe(pulumi.runtime.unknownValue);
});

it("keeps a secret name and the environment out of the stored model", async () => {
  const resources = await register(() => {
    const vault = {
      database: "SHOP",
      errorIntegration: pulumi.secret("HUSH"),
      warehouses: { all: { name: pulumi.output("ETL") } },
    };
    const sources = { crm: { columns: { no: "varchar" } } };
    new DataVault("shop", {
      vault,
      sources,
      hubs: { customer: { keys: ["no"], sources: { crm: ["no"] } } },
      variables: { PASSWORD: "HUSH" },
    });
  });
  const stored = resources.map(({ inputs }) => JSON.stringify(inputs)).filter((text) => text.includes("model/1"));
  expect(stored).toEqual([expect.stringContaining("ETL")]);
  expect(stored.join()).not.toContain("HUSH");
});
