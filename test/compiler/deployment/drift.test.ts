import { immediate } from "../../../compiler/sql";
import { stopGraph } from "../../../compiler/deployment/gate";
import { freshDeployer, Deployer, kappa, planOf, shop } from "../../support/deployer";

const ROOT = "SHOP.UTILITIES.TASK_DV_LOAD_ROOT";
const TASK = "SHOP.UTILITIES.TASK_LOAD_SAT_PROFILE";
const AS_OF = "SHOP.VAULT.AT_SAT_PROFILE";
const stopped = (change: string) => `ALTER TASK ${ROOT} SUSPEND; ${change}; ALTER TASK ${ROOT} RESUME`;
const edited = (change: string) =>
  stopped(`ALTER TASK ${TASK} SUSPEND; ALTER TASK ${TASK} ${change}; ALTER TASK ${TASK} RESUME`);
const model = shop(kappa);

describe("drift that a deployment mends", () => {
  let vault: Deployer;
  let day = 1;
  beforeAll(async () => {
    vault = await Deployer.create();
    await vault.loaded(model);
  });
  afterAll(() => vault.account.close());

  it.each([
    ["a suspended root", `ALTER TASK ${ROOT} SUSPEND`, /TASK_DV_LOAD_ROOT: The root task is suspended/],
    ["a suspended task", stopped(`ALTER TASK ${TASK} SUSPEND`), /loads SAT_PROFILE is suspended/],
    ["an edited task", edited("MODIFY AS SELECT 1"), /loads SAT_PROFILE was edited: its SQL/],
    ["a task's warehouse", edited("SET WAREHOUSE = SHOP_SHOP_HUBS_WH"), /its warehouse differs/],
    ["a task's comment", edited("SET COMMENT = 'mine'"), /its comment differs/],
    ["a rewired task", edited(`ADD AFTER ${ROOT}`), /loads SAT_PROFILE was rewired/],
    [
      "a root's condition",
      stopped(`ALTER TASK ${ROOT} MODIFY WHEN SYSTEM$STREAM_HAS_DATA('SHOP.UTILITIES.DV_WAKE_STREAM')`),
      /its condition/,
    ],
    ["a dropped task", stopped(`DROP TASK ${TASK}`), /loads SAT_PROFILE was dropped/],
    [
      "a dropped stream",
      "DROP STREAM SHOP.STAGING.STR_CRM_TO_SAT_PROFILE",
      /stream that loads SAT_PROFILE was dropped/,
    ],
    [
      "an edited view",
      "CREATE OR REPLACE VIEW SHOP.VAULT.VH_SAT_PROFILE AS SELECT 1 AS one",
      /VH_SAT_PROFILE: The view was edited/,
    ],
    [
      "a dropped function",
      `DROP FUNCTION ${AS_OF}(TIMESTAMP_NTZ, TIMESTAMP_NTZ)`,
      /AT_SAT_PROFILE: The function was dropped/,
    ],
    [
      "an edited function",
      `CREATE OR REPLACE FUNCTION ${AS_OF}(a TIMESTAMP_NTZ, b TIMESTAMP_NTZ) RETURNS TABLE (one NUMBER) AS 'SELECT 1'`,
      /AT_SAT_PROFILE: The function was edited/,
    ],
    [
      "a replaced staging view",
      "CREATE OR REPLACE VIEW SHOP.STAGING.STG_CRM AS SELECT * FROM SHOP.LANDING.CRM",
      /stale, since its view/,
    ],
    [
      "a stale stream",
      "CREATE OR REPLACE TABLE SHOP.LANDING.CRM LIKE SHOP.LANDING.CRM",
      /DATA LOSS: The stream .* is stale/,
    ],
    [
      "a resized warehouse",
      "ALTER WAREHOUSE SHOP_SHOP_HUBS_WH SET WAREHOUSE_SIZE = XXLARGE",
      /resized from XSMALL to XXLARGE/,
    ],
    [
      "a missing ghost",
      "DELETE FROM SHOP.VAULT.SAT_PROFILE WHERE dv_recordsource = 'GHOST'",
      /Its ghost row is missing/,
    ],
    [
      "a missing sentinel",
      "DELETE FROM SHOP.VAULT.LNK_HOLDS WHERE dv_recordsource = 'INVALID'",
      /Its sentinel INVALID is missing/,
    ],
    [
      "a missing column",
      "ALTER TABLE SHOP.VAULT.SAT_HOLDING DROP COLUMN balance",
      /DATA LOSS: Column BALANCE is missing/,
    ],
    [
      "a narrowed column",
      "ALTER TABLE SHOP.VAULT.SAT_HOLDING ALTER COLUMN balance SET DATA TYPE NUMBER(5,2)",
      /BALANCE was retyped/,
    ],
    ["an emptied table", "DELETE FROM SHOP.VAULT.LNK_HOLDS", /DATA LOSS: The table is empty/],
    [
      "a missing table",
      "DROP TABLE SHOP.VAULT.SAT_HOLDING",
      /DATA LOSS: The table is missing.*UNDROP TABLE VAULT.SAT_HOLDING/,
    ],
    ["a missing landing table", "DROP TABLE SHOP.LANDING.CRM", /LANDING.CRM: DATA LOSS/],
  ])("%s", async (_what, change, finding) => {
    await vault.sql(change);
    const preview = await vault.preview(model);
    expect(preview.join("\n")).toMatch(finding);
    expect(preview).toContain("gate");

    await vault.up(model);
    expect(await vault.preview(model)).toEqual([]);
    await vault.sql(
      `INSERT INTO SHOP.LANDING.CRM VALUES ('C1', 'Day ${++day}', NULL, DATEADD(day, ${day}, '2026-01-01'::DATE))`,
    );
    await vault.run();
    expect(await vault.sql("SELECT name FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual([[`Day ${day}`]]);
  });

  it("has loaded a missing table again from what its source still held", async () => {
    expect(await vault.sql("SELECT balance FROM SHOP.VAULT.VC_SAT_HOLDING")).toEqual([["4.50"]]);
  });
});

describe("other drift", () => {
  const vault = freshDeployer();

  it("reports an extra or widened column every time, and changes nothing for it", async () => {
    await vault().loaded(model);
    await vault().sql(`ALTER TABLE SHOP.VAULT.SAT_PROFILE ADD COLUMN mine NUMBER;
      ALTER TABLE SHOP.VAULT.SAT_PROFILE ALTER COLUMN name SET DATA TYPE VARCHAR(99)`);
    await vault().up(model);
    expect(await vault().preview(model)).toEqual([
      expect.stringContaining("NAME was retyped from VARCHAR(20) to VARCHAR(99)"),
      expect.stringContaining("Column MINE is extra"),
    ]);
  });

  it("calls a missing table that never held a row no loss", async () => {
    await vault().up(model);
    await vault().sql("DROP TABLE SHOP.VAULT.SAT_PROFILE");
    expect(await vault().up(model)).toMatchObject([{ action: "drift", severity: "warning", mended: true }]);
  });

  it("keeps a paused vault stopped, and finds it resumed", async () => {
    const paused = shop((edit) => (edit.vault.paused = true));
    await vault().up(paused);
    expect(await vault().preview(paused)).toEqual([]);
    await vault().sql(`ALTER TASK ${ROOT} RESUME`);
    expect(await vault().up(paused)).toMatchObject([{ reason: expect.stringContaining("the vault is paused") }]);
    expect(await vault().preview(paused)).toEqual([]);
  });

  it("runs no load while a deployment is unfinished, and finishes it", async () => {
    await vault().up(shop());
    await vault().sql("UPDATE SHOP.UTILITIES.DV_GATE SET state = 'closed', revision = 2");
    await expect(vault().run()).rejects.toThrow("A deployment is under way or did not finish");
    expect(await vault().up(shop())).toMatchObject([{ reason: expect.stringContaining("did not finish") }]);
    await vault().run();
  });

  it("waits for a run in flight before it changes anything", async () => {
    await vault().up(shop());
    await vault().sql(`${edited("MODIFY AS CALL SYSTEM$WAIT(1)")}; EXECUTE TASK ${ROOT}`);
    const running =
      "SELECT COUNT(*) FROM TABLE(SHOP.INFORMATION_SCHEMA.CURRENT_TASK_GRAPHS()) WHERE state = 'EXECUTING'";
    await vault().sql.connection.execute(immediate(stopGraph(planOf(shop()).vault.settings)));
    expect(await vault().sql(running)).toEqual([["0"]]);
    expect(await vault().sql("SELECT COUNT(*) FROM TABLE(SHOP.INFORMATION_SCHEMA.COMPLETE_TASK_GRAPHS())")).toEqual([
      ["1"],
    ]);
  });

  it("makes a dropped database again, loudly", async () => {
    await vault().loaded(shop());
    await vault().sql("DROP DATABASE shop");
    const { findings, foundation, tables } = await vault().prepare(shop());
    expect(findings[0]).toMatchObject({ severity: "loss", reason: expect.stringContaining("UNDROP DATABASE SHOP") });
    expect([foundation, ...tables.map(({ entry }) => entry)].filter(({ revision }) => revision === 1)).toEqual([]);
  });
});
