import { scratchFolders } from "../support/dv";

const folderWith = scratchFolders();

const MODEL = `
vault: {name: shop, database: SHOP}
sources: {crm: {columns: {no: varchar}}}
hubs: {customer: {keys: [no], sources: {crm: [no]}}}`;

test("dv compare exits with 1 and shows the rows that differ, but not for other load times", async () => {
  const folder = folderWith({ "vault.yaml": MODEL });
  const table = (schema: string, loaded: string): string => `CREATE SCHEMA ${schema};
    CREATE TABLE hub_customer AS SELECT X'01' AS dv_hashkey_hub_customer, 'C1' AS no, '${loaded}'::DATE AS dv_load_timestamp`;
  await folder.json("sql", `CREATE DATABASE shop; ${table("vault", "2026-01-01")}; ${table("old", "2026-01-02")}`);
  expect(await folder.json("compare", "--with", "shop.old")).toMatchObject({
    tables: [{ table: "HUB_CUSTOMER", onlyHere: 0, onlyThere: 0, examples: [] }],
  });

  await folder.json("sql", "UPDATE shop.old.hub_customer SET no = 'c1'; CREATE TABLE shop.old.sat_lost (no INT)");
  expect(await folder.dv("compare", "--with", "shop.old")).toMatchObject({
    status: 1,
    stdout:
      "HUB_CUSTOMER: 1 row only here, 1 only there\n  here  01: NO=C1\n  there 01: NO=c1\n" +
      "Not compared, where they tell of the load: DV_LOAD_TIMESTAMP.\nOnly there, and not in the model: SAT_LOST.\nCompared 1 table: 1 differs.\n",
  });
  expect(await folder.failure("adopt", "--table", "hub_customer", "--from", "old.hub_customer")).toContain(
    "Run dv up first",
  );
});
