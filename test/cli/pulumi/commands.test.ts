import { existsSync } from "node:fs";
import { scratchFolders } from "../../support/dv";
import { changesOf, CUSTOMERS, landing, SHOP } from "./shop";

const folder = scratchFolders();

test("an invalid model deploys nothing", async () => {
  const project = folder({ "vault.yaml": SHOP.replace("hub: customer", "hub: custmer") });
  expect(await project.spawn(["up", "--yes"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('"customer"?'),
  });
  expect(existsSync(project.path(".dv"))).toBe(false);
});

describe("one vault in Kappa mode, from its first deployment to its last", () => {
  const project = folder({ "vault.yaml": SHOP.replace(":-standard", ":-kappa") });

  test("up shows the changes and the order, and without a terminal stops there", async () => {
    const { status, stdout, stderr } = await project.spawn(["up"]);
    expect([status, stderr]).toEqual([1, expect.stringContaining("Pass --yes")]);
    expect(stdout).toMatch(/TASK_LOAD_HUB_CUSTOMER[^]*TASK_LOAD_SAT_PROFILE[^]*create +VAULT.SAT_PROFILE/);
    expect(await project.rows("SHOW DATABASES LIKE 'SHOP%'")).toEqual([]);
  });

  test("of two deployments at once, one waits for the other and has nothing left to do", async () => {
    const both = await Promise.all([1, 2].map(() => changesOf(project, ["up", "--yes"])));
    expect(both.sort((a, b) => a.length - b.length)).toEqual([
      [],
      expect.arrayContaining(["create STAGING.STR_CRM_TO_HUB_CUSTOMER"]),
    ]);
  });

  test("a view that was dropped from under its streams is drift, and up mends it without losing a row", async () => {
    await project.rows(`${landing("C1")}; DROP VIEW STAGING.STG_CRM`);
    expect(await changesOf(project, ["preview", "--expect-no-changes"], 1)).toContain("drift STAGING.STG_CRM");
    await changesOf(project, ["up", "--yes"]);
    await project.json("run");
    expect(await project.rows(CUSTOMERS)).toEqual([["C1"]]);
  });

  test("a refusal names its cause without a stack trace", async () => {
    project.write("md5.yaml", SHOP.replace("name: shop", "name: shop, hash: {algorithm: md5}"));
    const { status, stderr } = await project.spawn(["up", "--yes", "--model", "md5.yaml"]);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/refused, and nothing was changed[^]*algorithm/)]);
    expect(stderr).not.toMatch(/^\s+at /m);
  });

  test("destroy asks, and keeps the data", async () => {
    expect((await project.dv("purge", "--confirm", "SHOP_DEV")).stderr).toContain("Run dv destroy first");
    expect(await project.spawn(["destroy"])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("TASK_DV_LOAD_ROOT"),
    });
    expect(await changesOf(project, ["destroy", "--yes"])).toContain("delete UTILITIES.TASK_DV_LOAD_ROOT");
    expect(await project.rows("SHOW TASKS IN DATABASE SHOP_DEV")).toEqual([]);
    expect(await project.rows("SELECT id FROM HUB_CUSTOMER WHERE id = 'C1'")).toEqual([["C1"]]);
  });

  test("purge deletes the vault's own tables, and only when given the database's name", async () => {
    const tables = () =>
      project.rows("SELECT table_name FROM INFORMATION_SCHEMA.TABLES WHERE table_type = 'BASE TABLE'");
    await project.rows("CREATE TABLE NOTES (text VARCHAR)");
    for (const flags of [[], ["--confirm", "SHOP_PROD"]]) {
      expect(await project.failure("purge", ...flags)).toContain("VAULT.SAT_PROFILE");
    }
    expect(await tables()).toContainEqual(["SAT_PROFILE"]);
    await project.json("purge", "--confirm", "SHOP_DEV");
    expect(await tables()).toEqual([["NOTES"]]);
  });
});
