import { scratchFolders } from "../support/dv";
import { insert, shop } from "./shop";

const folder = scratchFolders();

describe("history", () => {
  const project = folder(
    shop({ satellites: { tiers: { kind: "multiActive", hub: "customer", source: "crm", attributes: ["tier"] } } }),
  );
  let firstLoad: string;
  beforeAll(async () => {
    await project.deploy();
    firstLoad = (await project.load(insert("CRM", ["C1", "tin", 1], ["C1", "glod", 5], ["C2", "other", 1])))
      .loadTimestamp;
    await project.load(insert("CRM", ["C1", "gold", 5]));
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
