import { readFileSync } from "node:fs";
import { sampled } from "../support/depth";
import { scratchFolders } from "../support/dv";
import { MODES } from "../support/vault";
import { insert, ORDERS, shop } from "./shop";

const folder = scratchFolders();
const HOLDS_ORPHANS = { links: { placed: { orphans: "quarantine" } } };

test.each(sampled(MODES))(
  "lists and exports rows, and replays those whose parent has come, in %s mode",
  async (mode) => {
    const project = await folder(shop(ORDERS, HOLDS_ORPHANS, { vault: { mode } })).deploy();
    expect((await project.load(insert("ORDERS", ["O1", "C1", 3], ["=1+1", "C2", 4]))).totals.quarantined).toBe(2);
    expect(await project.json("quarantine", "--limit", "1")).toMatchObject({
      total: 2,
      rows: [{ target: "LNK_PLACED", source: "ORDERS", reason: "MISSING_PARENT", row: { NO: "O1", ID: "C1" } }],
    });
    expect((await project.json("quarantine", "list", "--reason", "NULL_KEY")).total).toBe(0);
    expect((await project.dv("quarantine", "--source", "crm")).stdout).toBe("No such row is in quarantine.\n");
    expect((await project.json("quarantine", "--target", "lnk_placed")).total).toBe(2);
    await project.json("quarantine", "export", project.path("held.csv"));
    expect(readFileSync(project.path("held.csv"), "utf8")).toMatch(
      /^DV_TARGET,.*,NO,ID,AT\r\n.*,O1,C1,.*\r\n.*,'=1\+1,C2,/,
    );
    expect(JSON.parse((await project.dv("quarantine", "export", "--format", "jsonl")).stdout.split("\n")[1]!).NO).toBe(
      "=1+1",
    );

    await project.load(`DELETE FROM LANDING.ORDERS; ${insert("CRM", ["C1", "gold", 9])}`);
    expect(await project.json("quarantine", "replay")).toMatchObject({ released: 1, remaining: 1 });
    expect(await project.json("quarantine", "replay")).toMatchObject({ released: 0, remaining: 1 });
    expect(await project.rows("SELECT DV_APPLIED_TIMESTAMP FROM LNK_PLACED WHERE DV_RECORDSOURCE = 'ORDERS'")).toEqual([
      ["2026-01-03T00:00:00"],
    ]);
  },
);

test("a replay reads no deletion into the rows that it lacks", async () => {
  const status = { kind: "status", hub: "customer", source: "orders", orphans: "quarantine" };
  const project = await folder(
    shop({ sources: { orders: { ...ORDERS.sources.orders, extract: "full" } }, satellites: { status } }),
  ).deploy();
  await project.load(
    insert("CRM", ["C1", "gold", 1]) + insert("ORDERS", ["O1", "C1", 1], ["O1", "C1", 2], ["O2", "C2", 2]),
  );
  await project.load(`DELETE FROM LANDING.ORDERS; ${insert("CRM", ["C2", "gold", 3])}`);
  expect((await project.json("quarantine", "replay")).released).toBe(1);
  expect(await project.rows("SELECT DV_STATUS FROM VH_SAT_STATUS")).toEqual([["I"], ["I"]]);
});

test("a replay does not undo the load that settled a conflict", async () => {
  const project = await folder(shop({ vault: { badRows: "quarantine", mode: "kappa" } })).deploy();
  for (const rows of [
    [
      ["C1", "wrong", 1],
      ["C1", "right", 1],
    ],
    [["C1", "right", 1]],
  ]) {
    await project.load(insert("CRM", ...rows));
  }
  expect(await project.json("quarantine", "replay")).toMatchObject({ released: 0, remaining: 2 });
  await project.json("sql", "DELETE FROM UTILITIES.DV_QUARANTINE WHERE ROW_DATA:TIER::VARCHAR = 'wrong'");
  expect(await project.json("quarantine", "replay", "--reason", "CONFLICT")).toMatchObject({
    released: 1,
    remaining: 0,
  });
  expect(await project.rows("SELECT TIER FROM VC_SAT_PROFILE")).toEqual([["right"]]);
});

test("a replay that fails keeps every row, and one under orphans: infer brings the parents", async () => {
  const project = await folder(shop(ORDERS, HOLDS_ORPHANS)).deploy();
  await project.load(insert("ORDERS", ["O1", "C1", 3]));
  const choose = (orphans: string) => project.writeAll(shop(ORDERS, { links: { placed: { orphans } } }));
  choose("fail");
  await project.deploy();
  expect(await project.failure("quarantine", "replay")).toContain("MISSING_PARENT");
  expect((await project.dv("run", "--retry")).stderr).toContain("Repeat that command");
  choose("infer");
  expect(await project.spawn(["up", "--yes"])).toMatchObject({ status: 0 });
  expect(await project.json("quarantine", "replay")).toMatchObject({ released: 1, remaining: 0 });
  expect(await project.rows("SELECT ID FROM HUB_CUSTOMER WHERE ID IS NOT NULL")).toEqual([["C1"]]);
});
