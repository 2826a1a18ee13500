import { compile } from "../../compiler/compile";
import { checkModel, requireVault } from "../../compiler/model";
import { estimateCost } from "../../operations";
import { readUsage } from "../../operations/cost/usage";
import { dvIn, scratchFolders } from "../support/dv";
import { merged } from "../support/models";
import { TestVault } from "../support/vault";
import { insert, shop } from "./shop";
import { parse } from "yaml";

const folder = scratchFolders();
const pit = { hub: "customer", satellites: ["profile"], snapshots: { from: "2026-01-01", every: ["month"] } };
const model = (...changes: object[]) => parse(shop({ pits: { customer: pit } }, ...changes)["vault.yaml"]) as object;
const costOf = (vault: object, more: object = {}, options = {}) =>
  estimateCost(compile(requireVault(checkModel(merged(model({ vault }), more), {}))), options);

// X-Small, Small and Medium take 1, 2 and 4 credits an hour, and a resume is billed for a minute at least.
test.each<[string, object, number]>([
  ["a daily run", {}, (30 * 7) / 60],
  ["a run each quarter of an hour", { schedule: "15 minutes" }, (2880 * 7) / 60],
  ["the same by cron", { schedule: "5/15 * * * * Europe/Berlin" }, (2880 * 7) / 60],
  ["two runs on the last of each month", { schedule: "0 1,13 L * * UTC" }, ((24 * 30) / 365) * (7 / 60)],
  ["a Kappa vault that never rests", { mode: "kappa" }, 720 * 7],
  ["the same on one X-Small", { mode: "kappa", warehouses: { all: { size: "x-small" } } }, 720],
  ["the same on a warehouse of unknown size", { mode: "kappa", warehouses: { all: { name: "MINE" } } }, 720],
  [
    "a serverless Large satellite",
    { warehouses: { satellites: { serverless: true, size: "large" } } },
    2.5 + (30 * 8) / 3600,
  ],
])("%s", (_name, vault, credits) => {
  expect(costOf(vault).creditsPerMonth).toBeCloseTo(credits, 1);
});

test("a dynamic table refreshes once in its lag, and no more often than runs change its inputs", () => {
  const dynamic = { pits: { customer: { targetLag: "1 hour" } } };
  const snapshots = (options: object) => costOf({ mode: "kappa" }, dynamic, options).warehouses.at(-1);
  expect(snapshots({})).toEqual({
    name: "SHOP_SHOP_SNAPSHOTS_WH",
    size: "MEDIUM",
    hoursPerMonth: 12,
    creditsPerMonth: 48,
  });
  expect(snapshots({ runsPerDay: 2 })?.creditsPerMonth).toBe(4);
});

test("a PIT's own schedule is advised where runs are many, and its timer wakes the root's warehouse", () => {
  expect(costOf({ mode: "kappa" }).advice[2]).toMatch(/^Save 2,832 credits a month: build PIT_CUSTOMER /);
  const hourly = { pits: { customer: { schedule: "1 hour" } } };
  expect(costOf({ mode: "kappa" }, hourly).creditsPerMonth).toBe(720 * 3 + 48);
  expect(costOf({ mode: "kappa" }, hourly, { runsPerDay: 0 }).creditsPerMonth).toBe(12);
});

test("advice comes with the greatest saving first, and ends once it is taken", () => {
  const full = { sources: { crm: { extract: "full" } } };
  const { advice } = costOf({ mode: "kappa" }, { ...full, pits: { customer: { load: false } } });
  expect(advice).toEqual([
    expect.stringMatching(/^Save 2,016 credits a month: .*schedule: 15 minutes/),
    expect.stringMatching(/^Save 1,440 credits a month: .*one warehouse/),
    expect.stringMatching(/^Leave out last_seen_date, .*HUB_CUSTOMER/),
  ]);
  const taken = { warehouses: { all: { size: "x-small" } }, naming: { omit: ["lastSeen"] } };
  expect(costOf(taken, full).advice).toEqual([]);
});

test("a new project has one X-Small warehouse", async () => {
  const { directory } = folder();
  await dvIn(directory, "init");
  const { warehouses, advice } = JSON.parse((await dvIn(directory, "cost", "--json")).stdout);
  expect([warehouses, advice]).toEqual([[expect.objectContaining({ size: "XSMALL", creditsPerMonth: 0.5 })], []]);
});

const TASK = "TASK_LOAD_SAT_PROFILE";

test("--live finds a named warehouse's size, and what each loader has run", async () => {
  const project = folder(shop({ vault: { paused: true, warehouses: { all: { name: "LOCAL_WH" } } } }));
  expect((await project.dv("cost", "--live")).stderr).toContain("No vault is deployed");
  await project.deploy();
  expect((await project.dv("cost", "--live")).stdout).toContain("shows no statement");
  await project.rows(`ALTER WAREHOUSE LOCAL_WH SET WAREHOUSE_SIZE = LARGE; ${insert("CRM", ["C1", "gold", 1])}`);
  await project.json("run");
  const { creditsPerMonth, loaders } = await project.json("cost", "--live");
  expect(creditsPerMonth).toBe(4);
  const { table, statements, warehouseStatements, seconds, credits } = loaders.find(
    ({ task }: { task: string }) => task === TASK,
  );
  expect([table, statements > warehouseStatements, warehouseStatements > 0]).toEqual(["SAT_PROFILE", true, true]);
  expect(credits / seconds / (8 / 3600)).toBeCloseTo(1, 0);
});

test("a history of many pages is counted once, without the statements of other schemas", () =>
  TestVault.use(model(), {}, async (vault) => {
    await vault.query(`ALTER SESSION SET QUERY_TAG = '${TASK}'`);
    await vault.query("SELECT 1");
    await vault.query("USE SCHEMA UTILITIES");
    for (let sent = 0; sent < 25; sent++) {
      vault.account.advanceClock(2);
      await vault.query(sent % 5 === 0 ? "SELECT * FROM DV_RUNS" : "SELECT 1");
    }
    const other = vault.account.connect();
    expect((await readUsage(other, vault.plan, 1, 10)).tasks).toMatchObject([
      { task: TASK, statements: 25, warehouseStatements: 5 },
    ]);
  }));
