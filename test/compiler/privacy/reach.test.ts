import { compile } from "../../../compiler/compile";
import { tableEntry } from "../../../compiler/deployment/manifest";
import { checkModel } from "../../../compiler/model";
import { readableBy } from "../../../compiler/privacy/readers";
import { withRetained } from "../../../operations/privacy/deployed";
import { reportPersonalData } from "../../../operations/privacy/report";
import { QUIET } from "../../../operations/reporter";
import { planOf } from "../../support/deployer";
import { Clinic } from "./clinic";

const MARKER = "marker";
const personal = { type: "varchar", personal: "patient" };
const vault = { name: "shop", database: "SHOP" };
const open: Clinic[] = [];
const deploy = async (model: object): Promise<Clinic> => open[open.push(await Clinic.deploy(model)) - 1]!;
afterEach(() => Promise.all(open.splice(0).map((each) => each.close())));

describe("a value that SQL takes without naming its column", () => {
  const personalIn = (source: object): string[] | undefined =>
    planOf({
      vault,
      sources: { crm: { columns: { no: "varchar", email: personal } }, other: source },
      hubs: { patient: { keys: ["no"], sources: { crm: ["no"] } } },
      satellites: {
        profile: { hub: "patient", source: "crm", attributes: ["email"] },
        other: { hub: "patient", source: "other", attributes: ["copy"], orphans: "fail" },
      },
    })
      .tables.find(({ name }) => name.name === "SAT_OTHER")
      ?.personal?.map(({ column }) => column);

  it.each([
    ["TO_JSON(OBJECT_CONSTRUCT(*))", ["DV_HASHDIFF", "COPY"]],
    ["IDENTIFIER('email')", ["DV_HASHDIFF", "COPY"]],
    ["TO_JSON(OBJECT_CONSTRUCT(* EXCLUDE email))", undefined],
  ])("is followed through %s", (sql, expected) => {
    const derive = { copy: { type: "varchar", sql } };
    expect(personalIn({ columns: { no: "varchar", email: personal }, derive })).toEqual(expected);
  });

  it.each([
    "SELECT 'a' AS no, IDENTIFIER('s.email') AS copy FROM sat_profile s",
    "SELECT 'a' AS no, t.value AS copy FROM sat_profile s, LATERAL STRTOK_SPLIT_TO_TABLE(s.email, '@') t",
    "SELECT 'a' AS no, t.* FROM sat_profile s, TABLE(tools.public.parts_of(s.email)) t",
  ])("is followed through %s", (query) => {
    expect(personalIn({ query, columns: { no: "varchar", copy: "varchar" } })).toEqual(["DV_HASHDIFF", "COPY"]);
  });
});

describe("a derived source's query", () => {
  const KEY = "dv_hashkey_hub_patient";
  const OWN = `hub_patient h JOIN vc_sat_profile p USING (${KEY})`;
  const model = (query: string): object => ({
    vault,
    sources: {
      crm: {
        columns: { no: "varchar", kin: "varchar", email: personal, kin_email: { ...personal, personal: "kin" } },
      },
      visits: { columns: { id: "varchar", no: "varchar", note: personal } },
      rule: { query, columns: { no: "varchar", copy: "varchar" } },
    },
    hubs: { patient: { keys: ["no"], sources: { crm: ["no"] } }, visit: { keys: ["id"] } },
    links: {
      family: { hubs: { patient: "patient", kin: "patient" }, sources: { crm: { patient: ["no"], kin: ["kin"] } } },
      saw: { hubs: ["patient", "visit"], sources: { visits: { patient: ["no"], visit: ["id"] } } },
    },
    satellites: {
      profile: { hub: "patient", source: "crm", attributes: ["email", "kin", "kin_email"] },
      visit: { hub: "visit", source: "visits", attributes: ["note"] },
      rule: { hub: "patient", source: "rule", attributes: ["copy"] },
    },
  });
  const BESIDE_KIN = `SELECT h.no, p.email AS copy FROM hub_patient h JOIN lnk_family f ON f.${KEY} = h.${KEY}
    JOIN vc_sat_profile p ON p.${KEY} = f.dv_hashkey_hub_kin`;

  it.each([
    `SELECT h.no, UPPER(p.email) AS copy FROM ${OWN}`,
    `SELECT h.no, LAG(p.email) OVER (PARTITION BY h.no ORDER BY p.email) AS copy FROM ${OWN}`,
    `WITH notes AS (SELECT ${KEY}, MAX(note) AS copy FROM lnk_saw JOIN vc_sat_visit USING (dv_hashkey_hub_visit) GROUP BY 1)
      SELECT h.no, n.copy FROM hub_patient h LEFT JOIN notes n ON n.${KEY} = h.${KEY} AND h.no <> ''`,
  ])("keeps a value with its person: %s", (query) => {
    expect(checkModel(model(query)).problems).toEqual([]);
  });

  it.each([
    BESIDE_KIN,
    `SELECT h.no, p.kin_email AS copy FROM ${OWN}`,
    "SELECT p.kin AS no, p.email AS copy FROM vc_sat_profile p",
    "SELECT h.no, p.email AS copy FROM hub_patient h JOIN vc_sat_profile p ON p.kin = h.no",
    `SELECT h.no, FIRST_VALUE(p.email) OVER (PARTITION BY p.kin ORDER BY h.no) AS copy FROM ${OWN}`,
    "SELECT h.no, (SELECT MAX(email) FROM vc_sat_profile) AS copy FROM hub_patient h",
    `SELECT h.no, p.email AS copy FROM lnk_saw a JOIN lnk_saw b USING (dv_hashkey_hub_visit)
      JOIN hub_patient h ON h.${KEY} = a.${KEY} JOIN vc_sat_profile p ON p.${KEY} = b.${KEY}`,
  ])("is warned of where it may not: %s", (query) => {
    expect(checkModel(model(query)).problems).toMatchObject([
      { rule: "unerasable", message: expect.stringContaining("COPY beside another's key") },
    ]);
  });

  it("has its table listed, which still holds her value", async () => {
    const clinic = await deploy(model(BESIDE_KIN));
    await clinic.land("CRM", [
      ["P0", null, MARKER, null],
      ["P1", "P0", "bob", null],
    ]);
    await clinic.run();
    const { elsewhere } = await clinic.erase("P0");
    expect(await clinic.holding(MARKER)).toEqual(["VAULT.SAT_RULE"]);
    expect(elsewhere.map(({ table }) => table)).toEqual(["VAULT.SAT_RULE"]);
  });
});

it("erases a personal key where a source only refers to it, and keeps the key beside it", async () => {
  const clinic = await deploy({
    vault,
    sources: {
      crm: { columns: { mail: personal } },
      web: { columns: { mail: "varchar", page: "varchar" } },
      tips: { columns: { giver: "varchar", taker: "varchar" } },
    },
    hubs: { patient: { keys: ["mail"], sources: { crm: ["mail"] } } },
    links: {
      tip: { hubs: { giver: "patient", taker: "patient" }, sources: { tips: { giver: ["giver"], taker: ["taker"] } } },
    },
    satellites: { web: { hub: "patient", source: "web", attributes: ["page"], orphans: "quarantine" } },
  });
  await clinic.land("WEB", [[MARKER, "home"]]);
  await clinic.land("TIPS", [[MARKER, "bob"]]);
  await clinic.erase(MARKER);
  expect(await clinic.holding(MARKER)).toEqual([]);
  expect(await clinic.holding("bob")).toEqual(["VAULT.HUB_PATIENT"]);
});

it("finds her values where the link has no row that names her, and leaves the ghost alone", async () => {
  const clinic = await deploy({
    vault,
    sources: {
      crm: { columns: { no: "varchar" } },
      visits: {
        appliedAt: "seen",
        badRows: "quarantine",
        columns: { id: "varchar", no: "varchar", note: personal, seen: "date" },
      },
    },
    hubs: { patient: { keys: ["no"], sources: { crm: ["no"] } }, visit: { keys: ["id"], sources: { visits: ["id"] } } },
    links: {
      saw: { hubs: ["patient", "visit"], sources: { visits: { patient: ["no"], visit: ["id"] } }, orphans: "sentinel" },
      paid: {
        hubs: ["patient", "visit"],
        sources: { visits: { patient: ["no"], visit: ["id"] } },
        orphans: "sentinel",
        payload: ["note"],
      },
    },
    satellites: {
      saw: { link: "saw", source: "visits", attributes: ["note"] },
      notes: { hub: "visit", source: "visits", kind: "multiActive", attributes: ["note"] },
    },
  });
  await clinic.land("CRM", [["P2"]]);
  await clinic.land("VISITS", [
    ["V1", "P2", "cy", "2025-01-01"],
    ["V1", "P0", MARKER, "2026-01-01"],
    [null, "P0", MARKER, "2026-01-01"],
    ["V2", "P1", "bob", "2026-01-01"],
  ]);
  await clinic.run();
  const ghost = (): Promise<unknown> => clinic.deployer.sql("SELECT * FROM SHOP.VAULT.SAT_NOTES ORDER BY 1 LIMIT 1");
  const before = await ghost();
  const warn = jest.fn();
  await clinic.erase(" p0 ", { reporter: { ...QUIET, warn } });
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/SAT_NOTES, .* 2 rows whose key is also linked/)]]);
  expect(await clinic.holding(MARKER)).toEqual([]);
  const tables = ["VAULT.LNK_PAID", "VAULT.SAT_NOTES", "VAULT.SAT_SAW"];
  expect(await clinic.holding("bob")).toEqual(["LANDING.VISITS", ...tables]);
  expect(await ghost()).toEqual(before);

  const listed = async (): Promise<string[]> => (await clinic.erase("P1")).elsewhere.map(({ table }) => table).sort();
  await clinic.deployer.sql("DELETE FROM SHOP.LANDING.VISITS WHERE no = 'P1'");
  expect(await listed()).toEqual(tables);
  expect(await clinic.holding("bob")).toEqual(tables);
  await clinic.land("VISITS", [["V2", "P1", null, "2026-01-01"]]);
  expect(await listed()).toEqual([]);
  expect(await clinic.holding("bob")).toEqual([]);
});

it("erases a retired column of somebody else's table from the quarantine, and names a document that keeps her value", async () => {
  const model = (withEmail: boolean): object => ({
    vault: { ...vault, badRows: "quarantine" },
    sources: {
      crm: {
        table: "RAW.PUBLIC.CRM",
        appliedAt: "seen",
        columns: { no: "varchar", tier: "varchar", seen: "date", ...(withEmail && { email: personal }) },
      },
      web: {
        appliedAt: "seen",
        columns: { no: "varchar", doc: "varchar", seen: "date" },
        derive: { email: { ...personal, sql: "PARSE_JSON(doc):email" } },
      },
    },
    hubs: { patient: { keys: ["no"] } },
    satellites: {
      profile: { hub: "patient", source: "crm", attributes: withEmail ? ["tier", "email"] : ["tier"] },
      web: { hub: "patient", source: "web", attributes: ["email"] },
    },
  });
  expect(checkModel(model(true)).problems).toMatchObject([{ rule: "unerasable" }]);
  const clinic = await deploy({ vault });
  await clinic.deployer.sql(`CREATE DATABASE RAW; CREATE TABLE CRM (no VARCHAR, tier VARCHAR, seen DATE, email VARCHAR);
    INSERT INTO CRM VALUES ('P0', 'gold', NULL, '${MARKER}')`);
  await clinic.up(model(true));
  await clinic.land("WEB", [["P0", '{"email": "inside"}', null]]);
  await clinic.run();
  await clinic.up(model(false));
  expect(await clinic.holding(MARKER)).toEqual(["UTILITIES.DV_QUARANTINE"]);
  const report = reportPersonalData(await withRetained(clinic.deployer.sql.connection, planOf(model(false))));
  expect(report.filter(({ retired }) => retired)).toMatchObject([
    { object: "SHOP.VAULT.SAT_PROFILE", column: "EMAIL", personal: ["patient"], protection: "DV_MASK_VARCHAR" },
    ...["VC", "VH", "AT"].map((view) => ({ object: `SHOP.VAULT.${view}_SAT_PROFILE`, protection: "inherited" })),
  ]);
  const { elsewhere } = await clinic.erase("P0");
  expect(await clinic.holding(MARKER)).toEqual([]);
  expect(elsewhere.map(({ table }) => table)).toEqual(await clinic.holding("inside"));
  expect(elsewhere).toHaveLength(2);
});

it("keeps a reader from a link's personal payload that has left the model, without policies too", () => {
  const model = (payload: string[]): object => ({
    vault: { ...vault, privacy: { masking: "views" }, roles: { readers: { BI: { tables: ["LNK_SAW"] } } } },
    sources: { visits: { columns: { id: "varchar", no: "varchar", fee: "number", note: personal } } },
    hubs: { patient: { keys: ["no"] }, visit: { keys: ["id"] } },
    links: { saw: { hubs: ["patient", "visit"], sources: { visits: { patient: ["no"], visit: ["id"] } }, payload } },
  });
  const link = planOf(model(["fee", "note"])).tables.find(({ name }) => name.name === "LNK_SAW")!;
  const plan = compile(planOf(model(["fee"])).vault, {}, undefined, new Map([[tableEntry(link), link.personal!]]));
  const { granted } = readableBy(plan, plan.vault.settings.roles.readers[0]!);
  expect(granted.map(({ name }) => name.name)).toEqual(["VM_LNK_SAW"]);
  expect(plan.views.find(({ name }) => name.name === "VM_LNK_SAW")?.query).not.toContain("NOTE");
});
