import { writeFileSync } from "node:fs";
import * as snowflake from "@pulumi/snowflake";
import { DataVault } from "../../../components/data-vault";
import { type EngineStack, stepsOf } from "../../support/engine";

const MODEL = `
vault: {name: shop, database: UNUSED}
sources:
  crm: {appliedAt: at, columns: {id: varchar, at: date}}
hubs:
  customer: {keys: [id], sources: {crm: [id]}}
`;

const program = (model: string, columns: string[]) => async (): Promise<void> => {
  const database = new snowflake.Database("shop", { name: "SHOP", comment: "Ours" });
  const etl = new snowflake.Warehouse("etl", { name: "ETL_WH", warehouseSize: "SMALL" });
  new DataVault("shop", { model, settings: { database: database.name, warehouses: { all: { name: etl.name } } } });

  const schema = new snowflake.Schema("mart", { database: database.name, name: "MART" });
  const table = new snowflake.Table("targets", {
    database: database.name,
    schema: schema.name,
    name: "TARGETS",
    columns: columns.map((name) => ({ name, type: "NUMBER(38,0)" })),
  });
  const role = new snowflake.AccountRole("analyst", { name: "ANALYST" });
  new snowflake.GrantAccountRole("member", { roleName: role.name, parentRoleName: "SYSADMIN" });
  new snowflake.GrantPrivilegesToAccountRole("use", {
    accountRoleName: role.name,
    privileges: ["USAGE"],
    onSchema: { schemaName: schema.fullyQualifiedName },
  });
  new snowflake.GrantPrivilegesToAccountRole("read", {
    accountRoleName: role.name,
    privileges: ["SELECT"],
    onSchemaObject: { objectType: "TABLE", objectName: table.fullyQualifiedName },
  });
};

/** Settings for a stack that `deployOwnResources` runs on. */
export const WITH_TABLES = { "snowflake:previewFeaturesEnabled": ["snowflake_table_resource"] };

/** A program's own database, schema, table, role and grants around a vault. Either provider must pass this. */
export async function deployOwnResources(stack: EngineStack): Promise<void> {
  const model = stack.stack.modelFile;
  writeFileSync(model, MODEL);
  await stack.up(program(model, ["A"]));
  expect(await stack.sql("SELECT COUNT(*) AS N FROM SHOP.VAULT.HUB_CUSTOMER WHERE id = 'C1'")).toEqual([{ N: "0" }]);
  expect((await stack.sql("SHOW GRANTS TO ROLE ANALYST")).map((row) => `${row.privilege} ${row.name}`)).toEqual([
    "USAGE SHOP.MART",
    "SELECT SHOP.MART.TARGETS",
  ]);

  await stack.sql(["INSERT INTO SHOP.MART.TARGETS VALUES (7)", "REVOKE ROLE ANALYST FROM ROLE SYSADMIN"]);
  expect(stepsOf(await stack.up(program(model, ["A", "B"])))).toEqual(["create member", "update targets"]);
  expect(await stack.sql("SELECT * FROM SHOP.MART.TARGETS")).toEqual([{ A: "7", B: null }]);

  await stack.destroy();
  expect(await stack.sql("SHOW DATABASES LIKE 'SHOP'")).toEqual([]);
}
