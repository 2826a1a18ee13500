// An edit that would lose rows or restate the past is refused, with a way out that works.
import { kappa, reasons, type Edit } from "../../../support/deployer";
import { both, club, derived, history, IN_EACH_MODE, land, loaded, mapped, paid, sourceNamed, vault } from "./club";

describe.each(IN_EACH_MODE)("in %s mode", (_, mode) => {
  it("refuses to strand the unread rows of a source, until they have loaded", async () => {
    await vault().up(club(mode));
    const other = club(mode, sourceNamed("club"));
    for (const day of [1, 2]) {
      await land({ [day]: `tier ${day}` });
      await expect(vault().up(other)).rejects.toThrow(/source CRM: .* 1 row.* unread.*dv run.*renamedFrom: crm/);
      await vault().run();
    }
    await land({ 3: "tin" });
    const smaller = club(mode, (m) => delete m.satellites.visit);
    expect(reasons(await vault().findings(smaller))).toContain("1 row(s) there are unread");
    await vault().run();
    await vault().up(other);
    expect(await both()).toEqual(["1 tier 1, 2 tier 2, 3 tin"]);
  });
});

it("refuses a first appliedAt over rows that were dated by their load, and warns once they have left", async () => {
  await vault().up(club((m) => delete m.sources.crm.appliedAt));
  await land({ 1: "silver" });
  await vault().run();
  await expect(vault().up(club())).rejects.toThrow(/appliedAt.*delete the landing table's rows.*new names/);
  const anew = club((m) => (m.satellites = { dated: m.satellites.rank }));
  expect(await vault().refusals(anew)).toEqual([]);
  await vault().sql("DELETE FROM SHOP.LANDING.CRM");
  const warnings = (await vault().up(club())).filter(({ severity }) => severity === "warning");
  expect(reasons(warnings)).toContain("does not become current");
});

it("refuses a new kind of extract until the landing table is empty", async () => {
  const status: Edit = (m) => {
    m.sources.crm.deletedWhen = "tier = 'gone'";
    m.satellites.alive = { kind: "status", hub: "customer", source: "crm" };
  };
  await loaded(club(status));
  const full = club(status, (m) => (m.sources.crm.extract = "full"));
  await expect(vault().up(full)).rejects.toThrow(/change of its extract.*delete the landing table's rows/);
  await vault().sql("DELETE FROM SHOP.LANDING.CRM");
  await vault().up(full);
  await vault().sql("INSERT INTO SHOP.LANDING.CRM VALUES ('C2', 'tin', '2026-01-03', NULL)");
  await vault().run();
  const statuses = "SELECT DAY(dv_applied_timestamp), dv_status FROM SHOP.VAULT.VH_SAT_ALIVE ORDER BY 1, 2";
  expect((await vault().sql(statuses)).join(" ")).toBe("1,I 3,D 3,I");
});

describe("while a load fails", () => {
  const tryRun = () =>
    vault()
      .run()
      .catch(() => undefined);

  it("refuses an edit that would not reach the bad row, and takes TRY_CAST, which does", async () => {
    await vault().up(club(derived("tier", "number")));
    await land({ 1: "7" });
    await vault().run();
    await land({ 2: "seven" });
    await tryRun();
    await expect(vault().up(club(derived("LENGTH(tier)", "number")))).rejects.toThrow(/last load failed.*TRY_CAST/);
    await vault().up(club(derived("TRY_CAST(tier AS NUMBER)", "number")));
    await vault().run();
    expect(await both()).toEqual(["1 7, 2 "]);
  });

  it("takes the edit in Kappa mode once the bad row has left the table and the streams", async () => {
    await loaded(club(kappa));
    await vault().sql("INSERT INTO SHOP.LANDING.CRM VALUES ('C1', 'tin', NULL, '2026-01-13')");
    await tryRun();
    await expect(vault().up(club(kappa, paid))).rejects.toThrow(/delete them .and drop its streams/);
    await vault().sql("DELETE FROM SHOP.LANDING.CRM WHERE seen IS NULL");
    for (const table of ["HUB_CUSTOMER", "SAT_RANK", "SAT_VISIT"])
      await vault().sql(`DROP STREAM SHOP.STAGING.STR_CRM_TO_${table}`);
    await vault().up(club(kappa));
    await vault().run();
    await vault().up(club(kappa, paid));
    await vault().sql("INSERT INTO SHOP.LANDING.CRM VALUES ('C1', 'tin', NULL, '2026-01-13')");
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 13 tin"]);
  });

  it("lets an edit mend one that no load has got through", async () => {
    await loaded(club());
    await vault().up(club(derived("tier::NUMBER")));
    await land({ 3: "tin" });
    await tryRun();
    expect(await vault().sql("SELECT error FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE status = 'failed'")).not.toEqual([]);
    await vault().up(club(derived("UPPER(tier)")));
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 3 TIN"]);
  });
});

it("refuses a column that would carry two earlier values, and takes a copy of it", async () => {
  const two =
    (paid: string, derive = {}): Edit =>
    (m) => {
      m.sources.crm.derive = derive;
      m.satellites.rank.attributes = { tier: "tier", seen: "seen", paid };
    };
  await loaded(club(two("paid")));
  await expect(vault().up(club(two("seen")))).rejects.toThrow("derive: {seen_2:");
  await vault().up(club(two("seen_2", { seen_2: { type: "date", sql: "seen" } })));
  await land({ 3: "tin" });
  await vault().run();
  expect((await vault().sql("SELECT DAY(paid) FROM SHOP.VAULT.VH_SAT_RANK ORDER BY seen")).join()).toBe("11,12,3");
});

it("keeps a derived source with appliedAt from restating its past by accident", async () => {
  const rule =
    (tier: string, more: object = {}, table = "loud"): Edit =>
    (m) => {
      const query = `SELECT no, dv_at, ${tier} AS tier FROM (
      SELECT no, s.dv_applied_timestamp AS dv_at, tier FROM VH_SAT_RANK s JOIN HUB_CUSTOMER USING (dv_hashkey_hub_customer))`;
      const columns = { no: "varchar", dv_at: "timestamp_ntz", tier: "varchar" };
      m.sources.loud = { query, appliedAt: "dv_at", columns, ...more };
      m.satellites[table] = { hub: "customer", source: "loud", keys: ["no"], attributes: ["tier"] };
    };
  await loaded(club(rule("UPPER(tier)")));
  expect(await vault().findings(club(rule("1 AS one, upper( tier )")))).toEqual([]);
  await expect(vault().up(club(rule("tier || '!'")))).rejects.toThrow(/past of SAT_LOUD.*new name.*version/);
  await expect(vault().up(club(rule("UPPER(tier)", { where: "tier <> 'GOLD'" })))).rejects.toThrow("its where");
  expect(reasons(await vault().findings(club(rule("tier || '!'", { version: 2 }))))).toContain("applies to the past");
  await vault().up(club(rule("tier || '!'", {}, "louder")));
  await vault().run();
  expect(await history("LOUDER")).toBe("1 silver!, 2 gold!");
});

describe("a vault whose manifest has no entries for its sources", () => {
  const forget = () => vault().sql("DELETE FROM SHOP.UTILITIES.DV_MANIFEST WHERE STARTSWITH(entry, 'source/')");
  const base: Edit = (m) => (derived("UPPER(tier)")(m), (m.sources.crm.orderBy = "paid"));

  it("has an edit refused until the model as it was is deployed", async () => {
    await loaded(club(base));
    await forget();
    const edits: [Edit, string][] = [
      [paid, "appliedAt"],
      [derived("LOWER(tier)"), "attribute TIER"],
      [mapped("no"), "attribute TIER"],
      [(m) => (m.sources.crm.where = "tier <> 'gold'"), "where"],
      [(m) => (m.sources.crm.deletedWhen = "tier = 'gold'"), "deletedWhen"],
      [(m) => (m.sources.crm.orderBy = "seen"), "orderBy"],
    ];
    for (const [edit, part] of edits) {
      await expect(vault().up(club(base, edit))).rejects.toThrow(new RegExp(`its ${part},.*the model as it was`));
    }
    await vault().up(club(base));
    await vault().up(club(base, paid));
    await vault().run();
    expect(await both()).toEqual(["1 SILVER, 2 GOLD"]);
  });

  it("takes renames and a new attribute at once", async () => {
    await loaded(club(base));
    await forget();
    await land({ 3: "tin" });
    const renamed: Edit = (m) => {
      m.sources.crm.columns = {
        no: "varchar",
        grade: { type: "varchar", renamedFrom: "tier" },
        seen: "date",
        paid: "date",
      };
      m.satellites.rank.attributes.seen = "seen";
    };
    await vault().up(club(base, derived("UPPER(grade)"), renamed, sourceNamed("club", "crm")));
    await vault().run();
    expect(await both()).toEqual(["1 SILVER, 2 GOLD, 3 TIN"]);
  });
});

it("guards a table that a script has added to a source that a deployment had changed", async () => {
  const only =
    (...names: string[]): Edit =>
    (m) =>
      (m.satellites = Object.fromEntries(names.map((name) => [name, m.satellites[name]])));
  await vault().up(club(only()));
  await vault().up(club(only("rank")));
  await vault().script(club());
  await land({ 1: "silver" });
  await vault().run();
  const remapped = club((m) => (m.satellites.visit.attributes = { tier: "no" }));
  expect((await vault().refusals(remapped)).join()).toMatch(/TIER|tier/);
  expect(await vault().refusals(club())).toEqual([]);
});
