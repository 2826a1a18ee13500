import { createHash } from "node:crypto";
import { sessionOn } from "../../support/account";
import { inFullRun } from "../../support/depth";
import { merged } from "../../support/models";
import { closeWorlds, PROFILES, SHA256, tiny, World } from "./world";

afterEach(closeWorlds);

const ROWS = [
  ["7", "Ann", "gold", "2026-01-01"],
  ["007", "Bo", "1", "2026-01-01"],
];

test("what the stored rows do not decide is refused with its count, and nothing changes", async () => {
  const passing = {
    satellites: { profile: { orphans: "pass", source: "erp" } },
    hubs: { customer: { sources: { crm: ["no"] } } },
  };
  const erp = { appliedAt: "seen", columns: { no: "varchar", name: "varchar", tier: "varchar", seen: "date" } };
  const model = tiny({ ...passing, sources: { erp } });
  const world = await World.of(model);
  await world.load("first", { crm: ROWS, erp: [...ROWS, ["9", "Cy", "2", "2026-01-01"]] });
  const before = await world.contents();
  const refusal = (change: object): Promise<unknown> => world.migrate(merged(model, change) as object);

  await expect(refusal(SHA256)).rejects.toThrow("SAT_PROFILE: 1 row(s) are orphans");
  await expect(
    refusal({ hubs: { customer: { keys: ["no", "tier"], sources: { crm: ["no", "tier"] } } } }),
  ).rejects.toThrow("HUB_CUSTOMER: Its 2 stored rows cannot be made anew for the keys changing from NO to (NO, TIER)");
  await expect(refusal({ sources: { crm: { columns: { no: "number" } } } })).rejects.toThrow(
    "HUB_CUSTOMER: 1 row(s) have no business key",
  );
  const numbers = { columns: { no: "number" } };
  await expect(refusal({ sources: { crm: numbers, erp: numbers } })).rejects.toThrow(
    "HUB_CUSTOMER: 2 keys would merge",
  );
  await expect(refusal({ sources: { erp: { columns: { tier: "number" } } } })).rejects.toThrow(
    "SAT_PROFILE: 1 value(s) of its TIER cannot become NUMBER",
  );
  await expect(
    refusal({ satellites: { rank: { hub: "customer", source: "erp", attributes: ["tier"], splitFrom: "nothing" } } }),
  ).rejects.toThrow("which is not deployed");
  expect(await world.contents()).toEqual(before);
  expect(await world.deployer.preview(model)).toEqual([]);
  expect(await world.sql("SHOW SCHEMAS LIKE '%KEPT%' IN DATABASE SHOP")).toEqual([]);
});

test("grants and masks survive, and an erasure holds under the new hash and reaches the kept tables", async () => {
  const model = tiny({
    vault: { roles: { reader: "BI" } },
    sources: { crm: { columns: { name: { type: "varchar", personal: "customer" } } } },
  });
  const world = await World.of(model);
  await world.load("first", { crm: ROWS });
  await world.erase("7");
  await world.sql(`
    CREATE ROLE AUDITOR; GRANT SELECT ON TABLE SHOP.VAULT.SAT_PROFILE TO ROLE AUDITOR;
    ALTER TABLE SHOP.VAULT.SAT_PROFILE ADD COLUMN NOTE VARCHAR; UPDATE SHOP.VAULT.SAT_PROFILE SET NOTE = 'mine';
    CREATE MASKING POLICY SHOP.PUBLIC.OWN AS (v VARCHAR) RETURNS VARCHAR -> IFF(CURRENT_ROLE() = 'ACCOUNTADMIN', v, 'hidden');
    ALTER TABLE SHOP.VAULT.SAT_PROFILE MODIFY COLUMN TIER SET MASKING POLICY SHOP.PUBLIC.OWN`);

  await world.migrate(merged(model, { vault: { hash: { algorithm: "sha256", format: "hex" } } }) as object);
  expect(await world.values("SELECT HASH_KEY FROM SHOP.UTILITIES.DV_ERASURES")).toEqual([
    createHash("sha256").update("DEFAULT||7").digest("hex"),
  ]);
  expect(
    (await world.sql.records("SHOW GRANTS ON TABLE SHOP.VAULT.SAT_PROFILE")).map((row) => row.grantee_name),
  ).toContain("AUDITOR");
  const reader = sessionOn(world.deployer.account, { role: "BI", database: undefined, schema: undefined });
  const seen = (table: string): Promise<unknown> =>
    reader(`SELECT DISTINCT name, dv_hashdiff, tier, note FROM SHOP.${table} WHERE dv_recordsource = 'CRM'`);
  expect(await seen("VAULT.SAT_PROFILE")).toEqual([[null, null, "hidden", "mine"]]);
  await expect(seen("UTILITIES_KEPT_1.SAT_PROFILE")).rejects.toThrow("not authorized");
  await world.sql("GRANT USAGE ON SCHEMA SHOP.UTILITIES_KEPT_1 TO ROLE BI");
  expect(await seen("UTILITIES_KEPT_1.SAT_PROFILE")).toEqual([[null, null, "hidden", "mine"]]);

  const run = await world.load("second", {
    crm: [
      ["7", "Ann", "tin", "2026-01-02"],
      ["8", "Cy", "tin", "2026-01-02"],
    ],
  });
  expect(await world.values(PROFILES)).toEqual([
    "007 Bo 1 2026-01-01",
    "7  gold 2026-01-01",
    "7  tin 2026-01-02",
    "8 Cy tin 2026-01-02",
  ]);
  expect((await world.erase("007")).erased).toContainEqual({ table: "UTILITIES_KEPT_1.SAT_PROFILE", rows: 1 });
  await world.undo(run);
  await world.erase("8");
  for (const table of [
    "VAULT.SAT_PROFILE",
    "UTILITIES_KEPT_1.SAT_PROFILE",
    "UTILITIES_KEPT_2.SAT_PROFILE",
    "UTILITIES_KEPT_2.CRM",
    "LANDING.CRM",
  ]) {
    expect([table, await world.values(`SELECT name FROM SHOP.${table} WHERE name IS NOT NULL`)]).toEqual([table, []]);
  }
  expect(await world.values("SELECT COUNT(*) FROM SHOP.UTILITIES.DV_ERASURES")).toEqual(["3"]);
  await expect(world.undo(run, { revert: true })).rejects.toThrow("an erasure is never undone");
  expect(await world.faults()).toEqual([]);
});

inFullRun("a satellite that is split whole goes aside, and comes back with a revert", async () => {
  const lenient = {
    sources: { crm: { badRows: "quarantine", columns: { name: { type: "varchar", personal: "customer" } } } },
  };
  const world = await World.of(tiny(lenient));
  await world.load("first", { crm: [...ROWS, ["7", "Ann", "tin", "2026-01-02"], [null, "Cy", null, "2026-01-01"]] });
  const before = await world.contents();
  const part = (attribute: string): object => ({
    hub: "customer",
    source: "crm",
    attributes: [attribute],
    splitFrom: "profile",
  });
  const model = {
    ...tiny({ ...lenient, vault: { hash: { format: "hex" } } }),
    satellites: { names: part("name"), tiers: part("tier") },
  };
  await expect(world.deployer.up(model)).rejects.toThrow("Run dv migrate");

  const { tables } = await world.migrate(model);
  expect(tables).toContainEqual({ table: "VAULT.SAT_NAMES", rows: 3, keptAs: "UTILITIES_KEPT_1.SAT_PROFILE" });
  expect(tables).toContainEqual({ table: "VAULT.SAT_TIERS", rows: 4, keptAs: "UTILITIES_KEPT_1.SAT_PROFILE" });
  expect(await world.values("SELECT TARGET FROM SHOP.UTILITIES.DV_QUARANTINE ORDER BY 1")).toEqual([
    "SAT_NAMES",
    "SAT_TIERS",
  ]);
  expect(await world.migrate(model)).toEqual({ tables: [] });

  await world.migrate(model, { revert: true });
  expect(await world.contents()).toEqual(before);
  expect(await world.deployer.preview(tiny(lenient))).toEqual([]);
  expect(await world.sql("SHOW TABLES LIKE 'SAT_NAMES' IN DATABASE SHOP")).toEqual([]);
});

inFullRun(
  "rows from before an edit keep their meaning, and quarantined ones their identity, under a new type",
  async () => {
    const columns = { no: "varchar", name: "varchar", tier: "varchar", seen: "date", changed: "date" };
    const model = (appliedAt: string, tier: string): object =>
      tiny({ sources: { crm: { appliedAt, badRows: "quarantine", columns: { ...columns, tier } } } });
    const world = await World.of(model("seen", "varchar"));
    await world.load("first", {
      crm: [
        ["7", "Ann", "01", "2026-01-01", "2026-02-01"],
        [null, "Cy", "02", "2026-01-01", "2026-02-01"],
      ],
    });
    await world.up(model("changed", "varchar"));
    await world.migrate(model("changed", "number"));
    await world.load("second", { crm: [["7", "Bo", "1", "2026-01-02", "2026-02-02"]] });
    expect(await world.values(PROFILES)).toEqual(["7 Ann 1 2026-01-01", "7 Bo 1 2026-02-02"]);
    expect(await world.values("SELECT ROW_DATA:TIER::VARCHAR FROM SHOP.UTILITIES.DV_QUARANTINE")).toEqual(["2"]);
  },
);

inFullRun("a vault in another tool's hashes and layout becomes one in our own", async () => {
  const theirs = tiny({
    vault: { hash: { recipe: "automatedv", algorithm: "md5" } },
    hubs: {
      customer: {
        table: "CUSTOMER_H",
        columnNames: { hashKey: "CUSTOMER_HK", loadedAt: "LOAD_DATETIME" },
        omit: ["tenant", "collisionCode", "lastSeen"],
      },
    },
    satellites: {
      profile: {
        columnNames: { hashdiff: "HASHDIFF", loadedAt: "LOAD_DATETIME", appliedAt: "EFFECTIVE_FROM" },
        timeTypes: { loadedAt: "timestamp_tz", appliedAt: "date" },
      },
    },
  });
  const [world, fresh] = [await World.of(theirs), await World.of(tiny())];
  const load = async (ticket: string, crm: typeof ROWS): Promise<void> => {
    for (const each of [world, fresh]) await each.load(ticket, { crm });
  };
  await load("first", ROWS);
  await world.migrate(tiny());
  await load("second", [["7", "Ann", "tin", "2026-01-02"]]);
  const withoutTask = async (each: World): Promise<string> =>
    JSON.stringify(await each.contents(), undefined, 1).replace(/TASK_LOAD_\w+/g, "");
  expect(await withoutTask(world)).toEqual(await withoutTask(fresh));
  expect(await world.deployer.preview(tiny())).toEqual([]);
});

inFullRun("an erased business key is asked for, and is hashed without being stored", async () => {
  const personal = { type: "varchar", personal: "customer" };
  const model = tiny({ sources: { crm: { columns: { no: personal, name: personal } } } });
  const world = await World.of(model);
  await world.load("first", { crm: ROWS });
  await world.erase("7", "yet to come");
  const next = merged(model, SHA256) as object;
  await expect(world.migrate(next)).rejects.toThrow(/HUB_CUSTOMER: 1 row.*\n.*DV_ERASURES: .* 2 erased key/s);

  await world.migrate(next, { erasedKeys: { customer: [["7"], ["yet to come"], ["never erased"]] } });
  await world.load("second", {
    crm: [
      ["7", "Ann", "tin", "2026-01-02"],
      ["yet to come", "Cy", "tin", "2026-01-02"],
    ],
  });
  expect(
    await world.values("SELECT COUNT(*), COUNT(no) FROM SHOP.VAULT.HUB_CUSTOMER WHERE dv_recordsource = 'CRM'"),
  ).toEqual(["3 1"]);
  expect(
    await world.values("SELECT COUNT(*), LISTAGG(name) FROM SHOP.VAULT.SAT_PROFILE WHERE dv_recordsource = 'CRM'"),
  ).toEqual(["4 Bo"]);
  expect(await world.faults()).toEqual([]);
});

inFullRun("a reader gets a satellite that is split off only if the model names it", async () => {
  const vault = { roles: { readers: { BI: { tables: ["SAT_PROFILE"] }, STAFF: {} } } };
  const world = await World.of(tiny({ vault }));
  await world.sql("CREATE ROLE AUDITOR; GRANT SELECT ON TABLE SHOP.VAULT.SAT_PROFILE TO ROLE AUDITOR");
  const rank = { hub: "customer", source: "crm", attributes: ["tier"], splitFrom: "profile" };
  await world.migrate(tiny({ vault, satellites: { profile: { attributes: ["name"] }, rank } }));
  const grants = await world.sql.records("SHOW GRANTS ON TABLE SHOP.VAULT.SAT_RANK");
  const readers = grants.filter(({ privilege }) => privilege === "SELECT").map((grant) => grant.grantee_name);
  expect(readers.sort()).toEqual(["AUDITOR", "STAFF"]);
});

inFullRun("a held row keeps the time at which it came, or the command warns that it does not", async () => {
  const model = (change: object = {}): object => {
    const crm = { checks: { named: { sql: "name <> 'Oops'", onFail: "quarantine" } } };
    const phones = { kind: "multiActive", hub: "customer", source: "crm", attributes: ["name"] };
    return merged(tiny({ vault: { mode: "kappa" }, sources: { crm }, satellites: { phones } }), change) as object;
  };
  const world = await World.of(model());
  await world.load("held", { crm: [["c1", "Oops", "gold", "2026-01-01"]] });
  await world.land({ crm: [] }, { replace: true });
  await world.migrate(model(SHA256));
  expect(world.warnings).toEqual([expect.stringContaining("SAT_PHONES: A replay would take 1 quarantined version")]);

  const fresh = await World.of(model(SHA256));
  await fresh.load("held", { crm: [["c1", "Oops", "gold", "2026-01-01"]] });
  const held = (await fresh.contents()).TRK_SAT_PROFILE;
  expect(held).toEqual([expect.stringContaining("DV_HELD_TIMESTAMP=run held")]);
  expect((await world.contents()).TRK_SAT_PROFILE).toEqual(held);
});
