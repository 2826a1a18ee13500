import { sampled } from "../support/depth";
import { scratchFolders } from "../support/dv";
import { MODES } from "../support/vault";
import { insert, shop } from "./shop";

const folder = scratchFolders();
const TIMELINE = "SELECT TIER, DAY(DV_APPLIED_TIMESTAMP), DV_RECORDSOURCE FROM VH_SAT_PROFILE ORDER BY 2, 1";
const OLD = "ID;Tier;at\nC1;tin;02.01.2026\nC1;tin;03.01.2026\nC1;iron;04.01.2026\nC9;lead;05.01.2026\n";

describe("backload", () => {
  test.each(sampled(MODES, { first: 1 }))(
    "puts old history under newer rows, once, and leaves unread rows unread in %s mode",
    async (mode) => {
      const project = await folder({ ...shop({ vault: { mode } }), "old.csv": OLD }).deploy();
      await project.load(insert("CRM", ["C1", "gold", 20]));
      await project.json("sql", insert("CRM", ["C1", "diamond", 21]));

      expect((await project.json("backload", "crm", project.path("old.csv"))).totals.inserted).toBe(4);
      expect((await project.json("backload", "crm", project.path("old.csv"))).totals.inserted).toBe(0);
      const old = [
        ["tin", 2, "MIGRATION:v1"],
        ["iron", 4, "MIGRATION:v1"],
        ["lead", 5, "MIGRATION:v1"],
      ];
      expect(await project.rows(TIMELINE)).toEqual([...old, ["gold", 20, "CRM"]]);
      expect(await project.rows("SELECT COUNT(*) FROM LANDING.CRM")).toEqual([[2]]);
      expect(await project.rows("SHOW TABLES LIKE 'DV_INPUT%' IN DATABASE SHOP")).toEqual([]);
      await project.json("run");
      expect((await project.rows(TIMELINE)).at(-1)).toEqual(["diamond", 21, "CRM"]);
    },
  );

  test("reads a table, and needs a time for a source without one", async () => {
    const project = await folder(shop({ sources: { crm: { appliedAt: undefined } } })).deploy();
    await project.json("sql", "CREATE TABLE OLD AS SELECT 'C1' AS id, 'tin' AS tier, '2026-01-02'::DATE AS at");
    const backload = (...flags: string[]) => project.dv("backload", "crm", "--table", "old", ...flags);
    expect(await backload()).toMatchObject({ status: 1, stderr: expect.stringContaining("--applied-at") });
    expect((await backload("--applied-at", "since")).stderr).toContain("lacks SINCE");
    expect((await backload("--applied-at", "at", "--record-source", "PSA")).status).toBe(0);
    expect(await project.rows(TIMELINE)).toEqual([["tin", 2, "PSA"]]);
  });

  test("refuses to hash by a model that is not deployed", async () => {
    const project = await folder({ ...shop(), "old.csv": OLD }).deploy();
    project.write("vault.yaml", shop({ sources: { crm: { collisionCodes: { customer: "EU" } } } })["vault.yaml"]);
    expect(await project.failure("backload", "crm", project.path("old.csv"))).toContain("Run dv up first");
  });
});
