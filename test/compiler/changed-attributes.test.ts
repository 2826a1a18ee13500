// A satellite's attributes change while its landing table keeps its rows, which the new loader reads again.
import { freshDeployer } from "../support/deployer";

const vault = freshDeployer();

const modelOf = (attributes: string[], satellite: object) => ({
  vault: { name: "shop", database: "SHOP" },
  sources: { vans: { appliedAt: "at", columns: { van: "varchar", colour: "varchar", make: "varchar", at: "date" } } },
  hubs: { van: { keys: ["van"], sources: { vans: ["van"] } } },
  satellites: { van: { hub: "van", source: "vans", attributes, ...satellite } },
});

type Row = [colour: string, make: string, day: number];

/** Appends rows of the van V1, runs, and gives the number of rows that the satellite took. */
async function append(...rows: Row[]) {
  const stored = async () => Number((await vault().sql("SELECT COUNT(*) FROM SHOP.VAULT.SAT_VAN"))[0]![0]);
  const values = rows.map(([colour, make, day]) => `('V1', '${colour}', '${make}', '2026-01-0${day}')`);
  const before = await stored();
  if (rows.length > 0) await vault().sql(`INSERT INTO SHOP.LANDING.VANS VALUES ${values.join()}`);
  await vault().run();
  return (await stored()) - before;
}

async function replace(...rows: Row[]) {
  await vault().sql("DELETE FROM SHOP.LANDING.VANS");
  await append(...rows);
}

const timeline = async () =>
  (await vault().sql("SELECT DAY(dv_applied_timestamp), colour, make FROM SHOP.VAULT.VH_SAT_VAN ORDER BY 1, 2")).map(
    (row) => row.join(" "),
  );

describe.each([{}, { lateRows: "repair" }])("a standard satellite with %j", (options) => {
  test("back-fills a new attribute, and undoes no correction", async () => {
    await vault().up(modelOf(["colour"], options));
    await append(["rde", "X", 1], ["green", "Y", 3], ["green", "Z", 5]);
    await replace(["red", "W", 1], ["blue", "V", 5]);
    expect(await append(["rde", "X", 1], ["green", "Y", 3], ["green", "Z", 5])).toBe(0);
    await vault().up(modelOf(["colour", "make"], options));
    expect(await append()).toBe(3);
    expect(await timeline()).toEqual(["1 red W", "3 green Y", "5 blue V"]);
    expect(await append()).toBe(0);
  });

  test("adds no version when an attribute goes, and keeps its history", async () => {
    await vault().up(modelOf(["colour", "make"], options));
    await append(["red", "X", 1], ["red", "Y", 2], ["red", "Y", 4]);
    await vault().up(modelOf(["colour"], options));
    expect(await append(["red", "Z", 6])).toBe(0);
    expect(await append(["blue", "Z", 7])).toBe(1);
    expect(await timeline()).toEqual(["1 red X", "2 red Y", "7 blue "]);
  });
});

test("a sighting from before an attribute went still repairs a late row", async () => {
  await vault().up(modelOf(["colour", "make"], { lateRows: "repair" }));
  await append(["red", "X", 1], ["red", "X", 3]);
  await vault().up(modelOf(["colour"], { lateRows: "repair" }));
  await replace(["red", "Y", 5]);
  await replace(["blue", "Y", 2], ["blue", "Y", 4]);
  expect(await timeline()).toEqual(["1 red X", "2 blue ", "3 red ", "4 blue ", "5 red "]);
});

describe("a multi-active satellite", () => {
  const kind = { kind: "multiActive" };

  test("back-fills the set in force, not those that it corrected", async () => {
    await vault().up(modelOf(["colour"], kind));
    await replace(["red", "X", 1]);
    await replace(["blue", "Y", 1]);
    await vault().up(modelOf(["colour", "make"], kind));
    expect(await append(["red", "X", 1])).toBe(1);
    expect(await timeline()).toEqual(["1 blue Y"]);
    expect(await append()).toBe(0);
  });

  test("adds no set when an attribute goes", async () => {
    await vault().up(modelOf(["colour", "make"], kind));
    await append(["red", "X", 1], ["red", "Y", 1], ["blue", "Y", 1]);
    await vault().up(modelOf(["colour"], kind));
    expect(await append(["red", "Z", 2], ["blue", "Z", 2])).toBe(0);
  });
});

test.each([
  ["comes", ["colour"], ["colour", "make"]],
  ["goes", ["colour", "make"], ["colour"]],
])("a non-historized satellite doubles no event when an attribute %s", async (_, before, after) => {
  await vault().up(modelOf(before, { kind: "nonHistorized" }));
  await append(["red", "X", 1], ["red", "X", 2]);
  await vault().up(modelOf(after, { kind: "nonHistorized" }));
  expect(await append(["red", "X", 3])).toBe(1);
});
