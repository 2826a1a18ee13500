import { existsSync } from "node:fs";
import { stringify } from "yaml";
import { definitionIn, modelEntries } from "../../compiler/deployment/model-entries";
import { checkDefinition, checkModel, requireVault } from "../../compiler/model";
import { shop, SHOP_ROWS } from "../support/deployer";
import { dvIn, scratchFolders, type Folder } from "../support/dv";

const newFolder = scratchFolders();
const OUTLINE = "vault: {name: shop, database: SHOP}";
const PARTIAL = stringify(shop((model) => delete model.satellites.holding));
const MANIFEST = "SHOP.UTILITIES.DV_MANIFEST";

async function loaded(): Promise<Folder> {
  const folder = await newFolder({ "vault.yaml": stringify(shop()) }).deploy();
  await folder.load(SHOP_ROWS);
  await folder.json("sql", "INSERT INTO SAT_HOLDING SELECT * FROM SAT_HOLDING WHERE balance = 4.5");
  return folder;
}

describe("a vault with a fault in SAT_HOLDING", () => {
  let folder: Folder;
  beforeAll(async () => void (folder = await loaded()));
  const withModel = (text: string, ...args: string[]) => (folder.write("vault.yaml", text), folder.dv(...args));

  it.each([
    ["only settings", OUTLINE, ""],
    ["a model without that table", PARTIAL, "differs from what is deployed"],
  ])("fails its audit under a file with %s", async (_what, model, warning) => {
    const { status, stdout, stderr } = await withModel(model, "audit");
    expect(status).toBe(1);
    expect(stdout).toMatch(/error: SAT_HOLDING.*Checked 5 tables/s);
    expect(stderr).toContain(warning);
  });

  it("says that a site shows a file that differs", async () => {
    expect((await withModel(PARTIAL, "docs")).stderr).toContain("The site shows the file");
    expect((await withModel(stringify(shop()), "docs")).stderr).toBe("");
  });

  it("is chosen by --vault", async () => {
    expect((await withModel(PARTIAL, "lineage")).stdout).not.toContain("SAT_HOLDING");
    expect((await folder.dv("lineage", "--vault", "shop")).stdout).toContain("SAT_HOLDING.BALANCE");
    expect((await folder.dv("lineage", "--vault", "shp")).stderr).toContain('is named "shp". --vault takes SHOP.SHOP');

    folder.write("vault.yaml", stringify(shop((model) => (model.vault.database = '"Other one"'))));
    await folder.deploy();
    expect((await folder.dv("audit", "--vault", "shop")).stderr).toContain(
      "Several vaults fit: Other one.SHOP, SHOP.SHOP",
    );
    expect(await folder.json("audit", "--vault", "other one")).toEqual({ tables: 5, findings: [] });
  });

  it("never passes unchecked if the version that deployed it stored no model", async () => {
    await withModel(OUTLINE, "sql", `DELETE FROM ${MANIFEST} WHERE STARTSWITH(entry, 'model/')`);
    for (const command of [["audit"], ["lineage"], ["docs"], ["history", "customer", "C1"]]) {
      const { status, stderr } = await folder.dv(...command);
      expect([status, stderr]).toEqual([1, expect.stringContaining("deploy it once with this one")]);
    }
    expect((await folder.json("status", "--vault", "shop.shop")).runs).toHaveLength(1);
    expect((await withModel(PARTIAL, "audit")).stderr).toContain("so they are left out: SAT_HOLDING");
  });
});

it("finds nothing in a project that has deployed nothing, and creates nothing", async () => {
  const folder = newFolder({ "Pulumi.yaml": "name: shop\nruntime: nodejs\n" });
  expect((await dvIn(folder.directory, "status")).stderr).toContain("has deployed no vault");
  expect((await dvIn(folder.directory, "status", "--model", "typo.yaml")).stderr).toContain("typo.yaml does not exist");
  expect(existsSync(folder.path(".dv"))).toBe(false);
});

describe("the stored model", () => {
  it("leaves out the value of a variable in a literal", () => {
    const derive = {
      salted: { type: "varchar", sql: "SHA2(${COLUMN} || '${SALT}') -- it's ${NOTE}" },
      quoted: { type: "varchar", sql: "'it''s $${kept} ${SALT:-x}' || $$ ${SALT} $$" },
    };
    const variables = { COLUMN: "name", SALT: "pepper", NOTE: "salted", UNUSED: "password" };
    const { definition } = requireVault(
      checkModel(
        shop((model) => (model.sources.crm.derive = derive)),
        { variables },
      ),
    );
    expect(definition).not.toMatch(/pepper|password/);
    expect(checkDefinition(definition!).model?.sources?.crm?.derive).toEqual({
      salted: { type: "varchar", sql: "SHA2(name || '${SALT}') -- it's salted" },
      quoted: { type: "varchar", sql: "'it''s ${kept} ${SALT:-x}' || $$ ${SALT} $$" },
    });
  });

  it.each(["IDENTIFIER('${TABLE}')", "table ('${TABLE}')"])("keeps the name in %s", (from) => {
    const model = shop((edited) => {
      edited.sources.again = { query: `SELECT no FROM ${from}`, columns: { no: "varchar" } };
      edited.hubs.again = { keys: ["no"], sources: { again: ["no"] } };
    });
    const vault = requireVault(checkModel(model, { variables: { TABLE: "SHOP.VAULT.HUB_CUSTOMER" } }));
    expect(requireVault(checkDefinition(vault.definition!)).sources).toEqual(vault.sources);
  });

  it("needs no harvest", () => {
    const model = shop((edited) => Object.assign(edited.sources.crm, { table: "CRM.PUBLIC.T", columns: "harvest" }));
    const vault = requireVault(
      checkModel(model, { harvest: () => ({ no: "varchar", name: "varchar", seen: "date" }) }),
    );
    expect(requireVault(checkDefinition(vault.definition!)).sources).toEqual(vault.sources);
  });

  it("is read only whole, and only if no later deployment has left it behind", () => {
    const vault = requireVault(checkModel(shop((model) => (model.vault.description = "😀'".repeat(90_000)))));
    const rows = modelEntries(vault, 7).map((entry) => ({ ...entry, format: 1, facts: JSON.stringify(entry.facts) }));
    expect(rows).toHaveLength(3);
    expect(definitionIn(rows.toReversed(), 7)).toBe(vault.definition);
    expect(definitionIn(rows.slice(0, 2), 7)).toBeUndefined();
    expect(definitionIn(rows, 8)).toBeUndefined();
  });
});
