// What dbt itself makes of the file is in test/clients/dbt.test.ts.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { withStar } from "../compiler/marts/shop";
import { shop } from "../support/deployer";
import { scratchFolders } from "../support/dv";

const folderWith = scratchFolders();
const MODEL = shop(withStar(), (model) => {
  model.satellites.holding.orphans = "pass";
  model.satellites.tiers = { kind: "multiActive", hub: "customer", source: "crm", attributes: ["tier"] };
});

interface Table {
  name: string;
  config?: object;
  columns: { name: string; data_tests?: unknown[] }[];
}

test("every table, view and mart is a source, with the tests that hold for its keys", async () => {
  const folder = folderWith({ "vault.yaml": JSON.stringify(MODEL) });
  const file = folder.path("models/vault.yml");
  expect(await folder.json("export", "dbt", "--out", file, "--error-after", "90 minutes")).toEqual({
    file,
    tables: 14,
  });

  const { sources } = parse(readFileSync(file, "utf8")) as { sources: { name: string; tables: Table[] }[] };
  expect(sources).toMatchObject([
    { name: "shop", schema: "VAULT" },
    { name: "shop_marts", schema: "MARTS" },
  ]);
  const table = (name: string): Table => sources.flatMap(({ tables }) => tables).find((each) => each.name === name)!;
  const testsOf = (name: string): unknown[] => table(name).columns.flatMap((column) => column.data_tests ?? []);
  for (const name of ["hub_customer", "vc_sat_profile", "dim_customer"])
    expect(testsOf(name)).toEqual(["not_null", "unique"]);
  expect(testsOf("vc_sat_tiers")).toEqual(["not_null"]);
  expect(testsOf("sat_holding")).toMatchObject([
    "not_null",
    { relationships: { arguments: { to: "source('shop', 'lnk_holds')" }, config: { severity: "warn" } } },
  ]);
  expect(testsOf("fct_balances").at(-1)).toEqual({
    relationships: { arguments: { to: "source('shop_marts', 'dim_customer')", field: '"CUSTOMER_KEY"' } },
  });
  expect(table("sat_profile").config).toEqual({
    loaded_at_field: '"DV_LOAD_TIMESTAMP"',
    freshness: { warn_after: { count: 2, period: "day" }, error_after: { count: 90, period: "minute" } },
  });
  await folder.json("export", "dbt", "--out", file);
});

test("it overwrites no file of the user's, and names a bad time", async () => {
  const folder = folderWith({ "vault.yaml": JSON.stringify(MODEL), "mine.yml": "version: 2" });
  const out = ["export", "dbt", "--out", folder.path("mine.yml")];
  expect(await folder.dv(...out)).toMatchObject({ status: 1, stderr: expect.stringContaining("was not written by") });
  expect(readFileSync(folder.path("mine.yml"), "utf8")).toBe("version: 2");
  expect(await folder.dv(...out, "--warn-after", "soon")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"soon"'),
  });
});
