import { assess, deploymentStatements } from "../../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../../compiler/deployment/live";
import { lineageJson, lineageOf } from "../../../compiler/lineage";
import { checkModel } from "../../../compiler/model";
import { checkSight } from "../../../operations/doctor/sight";
import { reportPersonalData } from "../../../operations/privacy/report";
import { purge } from "../../../operations/purge";
import { buildSite } from "../../../site";
import { SqlError } from "../../../syntax/connection";
import { sessionOn, type Sql } from "../../support/account";
import { freshDeployer, planOf, shop as wholeShop, type Edit } from "../../support/deployer";

const vault = freshDeployer();
const as = (role: string): Sql => sessionOn(vault().account, { role, database: "SHOP", schema: "VAULT" });
const reasons = async (model: unknown): Promise<string> =>
  (await vault().findings(model)).map(({ object, reason }) => `${object}: ${reason}`).join("\n");

/** With one source, one hub and one satellite. */
const shop = (...edits: Edit[]): unknown =>
  wholeShop(
    (model) => {
      model.vault.badRows = "quarantine";
      delete model.sources.core;
      delete model.hubs.account;
      delete model.links;
      delete model.satellites.holding;
    },
    ...edits,
  );

async function loaded(model: unknown): Promise<void> {
  await vault().up(model);
  await vault().sql(
    "INSERT INTO SHOP.LANDING.CRM VALUES ('C1', 'Ann', 'gold', '2026-01-01'), ('C2', 'Ann', 'held', NULL)",
  );
  await vault().run();
}

const personal: Edit = (model) => (model.sources.crm.columns.name = { type: "varchar(20)", personal: "customer" });
const readers: Edit = (model) => {
  model.vault.roles = { readers: { BI: { warehouse: "BI_WH" }, DPO: {} }, loader: "LANDER" };
  model.vault.privacy = { clear: ["DPO"] };
};
const downstream: Edit = (model) => {
  const snapshots = { from: "2026-01-01", to: "2026-01-01", every: ["day"] };
  model.pits = { customer: { hub: "customer", satellites: ["profile"], snapshots } };
  model.dimensions = { customer: { hub: "customer", attributes: { profile: ["name"] }, targetLag: "1 hour" } };
  model.sources.loud = {
    query:
      "SELECT h.no, s.name || '!' AS shout FROM vc_sat_profile s JOIN hub_customer h USING (dv_hashkey_hub_customer)",
    columns: { no: "varchar", shout: "varchar" },
  };
  model.satellites.loud = { hub: "customer", source: "loud", attributes: ["shout"] };
};

/** Everything in the vault that this role can read, and that shows the text. */
async function showing(role: string, text: string): Promise<string[]> {
  const objects = await vault().sql(`SELECT table_schema || '.' || table_name FROM SHOP.INFORMATION_SCHEMA.TABLES
    WHERE table_schema <> 'INFORMATION_SCHEMA' AND (table_name NOT LIKE 'DV%' OR table_name = 'DV_QUARANTINE') ORDER BY 1`);
  const session = as(role);
  const found: string[] = [];
  for (const [name] of [...objects, ["TABLE(VAULT.AT_SAT_PROFILE(NULL, NULL))"]]) {
    const rows = await session(`SELECT * FROM ${name}`).catch((error: unknown) => {
      if (error instanceof SqlError && /not authorized|Unknown table function/.test(error.message)) return [];
      throw error;
    });
    if (JSON.stringify(rows).includes(text)) found.push(name!);
  }
  return found;
}

it("hides a personal value wherever the lineage leads, from all but the deploying role and those in clear", async () => {
  const model = shop(personal, readers, downstream);
  await loaded(model);

  const holders = ["MARTS.DIM_CUSTOMER", "VAULT.SAT_LOUD", "VAULT.SAT_PROFILE", "VAULT.VP_PIT_CUSTOMER_DAILY"];
  expect(await showing("DPO", "Ann")).toEqual(expect.arrayContaining(holders));
  await vault().sql(
    `GRANT USAGE ON SCHEMA SHOP.STAGING TO ROLE LANDER; GRANT SELECT ON ALL VIEWS IN SCHEMA SHOP.STAGING TO ROLE LANDER`,
  );
  expect([await showing("BI", "Ann"), await showing("LANDER", "Ann")]).toEqual([[], []]);
  expect(await showing("LANDER", "held")).toEqual(["LANDING.CRM", "STAGING.STG_CRM", "UTILITIES.DV_QUARANTINE"]);
  expect(await as("BI")("SELECT name, dv_hashdiff, dv_recordsource FROM vc_sat_profile")).toEqual([
    [null, null, "CRM"],
  ]);
  expect(await as("BI")("SELECT COUNT(*) FROM marts.dim_customer WHERE no = 'C1'")).toEqual([["1"]]);
  const warehouses = await vault().sql(
    `SHOW GRANTS TO ROLE BI ->> SELECT "name" FROM $1 WHERE "granted_on" = 'WAREHOUSE'`,
  );
  expect(warehouses).toEqual([["BI_WH"]]);
  expect(reportPersonalData(planOf(model))).toContainEqual({
    object: "SHOP.VAULT.SAT_LOUD",
    column: "SHOUT",
    personal: ["customer"],
    sources: ["CRM.NAME"],
    protection: "DV_MASK_VARCHAR",
    clear: ["DPO"],
    masked: ["BI"],
  });

  // With future grants, whatever a statement makes is readable at once.
  const definitions: string[] = [];
  vault().account.observe({
    beforeStatement({ sql }) {
      if (/^(--.*\n)?(CREATE|ALTER) .*TABLE /.test(sql))
        definitions.push(...(sql.match(/"EMAIL" VARCHAR\S*( WITH MASKING)?/g) ?? []));
    },
  });
  const wider = shop(personal, readers, downstream, (edit) => {
    edit.sources.crm.columns.email = { type: "varchar", personal: "customer" };
    edit.satellites.profile.attributes.push("email");
    edit.satellites.mail = { hub: "customer", source: "crm", attributes: ["email"] };
    edit.dimensions.customer.attributes.profile.push("email");
  });
  await vault().up(wider);
  expect(definitions).toEqual(Array(4).fill(expect.stringContaining("WITH MASKING")));

  await vault().sql(`ALTER TABLE SHOP.VAULT.SAT_PROFILE MODIFY COLUMN name UNSET MASKING POLICY;
    ALTER DYNAMIC TABLE SHOP.MARTS.DIM_CUSTOMER MODIFY COLUMN name UNSET MASKING POLICY;
    ALTER MASKING POLICY SHOP.UTILITIES.DV_MASK_VARCHAR SET BODY -> VAL`);
  expect((await reasons(wider)).match(/^\S+(?=:.*others may have read)/gm)?.sort()).toEqual([
    "MARTS.DIM_CUSTOMER",
    "UTILITIES.DV_MASK_VARCHAR",
    "VAULT.SAT_PROFILE",
  ]);
  await vault().up(wider);
  expect([await showing("BI", "Ann"), await vault().preview(wider)]).toEqual([[], []]);
});

it("protects a loaded vault, keeps a retired column masked, and says when protection is lost", async () => {
  await loaded(shop(readers));
  await vault().up(shop(personal, readers));
  expect(await showing("BI", "Ann")).toEqual([]);

  const retired = shop(readers, (edit) => {
    delete edit.sources.crm.columns.name;
    edit.satellites.profile.attributes = ["tier"];
  });
  expect(await reasons(retired)).not.toContain("LOSS");
  await vault().up(retired);
  expect([await showing("BI", "Ann"), await vault().preview(retired)]).toEqual([[], []]);

  const open = shop(readers, (edit) => (edit.satellites.profile.attributes = ["tier", "name"]));
  expect(await reasons(open)).toContain("VAULT.SAT_PROFILE: LOSS OF PROTECTION: Column NAME is no longer personal");
  await vault().up(open);
  expect(await showing("BI", "Ann")).toContain("VAULT.SAT_PROFILE");
  expect(await vault().preview(open)).toEqual([]);
  expect(await vault().sql("SHOW MASKING POLICIES LIKE '%VARCHAR' IN SCHEMA SHOP.UTILITIES")).toEqual([]);
});

it("names masking: views on Standard Edition, and then grants readers only views without the values", async () => {
  const roles: Edit = (model) => (model.vault.roles = { reader: "OLD", readers: { BI: { tables: ["sat_prof*"] } } });
  await loaded(shop(roles));
  vault().account.observe({
    beforeStatement({ sql }) {
      if (/^\w+ MASKING POLIC/.test(sql))
        throw new SqlError("Unsupported feature 'MASKING POLICY'.", "000002", "0A000");
    },
  });
  await expect(vault().up(shop(roles, personal))).rejects.toThrow("masking: views");
  await vault().run();

  const model = shop(roles, personal, (edit) => (edit.vault.privacy = { masking: "views" }));
  await vault().up(model);
  expect([await showing("OLD", "Ann"), await showing("BI", "Ann"), await vault().preview(model)]).toEqual([[], [], []]);
  expect(await showing("BI", "CRM")).toEqual([
    "VAULT.VM_SAT_PROFILE",
    "VAULT.VM_VC_SAT_PROFILE",
    "VAULT.VM_VH_SAT_PROFILE",
  ]);
  expect(await showing("OLD", "C1")).toEqual(["VAULT.HUB_CUSTOMER"]);
});

it("never loads through a mask of the user's own, and a script and a purge know of policies", async () => {
  const maskWhen = (condition: string): Promise<unknown> =>
    vault().sql(`ALTER MASKING POLICY GOV.PUBLIC.STARS SET BODY -> IFF(${condition}, '***', v)`);
  const model = shop(readers, (edit) => {
    edit.sources.crm.columns.name = { type: "varchar(20)", personal: "customer", mask: "gov.public.stars" };
  });
  await vault().sql(
    "CREATE DATABASE GOV; CREATE MASKING POLICY GOV.PUBLIC.STARS AS (v VARCHAR) RETURNS VARCHAR -> '***'",
  );
  await expect(vault().up(model)).rejects.toThrow("would store the mask");
  await maskWhen("CURRENT_ROLE() = 'BI'");
  for (const statement of deploymentStatements(planOf(model))) await vault().sql.connection.execute(statement);
  await loaded(model);
  expect(await as("BI")("SELECT name FROM vc_sat_profile")).toEqual([["***"]]);

  await maskWhen("TRUE");
  await expect(vault().run()).rejects.toThrow();
  expect(await vault().sql("SELECT COUNT(*) FROM SHOP.UTILITIES.DV_RUNS")).toEqual([["1"]]);
  expect(await checkSight(vault().sql.connection, planOf(model))).toMatchObject([{ status: "failed" }]);
  await vault().destroy();
  await purge(vault().sql.connection, planOf(model), "SHOP");
  expect(await vault().sql(`SHOW MASKING POLICIES IN ACCOUNT ->> SELECT "name" FROM $1`)).toEqual([["STARS"]]);
});

it("refuses to deploy while somebody else's policy hides values or rows from the loaders", async () => {
  const foreign: Edit = (model) => (model.sources.crm.table = "RAW.PUBLIC.CRM");
  await vault().sql(`CREATE DATABASE RAW;
    CREATE MASKING POLICY HASHED AS (v VARCHAR) RETURNS VARCHAR -> MD5(v);
    CREATE ROW ACCESS POLICY NOTHING AS (v VARCHAR) RETURNS BOOLEAN -> FALSE;
    CREATE TABLE CRM (no VARCHAR, name VARCHAR WITH MASKING POLICY HASHED, tier VARCHAR, seen DATE);
    INSERT INTO CRM VALUES ('C1', 'Ann', 'gold', '2026-01-01')`);
  await expect(vault().up(shop(foreign))).rejects.toThrow(
    "PUBLIC.CRM: The masking policy on NAME holds for the deploying role",
  );
  await vault().sql("ALTER MASKING POLICY RAW.PUBLIC.HASHED SET BODY -> IFF(CURRENT_ROLE() = 'BI', MD5(v), v)");
  const model = shop(foreign, personal, readers);
  const sent: string[] = [];
  vault().account.observe({ beforeStatement: ({ sql }) => void sent.push(sql) });
  await vault().up(model);
  expect(sent.filter((sql) => /^(CREATE|ALTER)[A-Z ]* VIEW \S*STG_CRM/.test(sql))).toEqual([
    expect.stringMatching(/^CREATE.*NAME"? WITH MASKING POLICY/s),
  ]);
  await vault().sql(
    "GRANT USAGE ON SCHEMA SHOP.STAGING TO ROLE LANDER; GRANT SELECT ON VIEW SHOP.STAGING.STG_CRM TO ROLE LANDER",
  );
  expect(await as("LANDER")("SELECT no, name, dv_hashdiff_sat_profile FROM staging.stg_crm")).toEqual([
    ["C1", null, null],
  ]);
  expect(await vault().preview(model)).toEqual([]);

  await vault().sql("ALTER TABLE SHOP.VAULT.HUB_CUSTOMER ADD ROW ACCESS POLICY RAW.PUBLIC.NOTHING ON (no)");
  expect(await checkSight(vault().sql.connection, planOf(model))).toMatchObject([
    { status: "failed", message: expect.stringContaining("HUB_CUSTOMER: Its row access policy holds") },
  ]);
});

it.each<[string, Edit]>([
  ['"nobody" is no hub', (model) => (model.sources.crm.columns.name.personal = "nobody")],
  ["only for a personal column", (model) => (model.sources.crm.columns.tier = { type: "varchar", mask: "a.b.c" })],
  ["puts the rows in order", (model) => (model.sources.crm.orderBy = "name")],
  [
    "would run together",
    (model) =>
      Object.assign(model.satellites.profile, { kind: "dependentChild", childKeys: ["name"], attributes: ["tier"] }),
  ],
  [
    "cannot find it",
    (model) => (model.references = { names: { source: "crm", keys: ["tier"], attributes: ["name"] } }),
  ],
  ["is somebody else's", (model) => (model.vault.readOnly = true)],
  ["no table has such a name", (model) => (model.vault.roles = { readers: { BI: { tables: ["SAT_X*"] } } })],
])("says of a model: %s", (message, edit) => {
  expect(
    checkModel(shop(personal, edit))
      .problems.map((problem) => problem.message)
      .join(),
  ).toContain(message);
});

it("marks personal columns in the lineage and the site", () => {
  const plan = planOf(shop(personal));
  const satellite = lineageJson(lineageOf(plan)).tables.find(({ name }) => name === "SAT_PROFILE");
  expect(satellite?.columns.filter((column) => column.personal)).toMatchObject([
    { name: "DV_HASHDIFF", personal: ["customer"] },
    { name: "NAME", personal: ["customer"] },
  ]);
  const pages = [...buildSite(assess(plan, NOTHING_DEPLOYED), undefined)];
  const marked = pages.flatMap(([path, page]) => (page.includes("Personal data of customer") ? path : []));
  expect(marked.sort()).toEqual(["sources/crm.html", "tables/sat_profile.html"]);
});

it("hides a replaced column, what is derived from it, a second mapping's key and a row that a check holds", async () => {
  const shaped: Edit = (model) => {
    Object.assign(model.sources.crm, {
      derive: { name: { type: "varchar", sql: "TRIM(name)" }, greeting: { type: "varchar", sql: "'Dear ' || name" } },
      checks: { free: { sql: "tier <> 'held'", onFail: "quarantine" } },
    });
    model.hubs.word = { keys: ["word"], sources: { crm: [["no"], ["greeting"]] } };
    model.satellites.profile.attributes = { except: [] };
  };
  await loaded(shop(personal, readers, shaped));
  await vault().sql(
    `GRANT USAGE ON SCHEMA SHOP.STAGING TO ROLE LANDER; GRANT SELECT ON ALL VIEWS IN SCHEMA SHOP.STAGING TO ROLE LANDER`,
  );
  expect(await showing("DPO", "Dear Ann")).toEqual(expect.arrayContaining(["VAULT.HUB_WORD", "VAULT.SAT_PROFILE"]));
  expect([await showing("BI", "Ann"), await showing("LANDER", "Ann")]).toEqual([[], []]);
  expect(await showing("LANDER", "CHECK:FREE")).toEqual(["UTILITIES.DV_QUARANTINE"]);
});
