// An edit of the model holds for the rows that arrive after it.
import { assess } from "../../../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../../../compiler/deployment/live";
import { readEditions } from "../../../../compiler/deployment/source-edits";
import { stepsOf } from "../../../../compiler/deployment/steps";
import { stagedFrom, stagedFromQuarantine } from "../../../../compiler/replay";
import { planOf, reasons, type Edit } from "../../../support/deployer";
import { sampled } from "../../../support/depth";
import { AS_LEVEL, both, club, derived, history, IN_EACH_MODE, land, level, loaded, paid, vault } from "./club";

describe.each(sampled(IN_EACH_MODE, { first: 1 }))("in %s mode", (_, mode) => {
  it("reads each row as the model was when it arrived, with no run between edits, and after they are undone", async () => {
    await loaded(club(mode));
    await land({ 3: "tin" });
    expect(reasons(await vault().up(club(mode, derived("UPPER(tier)"))))).toContain(
      "attribute TIER will hold for rows",
    );
    await land({ 4: "lead" });
    await vault().up(club(mode, derived("UPPER(tier)"), paid));
    await land({ 5: "iron" });
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 3 tin, 4 LEAD, 15 IRON"]);

    await vault().up(club(mode));
    expect(await vault().preview(club(mode))).toEqual([]);
    await land({ 6: "zinc" });
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 3 tin, 4 LEAD, 6 zinc, 15 IRON"]);
  });

  it("keeps the past of an attribute whose column is replaced, and still back-fills what is new", async () => {
    await loaded(club(mode));
    const more: Edit = (m) => {
      m.satellites.rank.attributes.paid = "paid";
      m.satellites.bill = { hub: "customer", source: "crm", attributes: { tier: "no" } };
    };
    await vault().up(club(mode, level("varchar"), more));
    await land({ 3: "tin" }, AS_LEVEL);
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 3 tin"]);
    expect(await vault().sql("SELECT DAY(paid) FROM SHOP.VAULT.VH_SAT_RANK ORDER BY 1")).toEqual([
      ["11"],
      ["12"],
      ["13"],
    ]);
    expect(await history("BILL")).toBe("1 C1");
  });

  it("follows an edit for a table that is out of the model meanwhile", async () => {
    await loaded(club(mode));
    const without: Edit = (m) => delete m.satellites.visit;
    await vault().up(club(mode, without));
    await land({ 3: "tin" });
    await vault().up(club(mode, without, level("varchar"), paid));
    await land({ 4: "lead" }, AS_LEVEL);
    await vault().up(club(mode, level("varchar"), paid));
    await vault().run();
    expect(await both()).toEqual(["1 silver, 2 gold, 3 tin, 14 lead"]);
  });

  it("takes a corrected set whole, although one of its rows is from before an edit", async () => {
    const sets: Edit = (m) => (m.satellites = { rank: { ...m.satellites.rank, kind: "multiActive" } });
    await loaded(club(mode, sets));
    await vault().up(club(mode, sets, derived("UPPER(tier)")));
    await vault().run();
    await vault().sql(`INSERT INTO SHOP.LANDING.CRM VALUES
      ('C1', 'gold', '2026-01-02', '2026-01-12'), ('C1', 'tin', '2026-01-02', '2026-01-12')`);
    await vault().run();
    expect(await history()).toBe("1 silver, 2 TIN, 2 gold");
  });
});

it("lets a wider filter admit no earlier row, not even to a new table, unless that is backloaded", async () => {
  await loaded(club((m) => (m.sources.crm.where = "tier <> 'gold'")));
  const wider = club((m) => (m.satellites.again = m.satellites.rank));
  await vault().up(wider);
  // Deployed vaults hold these hashes, so their formula is fixed.
  const stored = `SELECT COUNT(*) FROM SHOP.UTILITIES.DV_EARLIER_ROWS WHERE row_hash = SHA1('["C1","gold","2026-01-02","2026-01-12"]')`;
  expect(await vault().sql(stored)).toEqual([["1"]]);
  await land({ 3: "gold" });
  await vault().run();
  expect([...(await both()), await history("AGAIN")]).toEqual(["1 silver, 3 gold", "1 silver, 3 gold"]);

  const model = planOf(wider).vault;
  const editions = await readEditions(vault().sql.connection, model.settings);
  const table = { database: "SHOP", schema: "LANDING", name: "CRM" };
  await vault().runOver(stagedFrom(model, model.sources[0]!, table, undefined, editions), { source: "CRM" });
  expect(await history("VISIT")).toBe("1 silver, 2 gold, 3 gold");
});

it("replays a quarantined row with the meaning that it arrived under, through renames", async () => {
  const held: Edit = (m) => {
    m.vault.orphans = "quarantine";
    m.sources.keys = { columns: { no: "varchar" } };
    m.hubs.customer.sources = { keys: ["no"] };
    m.satellites = { rank: { ...m.satellites.rank, keys: ["no"] } };
  };
  await vault().up(club(held));
  await vault().sql(`INSERT INTO SHOP.LANDING.KEYS VALUES ('C0');
    INSERT INTO SHOP.LANDING.CRM VALUES ('C0', 'tin', '2026-01-09', NULL), ('C1', 'gold', '2026-01-01', '2026-01-11')`);
  await vault().run();
  await vault().sql("DELETE FROM SHOP.LANDING.CRM; INSERT INTO SHOP.LANDING.KEYS VALUES ('C1')");
  await vault().up(club(held, paid));
  const edited = club(held, paid, level({ type: "varchar", renamedFrom: "tier" }), (m) => {
    m.sources = { keys: m.sources.keys, club: { ...m.sources.crm, renamedFrom: "crm" } };
    m.satellites.rank.source = "club";
  });
  await vault().up(edited);
  await vault().run();

  const model = planOf(edited).vault;
  const editions = await readEditions(vault().sql.connection, model.settings);
  const staged = stagedFromQuarantine(model, model.sources[1]!, "TRUE", { editions, target: model.satellites[0]! });
  await vault().runOver(staged, { source: "CLUB", tables: '["SAT_RANK"]' });
  expect(await history()).toBe("1 gold, 9 tin");
});

it("dates only later extracts by a first extractedAt", async () => {
  const full: Edit = (m) => {
    m.sources.crm.extract = "full";
    m.satellites.alive = { kind: "status", hub: "customer", source: "crm" };
  };
  await loaded(club(full));
  await vault().up(club(full, (m) => (m.sources.crm.extractedAt = "paid")));
  await vault().sql("INSERT INTO SHOP.LANDING.CRM VALUES ('C2', 'tin', '2026-01-03', '2026-01-13')");
  await vault().run();
  const statuses = "SELECT DAY(dv_applied_timestamp), dv_status FROM SHOP.VAULT.VH_SAT_ALIVE ORDER BY 1, 2";
  expect((await vault().sql(statuses)).join(" ")).toBe("1,I 13,D 13,I");
  expect(await both()).toEqual(["1 silver, 2 gold, 3 tin"]);
});

it("records a large vault's sources in statements that Snowflake takes", () => {
  const columns = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`${"wide_".repeat(20)}${n}`, "varchar"]));
  const large = club((m) => {
    for (let n = 0; n < 8; n++) {
      m.sources[`s${n}`] = { columns: { no: "varchar", ...columns } };
      m.satellites[`s${n}`] = { hub: "customer", source: `s${n}`, keys: ["no"], attributes: Object.keys(columns) };
    }
  });
  const deployment = assess(planOf(large), NOTHING_DEPLOYED);
  expect(JSON.stringify(deployment.sources.map(({ entry }) => entry)).length).toBeGreaterThan(1e6);
  const sizes = stepsOf(deployment).flatMap((step) => ("execute" in step ? step.execute.length : []));
  expect(Math.max(...sizes)).toBeLessThan(1e6);
});
