// A renamed source or column keeps its rows, its earlier readings and its guards.
import { lineageOf } from "../../../../compiler/lineage/build";
import { lineageJson } from "../../../../compiler/lineage/json";
import { planOf, reasons, type Edit } from "../../../support/deployer";
import { sampled } from "../../../support/depth";
import { both, club, derived, IN_EACH_MODE, land, level, loaded, mapped, paid, sourceNamed, vault } from "./club";

describe.each(sampled(IN_EACH_MODE, { first: 1 }))("in %s mode", (_, mode) => {
  it("renames a source and its columns, with unread rows, earlier readings and guards", async () => {
    await loaded(club(mode));
    await vault().up(club(mode, paid));
    await land({ 3: "tin" });
    const renamed = (said: boolean): Edit[] => [
      mode,
      paid,
      (m) => {
        const column = (renamedFrom: string, type = "varchar") => ({ type, ...(said && { renamedFrom }) });
        m.sources.crm.columns = { id: column("no"), level: column("tier"), day: column("seen", "date"), paid: "date" };
        m.hubs.customer.sources.crm = ["id"];
      },
      mapped("level"),
      sourceNamed("club", said ? "crm" : undefined),
    ];
    await vault().up(club(...renamed(true)));
    expect(await vault().preview(club(...renamed(true)))).toEqual([]);
    // Without renamedFrom, only the stored copy of the model differs.
    expect(await vault().preview(club(...renamed(false)))).toEqual(["manifest-2"]);
    const rekeyed = club(...renamed(false), (m) => (m.hubs.customer.sources.club = ["level"]));
    await expect(vault().up(rekeyed)).rejects.toThrow("key expression in source CLUB cannot change from ID to LEVEL");
    await land({ 4: "lead" }, "LANDING.CLUB");
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 13 tin, 14 lead"]);

    await vault().up(club(...renamed(false).slice(0, -1), sourceNamed("crm", "club")));
    await land({ 5: "iron" }, "LANDING.CRM");
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 13 tin, 14 lead, 15 iron"]);
  });

  it("edits and renames on somebody else's table, and says what it needs of that", async () => {
    await vault().sql(`CREATE DATABASE shop; CREATE SCHEMA ext;
      CREATE TABLE shop.ext.crm (no VARCHAR, tier VARCHAR, seen DATE, paid DATE) CHANGE_TRACKING = TRUE`);
    const theirs: Edit = (m) => Object.assign(m.sources.crm, { table: "SHOP.EXT.CRM", capture: "append" });
    const scheduled: Edit = (m) => (mode(m), theirs(m));
    await vault().up(club(scheduled));
    await land({ 1: "silver", 2: "gold" }, "EXT.CRM");
    await vault().run();
    await vault().up(club(scheduled, paid));
    await land({ 3: "tin" }, "EXT.CRM");
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 13 tin"]);

    await expect(vault().up(club(scheduled, paid, level("varchar")))).rejects.toThrow(/TIER.*renamedFrom.*new name/);
    const afresh = club(scheduled, derived("UPPER(tier)"), sourceNamed("club"));
    expect(reasons(await vault().up(afresh))).toMatch(/SAT_RANK has its history from CRM.*dv backload/);
    await land({ 4: "lead" }, "EXT.CRM");
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 4 LEAD, 13 tin"]);
  });
});

it("shows the old names in the lineage", () => {
  const { tables } = lineageJson(
    lineageOf(planOf(club(level({ type: "varchar", renamedFrom: "tier" }), sourceNamed("club", "crm")))),
  );
  expect(tables[0]).toMatchObject({ name: "CLUB", renamedFrom: "CRM" });
  expect(tables[0]?.columns[1]).toMatchObject({ name: "LEVEL", renamedFrom: "TIER" });
});

it("refuses a renamedFrom that cannot be", async () => {
  const beside: Edit = (m) => (m.sources.club = { ...m.sources.crm, renamedFrom: "crm" });
  expect(() => planOf(club(beside))).toThrow("still has a source named CRM");
  const twice: Edit = (m) =>
    (m.sources.crm.columns.no = m.sources.crm.columns.tier = { type: "varchar", renamedFrom: "id" });
  expect(() => planOf(club(twice))).toThrow("Another column is renamed from ID");
  await vault().up(club((m) => (m.sources.club = m.sources.crm)));
  await expect(vault().up(club(sourceNamed("club", "crm")))).rejects.toThrow("both exist already");
  expect(reasons(await vault().findings(club(sourceNamed("shop", "cmr"))))).toContain(
    "CMR, which this vault never had",
  );
});
