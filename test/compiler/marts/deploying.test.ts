import { auditVault } from "../../../operations/audit/vault";
import { freshDeployer, planOf, shop, SHOP_ROWS, type Edit } from "../../support/deployer";
import { withStar } from "./shop";

const deployer = freshDeployer();
const DYNAMIC = { targetLag: "1 hour" };

async function marts(schema = "MARTS"): Promise<string[]> {
  const shown = async (kinds: string): Promise<string[]> =>
    (await deployer().sql.records(`SHOW ${kinds} IN SCHEMA SHOP.${schema}`)).map(({ name }) => `${kinds} ${name}`);
  return [...(await shown("VIEWS")), ...(await shown("DYNAMIC TABLES"))];
}

test("marts keep their grants and descriptions through every kind of change, and go when they leave", async () => {
  const { sql } = deployer();
  const read: Edit = (model) => (model.vault.roles = { reader: "readers" });
  const retyped: Edit = (model) => (model.dimensions.customer.type = 1);
  const moved: Edit = (model) => (model.vault.schemas = { marts: "reports" });
  await deployer().up(shop(read, withStar()));
  await sql("CREATE ROLE bi; GRANT SELECT ON VIEW SHOP.MARTS.DIM_CUSTOMER TO ROLE bi");

  for (const [kind, schema, ...edits] of [
    ["DYNAMIC TABLE", "MARTS", withStar(DYNAMIC)],
    ["DYNAMIC TABLE", "MARTS", withStar(DYNAMIC), retyped],
    ["VIEW", "MARTS", withStar()],
    ["VIEW", "REPORTS", withStar(), moved],
  ] as const) {
    await deployer().up(shop(read, ...edits));
    expect(await marts(schema)).toEqual([`${kind}S DIM_CUSTOMER`, `${kind}S FCT_BALANCES`]);
    const grants = await sql.records(`SHOW GRANTS ON ${kind} SHOP.${schema}.DIM_CUSTOMER`);
    const readers = grants.filter(({ privilege }) => privilege === "SELECT").map((grant) => grant.grantee_name);
    expect(readers.sort()).toEqual(["BI", "READERS"]);
    const columns = await sql.records(`DESCRIBE ${kind} SHOP.${schema}.DIM_CUSTOMER`);
    expect(columns.find(({ name }) => name === "NAME")?.comment).toBe("As she's {{ called }}");
  }
  expect(await deployer().preview(shop(read, withStar(), moved))).toEqual([]);
  expect(await marts()).toEqual([]);
  await deployer().up(shop(read));
  expect(await marts("REPORTS")).toEqual([]);
});

test("other people's objects in the schema are neither replaced nor dropped", async () => {
  await deployer().sql(`
    CREATE DATABASE SHOP; CREATE SCHEMA SHOP.MARTS; CREATE TABLE SHOP.MARTS.DIM_CUSTOMER (n NUMBER);
    CREATE VIEW SHOP.MARTS.FCT_BALANCES AS SELECT 1 AS n`);
  expect(await deployer().refusals(shop(withStar(DYNAMIC)))).toEqual([
    expect.stringContaining("A table of this name exists"),
    expect.stringContaining("A view of this name exists"),
  ]);

  const patterns: Edit = (model) => (model.vault.naming = { tables: { dimension: "D_{name}", fact: "F_{name}" } });
  await deployer().up(shop(withStar(), patterns));
  expect(await marts()).toEqual(["VIEWS D_CUSTOMER", "VIEWS FCT_BALANCES", "VIEWS F_BALANCES"].sort());
  await deployer().destroy();
  expect(await marts()).toEqual(["VIEWS FCT_BALANCES"]);
});

test("the audit finds a broken grain, and dates that the calendar lacks", async () => {
  const { sql } = deployer();
  const model = shop(withStar(), (each) => (each.dimensions.date = { from: "2026-02-01", to: "2026-02-02" }));
  await deployer().script(model);
  await sql(SHOP_ROWS);
  await deployer().run();
  const faults = async (): Promise<string[]> => {
    const { findings } = await auditVault(sql.connection, planOf(model), { tables: ["DIM_CUSTOMER", "FCT_BALANCES"] });
    return findings.map(({ check, table, message }) => `${check} ${table}: ${message.split(",")[0]}`);
  };
  const outside = "grain FCT_BALANCES: a row's date is not in DIM_DATE";
  expect(await faults()).toEqual([outside]);

  await sql(`
    INSERT INTO SHOP.VAULT.HUB_CUSTOMER SELECT * FROM SHOP.VAULT.HUB_CUSTOMER;
    CREATE OR REPLACE VIEW SHOP.MARTS.FCT_BALANCES AS
    SELECT '2026-01-01'::DATE AS date_key, column1 AS customer_key FROM VALUES ('gone'), ('gone')`);
  expect(await faults()).toEqual([
    "grain DIM_CUSTOMER: CUSTOMER_KEY is not unique",
    "grain DIM_CUSTOMER: a key's versions overlap",
    "grain FCT_BALANCES: it does not have one row for each of SAT_HOLDING",
    "grain FCT_BALANCES: CUSTOMER_KEY is not in DIM_CUSTOMER",
    outside,
  ]);
});
