import { scratchFolders } from "../support/dv";
import { MODES } from "../support/vault";
import { insert, shop } from "./shop";

const folder = scratchFolders();
const TIMELINE = "SELECT TIER, DAY(DV_APPLIED_TIMESTAMP), DV_RECORDSOURCE FROM VH_SAT_PROFILE ORDER BY 2, 1";
const OLD = "ID;Tier;at\nC1;tin;02.01.2026\nC1;tin;03.01.2026\nC1;iron;04.01.2026\nC9;lead;05.01.2026\n";

describe("backload", () => {
  test.each(MODES)(
    "puts old history under newer rows, once, and leaves unread rows unread in %s mode",
    async (mode) => {
      const project = await folder({ ...shop({ vault: { mode } }), "old.csv": OLD }).deploy();
      await project.json("sql", insert("CRM", ["C1", "gold", 20]));
      await project.json("run");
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
    expect(await project.dv("backload", "crm", project.path("old.csv"))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("Run dv up first"),
    });
  });
});

describe("history", () => {
  const project = folder(
    shop({ satellites: { tiers: { kind: "multiActive", hub: "customer", source: "crm", attributes: ["tier"] } } }),
  );
  let firstLoad: string;
  beforeAll(async () => {
    await project.deploy();
    await project.json("sql", insert("CRM", ["C1", "tin", 1], ["C1", "glod", 5], ["C2", "other", 1]));
    firstLoad = (await project.json("run")).loadTimestamp;
    await project.json("sql", insert("CRM", ["C1", "gold", 5]));
    await project.json("run");
  });
  const versions = async (...flags: string[]) => (await project.json("history", "Customer", " c1", ...flags)).versions;
  const profile = async (...flags: string[]) =>
    (await versions(...flags)).filter(({ satellite }: { satellite: string }) => satellite === "SAT_PROFILE");

  test("tells changes from corrections", async () => {
    expect(await profile()).toMatchObject([
      { event: "first", appliedAt: "2026-01-01T00:00:00", rows: [{ TIER: "tin" }] },
      { event: "change", changes: [{ attribute: "TIER", from: "tin", to: "glod" }] },
      { event: "correction", changes: [{ attribute: "TIER", from: "glod", to: "gold" }] },
    ]);
    expect((await versions()).at(-1).rows).toHaveLength(2);
    expect((await project.dv("history", "customer", "C1")).stdout).toMatch(
      /SAT_PROFILE +CRM +correction +TIER: glod -> gold/,
    );
  });

  test("shows what was true, and what was known, as the table function does", async () => {
    for (const [asOf, knownAt, tier] of [
      ["2026-01-04", "2999-01-01", "tin"],
      ["2026-01-05", "2999-01-01", "gold"],
      ["2026-01-05", firstLoad, "glod"],
    ]) {
      expect(await profile("--as-of", asOf!, "--known-at", knownAt!)).toMatchObject([{ rows: [{ TIER: tier }] }]);
      const at = `TABLE(AT_SAT_PROFILE('${asOf}'::TIMESTAMP_NTZ, '${knownAt}'::TIMESTAMP_NTZ))`;
      expect(await project.rows(`SELECT TIER FROM ${at} WHERE TIER <> 'other'`)).toEqual([[tier]]);
    }
    expect(await profile("--as-of", "2026-01-05T00:30+01:00")).toMatchObject([{ rows: [{ TIER: "tin" }] }]);
  });

  test.each([
    [["customer", "C7"], 1, "has no key C7"],
    [["custmer", "C1"], 1, 'Did you mean "customer"'],
    [["customer", "C1", "x"], 2, "has 1 part"],
    [["customer", "C1", "--as-of", "01/02/2026"], 2, "--as-of takes a time"],
  ])("refuses %j", async (args, status, message) => {
    expect(await project.dv("history", ...args)).toMatchObject({ status, stderr: expect.stringContaining(message) });
  });
});
