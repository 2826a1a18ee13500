// A satellite's attributes change while its landing table, which is read whole on each run, keeps every row.
import { compile } from "../../compiler/compile";
import { deploymentStatements } from "../../compiler/deployment";
import { checkModel, requireVault } from "../../compiler/model";
import type { AttributeHistory } from "../../compiler/vault";
import { VARCHAR } from "../../syntax/data-types";
import { TestVault } from "../support/vault";

const modelOf = (attributes: string[], satellite: object) => ({
  vault: { name: "test", database: "TEST" },
  sources: { vans: { appliedAt: "at", columns: { van: "varchar", colour: "varchar", make: "varchar", at: "date" } } },
  hubs: { van: { keys: ["van"], sources: { vans: ["van"] } } },
  satellites: { van: { hub: "van", source: "vans", attributes, ...satellite } },
});

const ADDED: AttributeHistory = { added: ["MAKE"], retired: [], rehash: false };
const REMOVED: AttributeHistory = { added: [], retired: [{ name: "MAKE", type: VARCHAR }], rehash: true };

/** Puts the views and the loader of a changed model in place. Deployments have their own tests. */
async function change(vault: TestVault, model: object, history: AttributeHistory) {
  const changed = requireVault(checkModel(model, {}));
  const plan = compile({ ...changed, settings: vault.plan.vault.settings }, { SAT_VAN: history });
  await vault.query("ALTER TABLE SAT_VAN ADD COLUMN IF NOT EXISTS MAKE VARCHAR");
  for (const statement of deploymentStatements(compile(plan.vault))) {
    if (statement.startsWith('CREATE OR REPLACE VIEW "TEST"."STAGING"')) await vault.query(statement);
  }
  for (const { name, query } of plan.views.filter(({ role }) => role !== "staging")) {
    await vault.query(`CREATE OR REPLACE VIEW ${name.name} AS ${query}`);
  }
  const { body } = plan.graphs[0]!.tasks.find(({ name }) => name.name === "TASK_LOAD_SAT_VAN")!;
  await vault.query("ALTER TASK UTILITIES.TASK_LOAD_SAT_VAN SUSPEND");
  await vault.query(`ALTER TASK UTILITIES.TASK_LOAD_SAT_VAN MODIFY AS ${body}`);
  await vault.query("ALTER TASK UTILITIES.TASK_LOAD_SAT_VAN RESUME");
}

/** Appends rows of the van V1, runs, and gives the number of rows that the satellite took. */
async function append(vault: TestVault, ...rows: [colour: string, make: string, day: number][]) {
  await vault.land({ vans: rows.map(([colour, make, day]) => ["V1", colour, make, `2026-01-0${day}`]) });
  const { tasks } = await vault.run();
  expect(tasks.flatMap(({ error }) => error ?? [])).toEqual([]);
  return tasks.find(({ table }) => table === "SAT_VAN")!.inserted;
}

const timeline = async (vault: TestVault) =>
  (await vault.query("SELECT DAY(dv_applied_timestamp), colour, make FROM VH_SAT_VAN ORDER BY 1, 2")).map((row) =>
    row.join(" "),
  );

describe.each([{}, { lateRows: "repair" }])("a standard satellite with %j", (options) => {
  test("back-fills a new attribute, and undoes no correction", () =>
    TestVault.use(modelOf(["colour"], options), {}, async (vault) => {
      await append(vault, ["rde", "X", 1], ["green", "Y", 3], ["green", "Z", 5]);
      await vault.load({
        vans: [
          ["V1", "red", "W", "2026-01-01"],
          ["V1", "blue", "V", "2026-01-05"],
        ],
      });
      expect(await append(vault, ["rde", "X", 1], ["green", "Y", 3], ["green", "Z", 5])).toBe(0);
      await change(vault, modelOf(["colour", "make"], options), ADDED);
      expect(await append(vault)).toBe(3);
      expect(await timeline(vault)).toEqual(["1 red W", "3 green Y", "5 blue V"]);
      expect(await append(vault)).toBe(0);
    }));

  test("adds no version when an attribute goes, and keeps its history", () =>
    TestVault.use(modelOf(["colour", "make"], options), {}, async (vault) => {
      await append(vault, ["red", "X", 1], ["red", "Y", 2], ["red", "Y", 4]);
      await change(vault, modelOf(["colour"], options), REMOVED);
      expect(await append(vault, ["red", "Z", 6])).toBe(0);
      expect(await append(vault, ["blue", "Z", 7])).toBe(1);
      expect(await timeline(vault)).toEqual(["1 red X", "2 red Y", "7 blue "]);
    }));
});

test("a sighting from before an attribute went still repairs a late row", () =>
  TestVault.use(modelOf(["colour", "make"], { lateRows: "repair" }), {}, async (vault) => {
    await append(vault, ["red", "X", 1], ["red", "X", 3]);
    await change(vault, modelOf(["colour"], { lateRows: "repair" }), REMOVED);
    await vault.load({ vans: [["V1", "red", "Y", "2026-01-05"]] });
    await vault.load({ vans: [2, 4].map((day) => ["V1", "blue", "Y", `2026-01-0${day}`]) });
    expect(await timeline(vault)).toEqual(["1 red X", "2 blue ", "3 red ", "4 blue ", "5 red "]);
  }));

describe("a multi-active satellite", () => {
  const kind = { kind: "multiActive" };

  test("back-fills the set in force, not those that it corrected", () =>
    TestVault.use(modelOf(["colour"], kind), {}, async (vault) => {
      const [first, second] = [
        ["V1", "red", "X", "2026-01-01"],
        ["V1", "blue", "Y", "2026-01-01"],
      ];
      await vault.load({ vans: [first] });
      await vault.load({ vans: [second] });
      await change(vault, modelOf(["colour", "make"], kind), ADDED);
      expect(await append(vault, ["red", "X", 1])).toBe(1);
      expect(await timeline(vault)).toEqual(["1 blue Y"]);
      expect(await append(vault)).toBe(0);
    }));

  test("adds no set when an attribute goes", () =>
    TestVault.use(modelOf(["colour", "make"], kind), {}, async (vault) => {
      await append(vault, ["red", "X", 1], ["red", "Y", 1], ["blue", "Y", 1]);
      await change(vault, modelOf(["colour"], kind), REMOVED);
      expect(await append(vault, ["red", "Z", 2], ["blue", "Z", 2])).toBe(0);
    }));
});

test.each([
  ["comes", ["colour"], ["colour", "make"], ADDED],
  ["goes", ["colour", "make"], ["colour"], REMOVED],
])("a non-historized satellite doubles no event when an attribute %s", (_, before, after, history) =>
  TestVault.use(modelOf(before, { kind: "nonHistorized" }), {}, async (vault) => {
    await append(vault, ["red", "X", 1], ["red", "X", 2]);
    await change(vault, modelOf(after, { kind: "nonHistorized" }), history);
    expect(await append(vault, ["red", "X", 3])).toBe(1);
  }),
);
