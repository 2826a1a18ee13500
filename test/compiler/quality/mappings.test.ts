import { freshDeployer, reasons, smallShop } from "../../support/deployer";

const deployer = freshDeployer();
const mapped = (...columns: string[]) =>
  smallShop((model) => {
    model.hubs.customer.sources.crm = columns.map((column) => [column]);
    model.satellites = {};
  });

test("a mapping can be added at the end of a list, and is then back-filled as the preview says", async () => {
  const { sql } = deployer();
  await deployer().up(mapped("no"));
  await sql("INSERT INTO SHOP.LANDING.CRM VALUES ('C1', 'Ann', 'C2', '2026-01-01')");
  await deployer().run();
  expect(await deployer().refusals(mapped("tier", "no"))).toEqual([expect.stringContaining("from NO to TIER")]);
  expect(reasons(await deployer().up(mapped("no", "tier")))).toContain("also reads the rows that are there");
  await deployer().run();
  expect(await sql("SELECT no FROM SHOP.VAULT.HUB_CUSTOMER WHERE no IS NOT NULL ORDER BY 1")).toEqual([["C1"], ["C2"]]);
  expect(await deployer().findings(mapped("no", "tier"))).toEqual([]);
});
