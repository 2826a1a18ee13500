import { compile } from "../../../compiler/compile";
import { tableEntry } from "../../../compiler/deployment/manifest";
import { checkModel } from "../../../compiler/model";
import { readableBy } from "../../../compiler/privacy/readers";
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
  expect(await clinic.holding("bob")).toEqual(["LANDING.VISITS", "VAULT.SAT_NOTES", "VAULT.SAT_SAW"]);
  expect(await ghost()).toEqual(before);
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
