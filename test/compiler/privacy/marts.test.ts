import { checkModel } from "../../../compiler/model";
import { sessionOn } from "../../support/account";
import { sampled } from "../../support/depth";
import { Clinic } from "./clinic";

const of = (type: string): object => ({ type, personal: "patient" });
const star = (masking: string, marts: object = {}, at = "came"): object => ({
  vault: { name: "shop", database: "SHOP", privacy: { masking }, roles: { readers: { BI: { warehouse: "BI_WH" } } } },
  sources: {
    crm: { appliedAt: "seen", columns: { no: "varchar", town: of("varchar"), seen: "date" } },
    towns: { columns: { town: "varchar", label: "varchar" } },
    fees: {
      appliedAt: "seen",
      columns: { no: "varchar", fee: "number", came: of("date"), paid: "date", seen: "date" },
    },
  },
  hubs: { patient: { keys: ["no"] } },
  satellites: {
    home: { hub: "patient", source: "crm", attributes: ["town"] },
    fees: { hub: "patient", source: "fees", kind: "nonHistorized", attributes: ["fee", "came", "paid"] },
  },
  references: { town: { source: "towns", keys: ["town"], attributes: ["label"] } },
  dimensions: {
    patient: {
      hub: "patient",
      type: 2,
      attributes: { home: ["town"] },
      lookups: { town: { attributes: ["label"] } },
      ...marts,
    },
    date: { from: "2026-01-01", to: "2026-01-31" },
  },
  facts: { fees: { satellite: "fees", measures: ["fee"], at, dimensions: { patient: "patient" }, ...marts } },
});
const DYNAMIC = { targetLag: "1 hour" };

it.each(
  sampled<[string, object, string, string | null]>(
    [
      ["views behind policies", star("policies"), "MARTS.", null],
      ["dynamic tables", star("policies", DYNAMIC, "paid"), "MARTS.", "2026-01-20"],
      ["masked views", star("views", DYNAMIC), "VM_", null],
    ],
    { first: 2, step: 3 },
  ),
)(
  "a masked reader of %s sees no personal value and loses no row, also after an erasure",
  async (_, model, prefix, day) => {
    const clinic = await Clinic.deploy(model);
    try {
      await clinic.land("TOWNS", [["ULM", "Ulm"]]);
      await clinic.land("CRM", [
        ["P0", "BN", "2026-01-01"],
        ["P0", "ULM", "2026-01-05"],
      ]);
      await clinic.land("FEES", [["P0", "7", "2026-01-10", "2026-01-20", "2026-01-21"]]);
      await clinic.run();
      const { sql, account } = clinic.deployer;
      for (const [, name] of await sql("SHOW DYNAMIC TABLES IN SCHEMA SHOP.MARTS")) {
        await sql(`ALTER DYNAMIC TABLE SHOP.MARTS.${name} REFRESH`);
      }
      const report = (schema: string): string => `SELECT f.fee, d.date, p.town, p.label FROM ${schema}FCT_FEES f
      JOIN ${schema}DIM_PATIENT p USING (patient_key) JOIN SHOP.MARTS.DIM_DATE d USING (date_key)`;
      const asBi = sessionOn(account, { role: "BI", warehouse: "BI_WH", database: "SHOP", schema: "VAULT" });
      const masked = report(prefix);
      expect(await sql(report("SHOP.MARTS."))).toEqual([["7", day ?? "2026-01-10", "ULM", "Ulm"]]);
      expect(await asBi(masked)).toEqual([["7", day, null, null]]);
      await clinic.erase("P0");
      expect(await asBi(masked)).toEqual([["7", day, null, null]]);
      expect(await sql(report("SHOP.MARTS."))).toEqual([["7", day, null, null]]);
    } finally {
      await clinic.close();
    }
  },
);

it("refuses a dynamic fact whose date a policy would make null", () => {
  expect(checkModel(star("policies", DYNAMIC)).problems).toMatchObject([
    { rule: "personal", message: expect.stringContaining("lose every row") },
  ]);
});
