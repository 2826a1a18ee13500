import { TestVault } from "../../support/vault";

const feed = (columns: object) => ({ appliedAt: "at", columns: { ...columns, at: "date" } });
const marts = (suffix: string, targetLag?: string) => ({
  dimensions: {
    [`depot${suffix}`]: {
      hub: "depot",
      lookups: { town: { attributes: ["town"] }, former: { attributes: { former: "town" } } },
      targetLag,
    },
  },
  facts: {
    [`fares${suffix}`]: {
      satellite: "fare",
      measures: ["fare"],
      at: "due",
      dimensions: { depot: `depot${suffix}` },
      targetLag,
    },
  },
});
const [views, dynamic] = [marts(""), marts("_dynamic", "1 hour")];
const towns = { source: "towns", keys: ["depot"], attributes: ["town"] };
const MODEL = {
  sources: {
    fleet: feed({ van: "varchar" }),
    towns: feed({ depot: "varchar", town: "varchar" }),
    bases: feed({ van: "varchar", depot: "varchar" }),
    fares: feed({ van: "varchar", fare: "number", due: "timestamp_ntz" }),
  },
  hubs: {
    van: { keys: ["van"], sources: { fleet: ["van"] } },
    depot: { keys: ["depot"], sources: { bases: ["depot"] } },
  },
  links: {
    base: { hubs: ["van", "depot"], sources: { bases: { van: ["van"], depot: ["depot"] } }, orphans: "sentinel" },
  },
  satellites: {
    based: { kind: "effectivity", link: "base", source: "bases", drivingKey: ["van"] },
    fare: { kind: "nonHistorized", hub: "van", source: "fares", attributes: ["fare", "due"], orphans: "pass" },
  },
  references: { town: towns, former: { ...towns, history: true } },
  dimensions: { ...views.dimensions, ...dynamic.dimensions, date: { from: "2026-01-01", to: "2026-01-02" } },
  facts: { ...views.facts, ...dynamic.facts },
};

let vault: TestVault;
beforeAll(async () => {
  vault = await TestVault.deploy(MODEL);
  await vault.load({
    bases: [
      ["V1", "ulm", "2026-01-01"],
      ["V2", "Ko", "2026-01-01"],
      ["V3", "ha", "2026-01-01"],
    ],
    towns: [
      ["ULM", "Ulm", "2026-01-01"],
      ["BN  ", "Bonna", "2026-01-01"],
      ["Ko", "Koblenz", "2026-01-01"],
      ["KO", "Konstanz", "2026-01-01"],
      ["HA", "Hagen", "2026-01-01"],
      ["Ha", "Halle", "2026-01-01"],
    ],
  });
  await vault.load({
    fleet: [["V1", "2026-01-05"]],
    bases: [["V1", "BN", "2026-01-05"]],
    towns: [["BN  ", "Bonn", "2026-01-05"]],
    fares: [
      ["V1", 1, "2026-01-02", "2026-01-09"],
      ["V1", 2, "9999-12-31", "2026-01-09"],
      ["V1", 3, "9999-12-31 23:59:59", "2026-01-09"],
    ],
  });
});
afterAll(() => vault.close());

describe.each([
  ["a view", ""],
  ["a dynamic table", "_dynamic"],
])("as %s", (_, suffix) => {
  const depotsOf = (fares: string): Promise<unknown> =>
    vault.query(`
      SELECT d.depot FROM MARTS.FCT_FARES${suffix} f JOIN MARTS.DIM_DEPOT${suffix} d ON d.depot${suffix}_key = f.depot_key
      WHERE f.fare IN (${fares})`);

  test("a relationship counts though its link came before the hub had the key", async () => {
    expect(await depotsOf("1")).toEqual([["ulm"]]);
  });

  test("an open relationship lasts through the last day of time", async () => {
    expect(await depotsOf("2, 3")).toEqual([["BN"], ["BN"]]);
  });

  test("a row dated outside the date dimension joins its unknown member", async () => {
    const dated = `SELECT f.fare, d.date FROM MARTS.FCT_FARES${suffix} f JOIN MARTS.DIM_DATE d USING (date_key) ORDER BY 1`;
    expect(await vault.query(dated)).toEqual([
      ["1", "2026-01-02"],
      ["2", null],
      ["3", null],
    ]);
  });

  test("a business key finds its own spelling of a code, or else the only other", async () => {
    const labels = `SELECT depot, town, former FROM MARTS.DIM_DEPOT${suffix} WHERE depot IS NOT NULL ORDER BY depot`;
    expect(await vault.query(labels)).toEqual([
      ["BN", "Bonn", "Bonn"],
      ["Ko", "Koblenz", "Koblenz"],
      ["ha", null, null],
      ["ulm", "Ulm", "Ulm"],
    ]);
  });
});
