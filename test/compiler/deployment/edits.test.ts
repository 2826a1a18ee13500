// An edit of the model holds for the rows that arrive after it.
import { assess } from "../../../compiler/deployment";
import { NOTHING_DEPLOYED } from "../../../compiler/deployment/live";
import { stepsOf } from "../../../compiler/deployment/steps";
import { readEditions } from "../../../compiler/deployment/source-edits";
import { lineageOf } from "../../../compiler/lineage/build";
import { lineageJson } from "../../../compiler/lineage/json";
import { stagedFrom, stagedFromQuarantine } from "../../../compiler/replay";
import { freshDeployer, kappa, planOf, type Edit } from "../../support/deployer";

const vault = freshDeployer();

function club(...edits: Edit[]) {
  const model = {
    vault: { name: "shop", database: "SHOP" },
    sources: { crm: { appliedAt: "seen", columns: { no: "varchar", tier: "varchar", seen: "date", paid: "date" } } },
    hubs: { customer: { keys: ["no"], sources: { crm: ["no"] } } },
    satellites: {
      rank: { hub: "customer", source: "crm", attributes: ["tier"] },
      visit: { hub: "customer", source: "crm", kind: "nonHistorized", attributes: ["tier"] },
    },
  };
  for (const edit of edits) edit(model);
  return model;
}

/** Rows of the customer C1, each paid ten days after it was seen. */
const land = (rows: Record<number, string>, into = "LANDING.CRM (no, tier, seen, paid)") =>
  vault().sql(
    `INSERT INTO SHOP.${into} VALUES ${Object.entries(rows).map(([day, tier]) => `('C1', '${tier}', '2026-01-0${day}', '2026-01-1${day}')`)}`,
  );
const history = async (table = "RANK") =>
  (await vault().sql(`SELECT DAY(dv_applied_timestamp), tier FROM SHOP.VAULT.VH_SAT_${table} ORDER BY 1, 2`))
    .map((row) => row.join(" "))
    .join(", ");
const both = async () => [...new Set([await history(), await history("VISIT")])];
const reasons = (findings: readonly { reason: string }[]) => findings.map(({ reason }) => reason).join("\n");
const failures = () => vault().sql("SELECT error FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE status = 'failed'");

async function loaded(model: unknown) {
  await vault().up(model);
  await land({ 1: "silver", 2: "gold" });
  await vault().run();
}

const mapped =
  (column: string): Edit =>
  (m) => {
    for (const name of ["rank", "visit"]) if (m.satellites[name]) m.satellites[name].attributes = { tier: column };
  };
const derived =
  (sql: string, type = "varchar"): Edit =>
  (m) => {
    m.sources.crm.derive = { level: { type, sql } };
    mapped("level")(m);
  };
const level =
  (column: unknown): Edit =>
  (m) => {
    m.sources.crm.columns = { no: "varchar", level: column, seen: "date", paid: "date" };
    mapped("level")(m);
  };
const paid: Edit = (m) => (m.sources.crm.appliedAt = "paid");
const sourceNamed =
  (name: string, renamedFrom?: string): Edit =>
  (m) => {
    m.sources = { [name]: { ...m.sources.crm, ...(renamedFrom && { renamedFrom }) } };
    m.hubs.customer.sources = { [name]: m.hubs.customer.sources.crm };
    for (const satellite of Object.values<{ source: string }>(m.satellites)) satellite.source = name;
  };
const AS_LEVEL = "LANDING.CRM (no, level, seen, paid)";

describe.each<[string, Edit]>([
  ["standard", () => undefined],
  ["kappa", kappa],
])("in %s mode", (_, mode) => {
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

it("refuses a first appliedAt over rows that were dated by their load, and warns once they have left", async () => {
  await vault().up(club((m) => delete m.sources.crm.appliedAt));
  await land({ 1: "silver" });
  await vault().run();
  await expect(vault().up(club())).rejects.toThrow(/appliedAt.*delete the landing table's rows.*new names/);
  const anew = club((m) => (m.satellites = { dated: m.satellites.rank }));
  expect((await vault().findings(anew)).filter(({ severity }) => severity === "refusal")).toEqual([]);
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
    expect(await failures()).not.toEqual([]);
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
