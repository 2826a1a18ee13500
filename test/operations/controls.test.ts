import { LocalAccount } from "../../local";
import { scratchFolders } from "../support/dv";
import { insert, ORDERS, shop, statuses } from "./shop";

// Small limits make a small vault need several graphs.
jest.mock("../../compiler/graph/limits", () => ({ MOST_TASKS: 8, MOST_NEIGHBOURS: 4 }));

const folder = scratchFolders();
const DAY_MS = 24 * 60 * 60 * 1000;

test("load: false gives a table without a task, and after adds a wait but no cycle", async () => {
  const change = { satellites: { profile: { load: false } }, hubs: { order: { after: ["HUB_CUSTOMER"] } } };
  const project = await folder(shop(ORDERS, change)).deploy();
  const { tasks } = (await project.json("plan")).graphs[0];
  expect(tasks.find(({ table }: { table: string }) => table === "HUB_ORDER").after).toEqual([
    "TASK_LOAD_HUB_CUSTOMER__ORDERS",
  ]);
  expect(statuses(await project.load(insert("CRM", ["C1", "gold", 1])))).not.toHaveProperty("SAT_PROFILE");
  expect(await project.rows("SELECT DV_RECORDSOURCE FROM SAT_PROFILE")).toEqual([["GHOST"]]);

  const cyclic = folder(shop(ORDERS, { hubs: { order: { after: ["LNK_PLACED"] } } }));
  expect(await cyclic.dv("check")).toMatchObject({ status: 1, stdout: expect.stringContaining("[cycle]") });
});

test("a limit on concurrent loaders adds no edge, and is kept", async () => {
  const project = await folder(shop(ORDERS, { vault: { concurrency: 1 } })).deploy();
  expect(await project.json("plan")).toEqual(await folder(shop(ORDERS)).json("plan"));
  await project.load(insert("CRM", ["C1", "gold", 1]) + insert("ORDERS", ["O1", "C1", 1]));
  const overlapping = `SELECT COUNT(*) FROM UTILITIES.DV_LOAD_LOG a JOIN UTILITIES.DV_LOAD_LOG b
    ON a.TASK < b.TASK AND a.STARTED_AT < b.FINISHED_AT AND b.STARTED_AT < a.FINISHED_AT
    WHERE a.TARGET LIKE 'HUB%' AND b.TARGET LIKE 'HUB%'`;
  expect(await project.rows(overlapping)).toEqual([[0]]);
});

test("run and status see through several graphs to the task that failed", async () => {
  const more = [1, 2, 3, 4, 5].map((n) => ({
    satellites: { [`o${n}`]: { hub: "order", source: "orders", attributes: ["id"] } },
  }));
  const project = await folder(shop(ORDERS, ...more)).deploy();
  expect((await project.json("plan")).graphs.length).toBeGreaterThan(2);
  await project.json(
    "sql",
    `${insert("CRM", ["C1", "gold", 1])}${insert("ORDERS", ["O1", "C1", 1])}ALTER TABLE HUB_ORDER RENAME TO AWAY`,
  );
  const report = JSON.parse((await project.dv("run", "--json")).stdout);
  expect(report).toMatchObject({ status: "failed", totals: { errors: 1, inserted: 2 } });
  expect(statuses(report)).toMatchObject({ HUB_ORDER: "failed", SAT_O5: "skipped", SAT_PROFILE: "succeeded" });
  const blocked = ["LNK_PLACED", "SAT_O1", "SAT_O2", "SAT_O3", "SAT_O4", "SAT_O5"].map((table) => `TASK_LOAD_${table}`);
  const { failures } = await project.json("status");
  expect(failures).toMatchObject([{ name: "TASK_LOAD_HUB_ORDER" }]);
  expect(failures[0].blocks.sort()).toEqual(blocked);

  await project.json("sql", "ALTER TABLE AWAY RENAME TO HUB_ORDER");
  expect(await project.json("run", "--retry")).toMatchObject({
    loadTimestamp: report.loadTimestamp,
    totals: { inserted: 7 },
  });
  expect(await project.json("status")).toMatchObject({ runs: [{ status: "succeeded", inserted: 9 }], failures: [] });
});

test("status tells of a root that has stopped, and of streams that go stale", async () => {
  const project = await folder(shop({ vault: { mode: "kappa", suspendAfterFailures: 1 } })).deploy();
  await project.json("sql", insert("CRM", [null, "gold", 1]));
  // Commands in this process share the open account, and so its clock.
  const account = await LocalAccount.open(project.path(".dv/account"));
  try {
    await (await account.scheduler()).runDue();
    expect((await project.dv("status")).stdout).toMatch(/has STOPPED[^]*NULL_KEY/);
    const stream = async () => (await project.json("status")).streams.at(-1);
    expect(await stream()).toMatchObject({ name: "STR_CRM_TO_SAT_PROFILE", state: "unread", goesStaleSoon: false });
    account.advanceClock(11 * DAY_MS);
    expect(await stream()).toMatchObject({ state: "unread", goesStaleSoon: true });
    account.advanceClock(4 * DAY_MS);
    expect(await stream()).toMatchObject({ state: "stale" });
    expect((await project.json("status")).failures).toMatchObject([{ table: "SAT_PROFILE" }]);
  } finally {
    await account.close();
  }
});
