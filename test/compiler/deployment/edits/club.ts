// The model that these tests edit, and the edits that several of them make.
import { freshDeployer, kappa, type Edit } from "../../../support/deployer";

/** Importing this gives each test of the file a new deployer. */
export const vault = freshDeployer();

export function club(...edits: Edit[]) {
  const model = {
    vault: { name: "shop", database: "SHOP" },
    sources: { crm: { appliedAt: "seen", columns: { no: "varchar", tier: "varchar", seen: "date", paid: "date" } } },
    hubs: { customer: { keys: ["no"], sources: { crm: ["no"] } } },
    satellites: {
      rank: { hub: "customer", source: "crm", attributes: ["tier"] },
      visit: { hub: "customer", source: "crm", kind: "nonHistorized", attributes: ["tier"] },
    },
  };
  for (const edit of edits) edit(model);
  return model;
}

/** Rows of the customer C1, each paid ten days after it was seen. */
export const land = (rows: Record<number, string>, into = "LANDING.CRM (no, tier, seen, paid)") =>
  vault().sql(
    `INSERT INTO SHOP.${into} VALUES ${Object.entries(rows).map(([day, tier]) => `('C1', '${tier}', '2026-01-0${day}', '2026-01-1${day}')`)}`,
  );
export const history = async (table = "RANK") =>
  (await vault().sql(`SELECT DAY(dv_applied_timestamp), tier FROM SHOP.VAULT.VH_SAT_${table} ORDER BY 1, 2`))
    .map((row) => row.join(" "))
    .join(", ");
export const both = async () => [...new Set([await history(), await history("VISIT")])];

export async function loaded(model: unknown) {
  await vault().up(model);
  await land({ 1: "silver", 2: "gold" });
  await vault().run();
}

export const mapped =
  (column: string): Edit =>
  (m) => {
    for (const name of ["rank", "visit"]) if (m.satellites[name]) m.satellites[name].attributes = { tier: column };
  };
export const derived =
  (sql: string, type = "varchar"): Edit =>
  (m) => {
    m.sources.crm.derive = { level: { type, sql } };
    mapped("level")(m);
  };
export const level =
  (column: unknown): Edit =>
  (m) => {
    m.sources.crm.columns = { no: "varchar", level: column, seen: "date", paid: "date" };
    mapped("level")(m);
  };
export const paid: Edit = (m) => (m.sources.crm.appliedAt = "paid");
export const sourceNamed =
  (name: string, renamedFrom?: string): Edit =>
  (m) => {
    m.sources = { [name]: { ...m.sources.crm, ...(renamedFrom && { renamedFrom }) } };
    m.hubs.customer.sources = { [name]: m.hubs.customer.sources.crm };
    for (const satellite of Object.values<{ source: string }>(m.satellites)) satellite.source = name;
  };
export const AS_LEVEL = "LANDING.CRM (no, level, seen, paid)";

export const IN_EACH_MODE: [string, Edit][] = [
  ["standard", () => undefined],
  ["kappa", kappa],
];
