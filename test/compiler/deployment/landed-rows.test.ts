// Deployments that would read the rows in a landing table as something that the source never said.
import { stagedFromQuarantine } from "../../../compiler/replay";
import { freshDeployer, kappa, planOf, shop, SHOP_ROWS, withRank, type Edit } from "../../support/deployer";

const vault = freshDeployer();
const names = async () => (await vault().sql("SELECT name FROM SHOP.VAULT.VH_SAT_PROFILE ORDER BY 1")).flat();

const called =
  (column: unknown): Edit =>
  (m) => {
    m.sources.crm.columns = { no: "varchar(20)", called: column, tier: "varchar", seen: "date" };
    m.satellites.profile.attributes = { name: "called" };
  };
const derived =
  (sql: string): Edit =>
  (m) => {
    m.sources.crm.derive = { shown: { type: "varchar(20)", sql } };
    m.satellites.profile.attributes = { name: "shown" };
  };

it("refuses a new column in the place of one that landed rows would lose, and takes it as a rename", async () => {
  const untimed: Edit = (m) => delete m.sources.crm.appliedAt;
  const refusal = /have NAME and no CALLED.*renamedFrom: name/;
  await vault().up(shop(untimed));
  await vault().sql(SHOP_ROWS);
  await expect(vault().up(shop(called("varchar(20)")))).rejects.toThrow(refusal);
  await vault().run();
  await expect(vault().up(shop(untimed, called("varchar(20)")))).rejects.toThrow(refusal);
  const either = shop(untimed, derived("COALESCE(called, name)"), (m) => (m.sources.crm.columns.called = "varchar"));
  expect(await vault().refusals(either)).toEqual([]);
  await vault().up(shop(untimed, called({ type: "varchar(20)", renamedFrom: "name" })));
  await vault().run();
  expect(await names()).toEqual(["Ann"]);
});

it("replaces no stream whose unread rows correct a set or a full extract, since they would be read as more of it", async () => {
  const wholes: Edit = (m) => {
    m.sources.crm.extract = "full";
    m.satellites = {
      profile: { ...m.satellites.profile, kind: "multiActive" },
      alive: { kind: "status", hub: "customer", source: "crm" },
    };
  };
  const more = shop(kappa, wholes, withRank);
  const land = (rows: string) => vault().sql(`INSERT INTO SHOP.LANDING.CRM (no, name, seen) VALUES ${rows}`);
  const refused = async () => (await vault().refusals(more)).map((refusal) => refusal.split(":")[0]).sort();
  await vault().up(shop(kappa, wholes));
  await land("('C1', 'Ann', '2026-01-01'), ('C2', 'Bo', '2026-01-01')");
  await vault().run();
  await land("('C1', 'Ann', '2026-01-02'), ('C2', 'Bo', '2026-01-02')");
  expect(await refused()).toEqual([]);
  await vault().run();

  await land("('C1', 'Anne', '2026-01-02')");
  expect(await refused()).toEqual(["STAGING.STR_CRM_TO_SAT_ALIVE", "STAGING.STR_CRM_TO_SAT_PROFILE"]);
  await vault().run();
  await vault().up(more);
  await vault().run();
  expect(await names()).toEqual(["Ann", "Anne", "Bo"]);
  expect((await vault().sql("SELECT dv_status FROM SHOP.VAULT.VC_SAT_ALIVE ORDER BY 1")).flat()).toEqual(["D", "I"]);
});

it("lets no quarantined row undo the correction that overtook it, in a new stream or a replay", async () => {
  const waiting: Edit = (m) => {
    m.vault.orphans = "quarantine";
    m.hubs.customer.sources = { core: ["no"] };
    delete m.links;
    delete m.hubs.account;
    const profile = { ...m.satellites.profile, keys: ["no"] };
    m.satellites = { profile, aliases: { ...profile, kind: "multiActive" } };
  };
  const load = async (insert: string) => {
    await vault().sql(`INSERT INTO SHOP.LANDING.${insert}`);
    await vault().run();
  };
  const both = async () => [
    await names(),
    (await vault().sql("SELECT name FROM SHOP.VAULT.VH_SAT_ALIASES ORDER BY 1")).flat(),
  ];
  await vault().up(shop(kappa, waiting));
  await load("CRM (no, name, seen) VALUES ('C1', 'Ann', '2026-01-01'), ('C2', 'Bo', '2026-01-01')");
  await vault().sql("INSERT INTO SHOP.LANDING.CORE (no, seen) VALUES ('C1', '2026-01-01'), ('C2', '2026-01-01')");
  await load("CRM (no, name, seen) VALUES ('C1', 'Anne', '2026-01-01')");

  const model = planOf(shop(kappa, waiting)).vault;
  await vault().runOver(stagedFromQuarantine(model, model.sources[0]!, "TRUE"), {
    source: "CRM",
    tables: '["SAT_PROFILE", "SAT_ALIASES"]',
  });
  expect(await both()).toEqual([
    ["Anne", "Bo"],
    ["Anne", "Bo"],
  ]);
  const warned =
    "SELECT target FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE CONTAINS(warnings, 'SUPERSEDED: 1 row') ORDER BY 1";
  expect((await vault().sql(warned)).flat()).toEqual(["SAT_ALIASES", "SAT_PROFILE"]);

  await vault().up(shop(kappa, waiting, (m) => (m.sources.crm.derive = { one: { type: "number", sql: "1" } })));
  await vault().run();
  expect(await both()).toEqual([
    ["Anne", "Bo"],
    ["Anne", "Bo"],
  ]);
});
