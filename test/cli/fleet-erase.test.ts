import { readFileSync } from "node:fs";
import { scratchFolders } from "../support/dv";

const folder = scratchFolders();

const MODEL = `
vault: {name: shop, database: "SHOP_\${TENANT}"}
sources:
  crm: {columns: {id: varchar, name: {type: varchar, personal: customer}}}
hubs:
  customer: {keys: [id]}
satellites:
  profile: {hub: customer, source: crm, attributes: [name]}
`;

test("fleet erase erases a key in one tenant alone, and the query history holds none of her values", async () => {
  const project = folder({ "vault.yaml": MODEL, "tenants.yaml": "tenants: {acme: {}, globex: {}}" });
  const [acme, globex] = [
    ["--stack", "local.acme"],
    ["--stack", "local.globex"],
  ];
  for (const stack of [acme, globex]) {
    await project.deploy(...stack);
    await project.json("sql", "INSERT INTO LANDING.CRM VALUES ('C1', 'Zelda')", ...stack);
  }
  await project.json("run", ...acme);

  const erase = ["fleet", "erase", "customer", "C1", "--ticket", "T1", "--yes"];
  expect(await project.dv(...erase)).toMatchObject({ status: 2, stderr: expect.stringContaining("--tenant") });
  expect((await project.json(...erase, "--tenant", "acme")).erased).toEqual([
    { table: "LANDING.CRM", rows: 1 },
    { table: "VAULT.SAT_PROFILE", rows: 1 },
  ]);
  const names = "SELECT name FROM LANDING.CRM UNION ALL SELECT name FROM VC_SAT_PROFILE";
  expect(await project.json("sql", names, ...acme)).toEqual([{ NAME: null }, { NAME: null }]);
  expect(await project.json("sql", names, ...globex)).toEqual([{ NAME: "Zelda" }]);
  expect(readFileSync(project.path(".dv/account/queries.jsonl"), "utf8")).not.toContain("Zelda");
});
