// A stream on a view whose table is replaced claims to have no data, and stops showing as stale.
import { scratchFolders } from "../support/dv";
import { freshDeployer, kappa, shop } from "../support/deployer";

const folderWith = scratchFolders();
const deployer = freshDeployer();

test("dv run and dv status name a replaced source table, and the other sources still load", async () => {
  const model = shop(kappa, (edited) =>
    Object.assign(edited.sources.crm, { table: 'SRC.PUBLIC."a, b.c"', capture: "append" }),
  );
  const folder = folderWith({ "vault.yaml": JSON.stringify(model) });
  const create = `CREATE OR REPLACE TABLE SRC.PUBLIC."a, b.c" (no VARCHAR(20), name VARCHAR(20), tier VARCHAR, seen DATE)`;
  await folder.rows(`CREATE DATABASE SRC; ${create}`);
  await folder.deploy();
  const land = (account: number) =>
    folder.rows(`INSERT INTO SHOP.LANDING.CORE VALUES ('C1', ${account}, 1, '2026-01-01')`);
  await land(1);
  expect((await folder.json("run")).lostStreams).toEqual([]);

  await folder.rows(`${create}; INSERT INTO SRC.PUBLIC."a, b.c" VALUES ('C2', 'Bo', 'gold', '2026-01-02')`);
  const stalled = await folder.dv("run");
  expect(stalled).toMatchObject({ status: 1, stderr: expect.stringContaining("SRC.PUBLIC.a, b.c was replaced") });
  await land(2);
  expect((await folder.dv("run")).status).toBe(1);
  expect(await folder.rows("SELECT acct FROM SHOP.VAULT.HUB_ACCOUNT WHERE acct = '2'")).toHaveLength(1);
  expect((await folder.dv("status")).stdout).toContain("SRC.PUBLIC.a, b.c was replaced");
});

test("a preview finds the streams although Snowflake hides them, and the deployment loads the new table", async () => {
  const { sql } = deployer();
  await deployer().loaded(shop(kappa));
  await sql(`CREATE OR REPLACE TABLE SHOP.LANDING.CRM LIKE SHOP.LANDING.CRM;
    INSERT INTO SHOP.LANDING.CRM VALUES ('C2', 'Bo', 'gold', '2026-01-02')`);
  await sql("EXECUTE TASK SHOP.UTILITIES.TASK_DV_LOAD_ROOT AWAIT");
  expect(await sql(`SHOW STREAMS IN DATABASE SHOP ->> SELECT DISTINCT "stale" FROM $1`)).toEqual([["false"]]);

  const stale = (await deployer().findings(shop(kappa))).filter(({ reason }) => reason.includes("table was replaced"));
  expect(stale).toHaveLength(2);
  await deployer().up(shop(kappa));
  await deployer().run();
  expect(await sql("SELECT name FROM SHOP.VAULT.VC_SAT_PROFILE ORDER BY 1")).toEqual([["Ann"], ["Bo"]]);
  expect(await deployer().findings(shop(kappa))).toEqual([]);
});
