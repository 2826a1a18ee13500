import { audit, auditedTables } from "../../operations/audit";
import { scratchFolders } from "../support/dv";
import { TestVault } from "../support/vault";
import { insert, ORDERS, shop } from "./shop";

const folder = scratchFolders();
const ofCustomer = (kind: string, rest = {}) => ({ kind, hub: "customer", source: "crm", ...rest });
const JANUARY = { from: "2026-01-01", to: "2026-01-31", every: ["day", "week"], keep: { week: 3 } };
const PIT_TASK = "UTILITIES.TASK_LOAD_PIT_CUSTOMER";
const EVERY_KIND = {
  sources: { orders: { collisionCodes: { order: "WEB" } } },
  satellites: {
    placed: { kind: "effectivity", link: "placed", source: "orders", drivingKey: ["order"] },
    tiers: ofCustomer("multiActive", { attributes: ["tier"] }),
    events: ofCustomer("nonHistorized", { attributes: ["tier"] }),
    status: ofCustomer("status"),
    seen: ofCustomer("recordTracking"),
  },
  pits: { customer: { hub: "customer", satellites: ["profile", "status"], snapshots: JANUARY } },
  bridges: { orders: { hub: "customer", links: ["placed"], snapshots: JANUARY } },
};

describe("in a loaded vault", () => {
  let vault: TestVault;
  beforeAll(async () => {
    vault = await TestVault.deploy(shop(ORDERS, EVERY_KIND)["vault.yaml"]);
    await vault.load({
      crm: [
        ["C1", "tin", "2026-01-01"],
        ["C1", "gold", "2026-01-02"],
        ["C2", null, "2026-01-01"],
      ],
      orders: [
        ["O1", "C1", "2026-01-01"],
        ["O1", "C2", "2026-01-02"],
        ["O2", null, "2026-01-01"],
      ],
    });
  });
  afterAll(() => vault.close());

  const copy = (table: string) =>
    `INSERT INTO ${table} SELECT * FROM ${table} WHERE YEAR(DV_APPLIED_TIMESTAMP) = 2026 LIMIT 1`;

  test.each([
    ["SELECT 1", []],
    ...["HUB_ORDER", "LNK_PLACED", "SAT_PROFILE", "SAT_TIERS", "SAT_EVENTS"].map((t): [string, string[]] => [
      copy(t),
      [`${t} duplicate`],
    ]),
    [
      copy("SAT_PROFILE").replace("* FROM", "* REPLACE (SYSDATE() AS DV_LOAD_TIMESTAMP) FROM"),
      ["SAT_PROFILE duplicate"],
    ],
    ["DELETE FROM HUB_ORDER WHERE NO = 'O1'", ["LNK_PLACED orphan"]],
    ["DELETE FROM LNK_PLACED WHERE DV_RECORDSOURCE = 'ORDERS'", ["SAT_PLACED orphan"]],
    ["DELETE FROM SAT_PROFILE WHERE DV_RECORDSOURCE = 'GHOST'", ["SAT_PROFILE ghost"]],
    ["UPDATE HUB_ORDER SET DV_RECORDSOURCE = 'X' WHERE DV_RECORDSOURCE = 'INVALID'", ["HUB_ORDER ghost"]],
    ["DELETE FROM SAT_PLACED WHERE YEAR(DV_END_DATE) = 2026", ["SAT_PLACED overlap"]],
    ["UPDATE HUB_ORDER SET NO = 'O3' WHERE NO = 'O2'", ["HUB_ORDER hash", "LNK_PLACED hash"]],
    ["UPDATE HUB_CUSTOMER SET DV_COLLISIONCODE = 'EU' WHERE ID = 'C2'", ["HUB_CUSTOMER hash"]],
    ["UPDATE SAT_PROFILE SET TIER = '' WHERE TIER IS NULL", ["SAT_PROFILE hash"]],
    ["UPDATE SAT_TIERS SET TIER = 'x' WHERE TIER = 'tin'", ["SAT_TIERS hash"]],
    ["UPDATE SAT_STATUS SET DV_STATUS = 'D'", ["SAT_STATUS hash"]],
    ["UPDATE SAT_SEEN SET DV_APPLIED_TIMESTAMP = '2026-01-09' WHERE DAY(DV_APPLIED_TIMESTAMP) = 2", ["SAT_SEEN hash"]],
    ["UPDATE PIT_CUSTOMER_DAILY SET PROFILE_DV_APPLIED_TIMESTAMP = '2026-01-01'", ["PIT_CUSTOMER_DAILY snapshot"]],
    ["DELETE FROM PIT_CUSTOMER_WEEKLY WHERE SNAPSHOT_DATE = '2026-01-11'", ["PIT_CUSTOMER_WEEKLY snapshot"]],
    ["INSERT INTO BDG_ORDERS_DAILY SELECT * FROM BDG_ORDERS_DAILY LIMIT 1", ["BDG_ORDERS_DAILY snapshot"]],
    [
      "UPDATE BDG_ORDERS_WEEKLY SET SNAPSHOT_DATE = '2026-01-12' WHERE DAY(SNAPSHOT_DATE) = 11",
      ["BDG_ORDERS_WEEKLY snapshot"],
    ],
    ["DELETE FROM SAT_PROFILE WHERE TIER = 'gold'", ["PIT_CUSTOMER_DAILY snapshot"]],
    ["DELETE FROM UTILITIES.DV_SNAPSHOTS", ["PIT_CUSTOMER_DAILY snapshot"]],
  ])("%s is found as %j", async (fault, expected) => {
    const tables = auditedTables(vault.plan.vault).filter(
      ({ table }) => expected.length === 0 || expected.join().includes(table),
    );
    await vault.query("BEGIN TRANSACTION");
    await vault.query(fault);
    const findings = await audit(vault.connection, vault.plan, tables);
    await vault.query("ROLLBACK");
    expect(findings.map(({ table, check }) => `${table} ${check}`)).toEqual(expected);
  });
});

test("dv audit warns of an orphan that the model allows, and fails on a fault or a missing table", async () => {
  const project = await folder(shop(ORDERS, { links: { placed: { orphans: "pass" } } })).deploy();
  await project.load(insert("ORDERS", ["O1", "C1", 1]));
  expect((await project.json("audit")).findings).toMatchObject([{ severity: "warning", check: "orphan", count: 1 }]);
  await project.json("sql", "UPDATE HUB_ORDER SET NO = 'O2' WHERE NO = 'O1'; DROP TABLE SAT_PROFILE");
  const { status, stdout } = await project.dv("audit", "--table", "hub_order", "--table", "sat_profile");
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/HUB_ORDER: the hash key[^]*SAT_PROFILE: it cannot be checked/),
  ]);
});

test("dv audit tells a PIT that is behind from one that is wrong, and its advice mends that", async () => {
  const pits = { customer: { hub: "customer", satellites: ["profile"], snapshots: JANUARY } };
  const project = await folder(shop({ pits })).deploy();
  const findings = async () =>
    JSON.parse((await project.dv("audit", "--table", "pit_customer_daily", "--json")).stdout).findings;
  expect(await project.json("audit")).toEqual({ tables: 4, findings: [] });
  await project.load(insert("CRM", ["C-1", "tin", 1]));

  await project.json("sql", `ALTER TASK UTILITIES.TASK_DV_LOAD_ROOT SUSPEND; ALTER TASK ${PIT_TASK} SUSPEND`);
  await project.load(insert("CRM", ["C-1", "gold", 30]));
  expect(await findings()).toMatchObject([{ severity: "warning", check: "snapshot", count: 2 }]);

  await project.load(`ALTER TASK ${PIT_TASK} RESUME`);
  expect(await findings()).toEqual([]);

  await project.json("sql", "UPDATE PIT_CUSTOMER_DAILY SET PROFILE_DV_HASHKEY = X'01' WHERE DAY(SNAPSHOT_DATE) = 9");
  expect(await findings()).toMatchObject([
    { severity: "error", count: 1, examples: ["2A401A7F7D8E447BABACA33498D51CA461FEC5D5 on 2026-01-09"] },
  ]);
  await project.load("DELETE FROM PIT_CUSTOMER_DAILY");
  expect(await findings()).toEqual([]);
});
