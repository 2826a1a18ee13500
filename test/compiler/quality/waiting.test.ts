// Rows that wait in the quarantine while the model changes around them.
import { readEditions } from "../../../compiler/deployment/source-edits";
import { stagedFromQuarantine } from "../../../compiler/replay";
import { sampled } from "../../support/depth";
import { freshDeployer, landCustomer, planOf, smallShop, type Edit } from "../../support/deployer";
import { MODES } from "../../support/vault";

const deployer = freshDeployer();
const named: Edit = (model) =>
  (model.sources.crm.checks = { named: { sql: "LENGTH(name) > 1", onFail: "quarantine" } });
const withCopy: Edit = (model) => (model.satellites.copy = { ...model.satellites.profile });
const withColumns =
  (count: number): Edit =>
  (model) => {
    for (let index = 0; index < count; index++) model.sources.crm.columns[`answer_${index}`] = "varchar";
    model.satellites.profile.attributes = { except: ["tier"] };
  };
const lines = async (query: string) =>
  (await deployer().sql.connection.execute(query)).rows.map((row) => row.join(" ")).sort();

async function load(model: unknown, ...rows: [string, string][]): Promise<void> {
  await deployer().up(model);
  for (const [no, name] of rows) await deployer().sql(landCustomer(no, name));
  await deployer().run();
}

test.each(sampled(MODES))(
  "they outlast their check, a new column and a new table, and undo no correction, in %s mode",
  async (mode) => {
    const inMode: Edit = (model) => (model.vault.mode = mode);
    const names = (table: string) => lines(`SELECT name FROM SHOP.VAULT.VC_SAT_${table}`);
    await load(smallShop(inMode, named), ["C1", "A"], ["C2", "B"]);
    await deployer().sql(landCustomer("C1", "Ann"));
    await deployer().run();

    const model = smallShop(inMode, withColumns(1), withCopy);
    await load(model);
    expect([await names("PROFILE"), await names("COPY")]).toEqual([["Ann"], ["Ann"]]);
    expect(await lines("SELECT target, reason, row_data['NAME']::VARCHAR FROM SHOP.UTILITIES.DV_QUARANTINE")).toEqual(
      ["HUB_CUSTOMER", "SAT_COPY", "SAT_PROFILE"].flatMap((table) =>
        ["A", "B"].map((name) => `${table} CHECK:NAMED ${name}`),
      ),
    );

    const { vault } = planOf(model);
    const editions = await readEditions(deployer().sql.connection, vault.settings);
    const staged = stagedFromQuarantine(vault, vault.sources[0]!, "TRUE", { editions, target: vault.hubs[0]! });
    const tables = JSON.stringify(["HUB_CUSTOMER", "SAT_PROFILE", "SAT_COPY"]);
    await deployer().runOver(staged, { source: "CRM", tables });
    expect([await names("PROFILE"), await names("COPY")]).toEqual([
      ["Ann", "B"],
      ["Ann", "B"],
    ]);
  },
);

test("a row is entered once, though its source gains a column", async () => {
  await load(smallShop(named), ["C1", "A"]);
  await load(smallShop(named, withColumns(1)));
  expect(await lines("SELECT target FROM SHOP.UTILITIES.DV_QUARANTINE")).toEqual(["HUB_CUSTOMER", "SAT_PROFILE"]);
});

test("with 300 columns, a new one shows in the preview, and an edited check leaves the tasks small enough", async () => {
  await load(smallShop(named), ["C1", "Ann"]);
  const stricter: Edit = (model) => (model.sources.crm.checks.named.sql = "LENGTH(name) > 2");
  const findings = await deployer().findings(smallShop(named, stricter, withColumns(300)));
  expect(findings.filter(({ severity }) => severity === "refusal")).toEqual([]);
  expect(findings).toContainEqual(
    expect.objectContaining({ object: "VAULT.SAT_PROFILE", reason: expect.stringContaining("ANSWER_299") }),
  );
});
