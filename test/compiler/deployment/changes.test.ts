import { assess } from "../../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../../compiler/deployment/live";
import { createObject } from "../../../compiler/objects";
import { ask, inspect, pendingStatements } from "../../../compiler/deployment";
import { freshDeployer, kappa, planOf, reasons, shop, withPit, withRank, type Edit } from "../../support/deployer";
import { sampled } from "../../support/depth";

const vault = freshDeployer();
const attributes =
  (...names: string[]): Edit =>
  (model) =>
    (model.satellites.profile.attributes = names);

describe.each(
  sampled<[string, Edit]>(
    [
      ["standard", () => undefined],
      ["kappa", kappa],
    ],
    { first: 1 },
  ),
)("attributes in %s mode", (_mode, mode) => {
  it("adds, removes and restores one, and keeps its history", async () => {
    await vault().loaded(shop(mode));
    const added = shop(mode, attributes("name", "tier"));
    expect(reasons(await vault().up(added))).toMatch(/Column TIER .* is added \(crm.tier -> satellites.profile.tier\)/);
    expect(await vault().preview(added)).toEqual([]);
    await vault().run();
    expect(await vault().sql("SELECT name, tier FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual([["Ann", "gold"]]);

    const removed = shop(mode, attributes("tier"));
    expect(await vault().up(removed)).toMatchObject([{ action: "keep", object: "VAULT.SAT_PROFILE" }]);
    expect(await vault().preview(removed)).toEqual([]);
    await vault().run();
    expect(await vault().sql("SELECT name, tier FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual([["Ann", "gold"]]);
    expect(await vault().sql("SELECT COUNT(*) FROM SHOP.VAULT.SAT_PROFILE")).toEqual([["3"]]);

    expect(await vault().up(added)).toEqual([]);
    await vault().run();
    expect(await vault().sql("SELECT COUNT(*) FROM SHOP.VAULT.SAT_PROFILE")).toEqual([["3"]]);
  });

  it("offers renamedFrom, which keeps the column and what has landed, and adds no version", async () => {
    const repair: Edit = (model) => (model.satellites.profile.lateRows = "repair");
    await vault().loaded(shop(mode, repair));
    const inSource: Edit = (model) => {
      model.sources.crm.columns = { no: "varchar(20)", full_name: "varchar(20)", tier: "varchar", seen: "date" };
    };
    const edits = [mode, repair, inSource, attributes("full_name")];
    expect(reasons(await vault().findings(shop(...edits)))).toContain("renamedFrom: {full_name: name}");

    const renamed = shop(...edits, (model) => (model.satellites.profile.renamedFrom = { full_name: "name" }));
    await vault().up(renamed);
    await vault().sql("INSERT INTO SHOP.LANDING.CRM VALUES ('C1', 'Ann', 'gold', '2026-01-02')");
    await vault().run();
    expect(await vault().sql("SELECT full_name FROM SHOP.VAULT.SAT_PROFILE ORDER BY 1")).toEqual([["Ann"], [null]]);
    expect(await vault().preview(renamed)).toEqual([]);
    // Only the stored model differs.
    expect(await vault().preview(shop(...edits))).toEqual(["manifest-2"]);
  });
});

it("widens text and numbers in place", async () => {
  await vault().loaded(shop());
  const wider = shop((model) => {
    model.sources.crm.columns.name = "varchar(40)";
    model.sources.core.columns.balance = "number(18,2)";
  });
  await vault().up(wider);
  await vault().sql(`INSERT INTO SHOP.LANDING.CRM VALUES ('C2', REPEAT('x', 40), NULL, '2026-01-02');
    INSERT INTO SHOP.LANDING.CORE VALUES ('C2', 8, 123456789012.5, '2026-01-02')`);
  await vault().run();
  expect(
    await vault().sql("SELECT amount FROM (SELECT balance AS amount FROM SHOP.VAULT.VH_SAT_HOLDING) ORDER BY 1"),
  ).toEqual([["4.50"], ["123456789012.50"]]);
  expect(await vault().preview(wider)).toEqual([]);
});

it("keeps a removed table with its rows, says so once, and takes it back", async () => {
  await vault().loaded(shop());
  const smaller = shop((model) => delete model.satellites.profile);
  expect((await vault().up(smaller)).toSorted((a, b) => a.object.localeCompare(b.object))).toMatchObject([
    { action: "keep", object: "UTILITIES.TRK_SAT_PROFILE", severity: "warning" },
    { action: "keep", object: "VAULT.SAT_PROFILE", severity: "warning" },
  ]);
  expect(await vault().preview(smaller)).toEqual([]);
  await expect(vault().up(shop((model) => (model.satellites.profile.kind = "multiActive")))).rejects.toThrow(
    "the kind",
  );
  await vault().up(shop());
  expect(await vault().sql("SELECT name FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual([["Ann"]]);
});

it("changes only a new satellite's own objects, its source's, the root, the finalizer, the manifest and the gates", async () => {
  await vault().up(shop(kappa));
  const [finding, sightings, ...changed] = await vault().preview(shop(kappa, withRank));
  expect(finding).toBe("VAULT.SAT_RANK: The table is created (crm.tier -> satellites.rank.tier).");
  expect(sightings).toMatch(/^UTILITIES.TRK_SAT_RANK: The table is created/);
  expect(changed.filter((name) => !name.endsWith("SAT_RANK")).sort()).toEqual([
    ...["activation", "gate", "manifest-1", "manifest-2", "second-gate", "stream-STR_CRM_TO_HUB_CUSTOMER"],
    ...[
      "stream-STR_CRM_TO_SAT_PROFILE",
      "task-TASK_DV_LOAD_FINALIZER",
      "task-TASK_DV_LOAD_ROOT",
      "teardown",
      "view-STG_CRM",
    ],
  ]);
});

it("changes no other loader for one more satellite among so many that relays stand above them", () => {
  const tasksWith = (satellites: number): Map<string, string> => {
    const model = shop((edit) => {
      for (let n = 0; n < satellites; n++) edit.satellites[`s${n}`] = edit.satellites.profile;
    });
    const { tasks } = assess(planOf(model), NOTHING_DEPLOYED).objects;
    return new Map(tasks.map((task) => [task.plan.name.name, String(createObject(task))]));
  };
  const [before, after] = [tasksWith(250), tasksWith(251)];
  expect([...after.keys()].filter((name) => before.get(name) !== after.get(name))).toEqual([
    "TASK_LOAD_SAT_S250",
    "TASK_DV_LOAD_FINALIZER",
  ]);
  expect(after.get("TASK_LOAD_SAT_S250")).toMatch(/AFTER \S+TASK_DV_RELAY_/);
});

it("makes empty tables anew for a change that a loaded vault would refuse", async () => {
  await vault().up(shop(kappa));
  await vault().sql("ALTER TABLE SHOP.VAULT.SAT_PROFILE ADD COLUMN mine NUMBER");
  const other = shop(kappa, (model) => {
    model.vault.hash = { algorithm: "sha256" };
    model.hubs.customer.keys = ["customer_no"];
    model.sources.core.columns.balance = "number(9,3)";
  });
  expect(reasons(await vault().findings(other))).not.toMatch(/is missing|LOSS/);
  await vault().loaded(other);
  expect(await vault().sql("SELECT DISTINCT LENGTH(dv_hashdiff), mine FROM SHOP.VAULT.SAT_PROFILE")).toEqual([
    ["32", null],
  ]);
  expect(await vault().sql("SELECT balance FROM SHOP.VAULT.VC_SAT_HOLDING")).toEqual([["4.500"]]);
  expect(await vault().preview(other)).toEqual([expect.stringContaining("Column MINE is extra")]);
});

it("turns descriptions into comments, and follows their changes", async () => {
  const described = (text?: string) =>
    shop((model) => {
      model.satellites.profile.attributes = { name: { ...(text && { description: text }) } };
      if (text) model.satellites.profile.description = text;
    });
  const comments = () =>
    vault().sql(`SELECT comment FROM SHOP.INFORMATION_SCHEMA.TABLES WHERE table_name = 'SAT_PROFILE' UNION ALL
      SELECT comment FROM SHOP.INFORMATION_SCHEMA.COLUMNS WHERE table_name = 'SAT_PROFILE' AND column_name = 'NAME'`);
  for (const text of ["First", 'it\'s \\ $$; "here"\nand below']) {
    await vault().up(described(text));
    expect(await comments()).toEqual([[text], [text]]);
    expect(await vault().preview(described(text))).toEqual([]);
  }
  await vault().up(described());
  expect((await comments()).flat().join("")).toBe("");
});

describe.each(["fail", "external"])("ddl: %s", (ddl) => {
  const control: Edit = (model) => (model.vault.ddl = ddl);
  const pending = async (model: unknown) =>
    pendingStatements(planOf(model), await ask(vault().sql.connection, inspect(planOf(model))));
  const apply = async (model: unknown) => {
    for (const statement of await pending(model)) await vault().sql.connection.execute(statement);
  };

  it("refuses a table change with its mapping, and deploys once the pending DDL has run", async () => {
    await expect(vault().up(shop(control))).rejects.toThrow(
      /HUB_CUSTOMER: .*crm -> hubs.customer.*dv script --pending/,
    );
    expect(await vault().sql("SHOW DATABASES LIKE 'SHOP'")).toEqual([]);
    await apply(shop(control));
    await vault().loaded(shop(control));
    expect(await pending(shop(control))).toEqual([]);

    const added = shop(control, attributes("name", "tier"));
    await expect(vault().up(added)).rejects.toThrow("crm.tier -> satellites.profile.tier");
    expect(await pending(added)).toEqual([
      'ALTER TABLE "SHOP"."VAULT"."SAT_PROFILE" ADD COLUMN IF NOT EXISTS "TIER" VARCHAR(16777216)',
    ]);
    await apply(added);
    await vault().up(added);
    await vault().run();
    expect(await vault().sql("SELECT tier FROM SHOP.VAULT.VC_SAT_PROFILE")).toEqual([["gold"]]);
    expect(await vault().preview(added)).toEqual([]);
  });
});

it.each(sampled(["standard", "kappa"]))(
  "rebuilds a PIT in %s mode, also into a dynamic table and back",
  async (mode) => {
    const inMode: Edit = (model) => (model.vault.mode = mode);
    const model = (more: object) => shop(inMode, withRank, withPit("2026-01-03", more));
    await vault().loaded(model({}));
    const cases: [object, string][] = [
      [{ snapshots: { from: "2026-01-02", to: "2026-01-03", every: ["day"] } }, "2"],
      [{ satellites: ["profile", "rank"] }, "3"],
      [{ targetLag: "1 hour" }, "3"],
      [{}, "3"],
    ];
    for (const [more, rows] of cases) {
      await vault().up(model(more));
      await vault().run();
      expect(await vault().sql("SELECT COUNT(*) FROM SHOP.VAULT.PIT_CUSTOMER_DAILY")).toEqual([[rows]]);
      expect(await vault().preview(model(more))).toEqual([]);
    }
  },
);
