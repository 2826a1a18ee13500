// The keys that save typing and the rules, as erasure, the lineage, the site and the model's checks see them.
import { assess } from "../../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../../compiler/deployment/live";
import { findColumns, lineageOf, origins } from "../../../compiler/lineage";
import { checkModel, Problems } from "../../../compiler/model";
import { compareLayout, foreignSources } from "../../../compiler/model/layouts";
import { buildSite } from "../../../site";
import { planOf, type Edit } from "../../support/deployer";
import { Clinic } from "../privacy/clinic";

function practice(...edits: Edit[]): object {
  const model = {
    vault: { name: "shop", database: "SHOP" },
    sources: {
      crm: {
        appliedAt: "seen",
        recordSource: { column: "path" },
        columns: { no: "varchar", email: { type: "varchar", personal: "patient" }, path: "varchar", seen: "date" },
        derive: {
          email: { type: "varchar", sql: "LOWER(email)" },
          host: { type: "varchar", sql: "SPLIT_PART(email, '@', 2)" },
        },
        checks: {
          given: { sql: "host IS NOT NULL", onFail: "fail" },
          short: { sql: "LENGTH(email) < 12", onFail: "quarantine" },
          dotted: { sql: "CONTAINS(email, '.')", onFail: "warn" },
        },
        freshness: { warn: "6 hours" },
      },
    },
    hubs: { patient: { keys: ["no"] } },
    satellites: { profile: { hub: "patient", source: "crm", attributes: { except: [] } } },
  };
  for (const edit of edits) edit(model);
  return model;
}

const rulesBroken = (...edits: Edit[]): string[] => checkModel(practice(...edits)).problems.map(({ rule }) => rule);

test("an erasure reaches replaced columns and held rows, and her nulls break no rule", async () => {
  const clinic = await Clinic.deploy(practice());
  try {
    await clinic.land("CRM", [
      ["P1", "Ann@Zork", "a", "2026-01-01"],
      ["P1", "Annabel@Zorkmid", "b", "2026-01-02"],
    ]);
    await clinic.run();
    expect(await clinic.holding("zork")).toEqual(["LANDING.CRM", "UTILITIES.DV_QUARANTINE", "VAULT.SAT_PROFILE"]);
    await clinic.erase("P1");
    await clinic.land("CRM", [["P1", "Ann@Zork", "c", "2026-01-03"]]);
    await clinic.run();
    await clinic.run();
    expect(await clinic.holding("zork")).toEqual([]);
    expect(await clinic.deployer.sql("SELECT error FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE status = 'failed'")).toEqual(
      [],
    );
  } finally {
    await clinic.close();
  }
});

test("the lineage and the site show them", () => {
  const plan = planOf(practice());
  const originsOf = (name: string) => origins(findColumns(lineageOf(plan), name)).map((column) => column.name);
  expect([originsOf("SAT_PROFILE.HOST"), originsOf("HUB_PATIENT.DV_RECORDSOURCE")]).toEqual([["EMAIL"], ["PATH"]]);
  const pages = [...buildSite(assess(plan, NOTHING_DEPLOYED), undefined).values()];
  expect(pages.find((page) => page.includes('id="checks"'))).toMatch(/warn after 6 hours[^]*CHECK:SHORT[^]*quarantine/);
});

test("a column that is renamed keeps its attribute, and one that the source lacks is reported", () => {
  const { vault } = planOf(
    practice((model) => {
      Object.assign(model.sources.crm, { table: "RAW.CRM.PEOPLE" });
      model.sources.crm.columns.level = { type: "varchar", renamedFrom: "tier" };
    }),
  );
  expect(vault.satellites[0]?.attributes).toMatchObject([
    { name: "EMAIL" },
    { name: "LEVEL", renamedFrom: "TIER" },
    { name: "HOST" },
  ]);
  const problems = new Problems();
  const found = ["NO", "EMAIL", "PATH", "LEVEL", "PHONE"].map((name) => ({ name, type: "VARCHAR" }));
  compareLayout(foreignSources(vault.sources)[0]!, [...found, { name: "SEEN", type: "DATE" }], "", problems);
  expect(problems.list(() => ({}), {})).toMatchObject([
    { rule: "new-column", message: expect.stringContaining("has PHONE,") },
  ]);
});

test("a personal record source is refused, and so is a fact through many partners", () => {
  expect(rulesBroken((model) => (model.sources.crm.recordSource.column = "host"))).toContain("personal");
  const throughWard =
    (partners: string): Edit =>
    (model) => {
      model.hubs.ward = { keys: ["path"] };
      model.links = { stay: { hubs: ["patient", "ward"] } };
      model.satellites.stay = { kind: "effectivity", link: "stay", source: "crm", drivingKey: ["patient"], partners };
      model.dimensions = { ward: { hub: "ward" } };
      model.facts = { visits: { satellite: "profile", dimensions: { ward: "ward" } } };
    };
  expect([rulesBroken(throughWard("one")), rulesBroken(throughWard("many"))]).toEqual([[], ["fan-out"]]);
});
