// `capture: changes`: after every step, the vault's current rows say what the table says.
import { backload } from "../../../operations/backload";
import { replayQuarantine } from "../../../operations/quarantine/replay";
import { Quarantine } from "../../../operations/quarantine/rows";
import { QUIET } from "../../../operations/reporter";
import type { RunControl } from "../../../operations/runs/follow";
import { Deployer, planOf, reasons, type Edit } from "../../support/deployer";
import { inFullRun, sampled } from "../../support/depth";
import { MODES, TestVault } from "../../support/vault";

const T = "RAW.FLEET.VANS";
const vans = {
  table: T,
  capture: "changes",
  appliedAt: "at",
  where: "depot <> 'scrap'",
  deletedWhen: "gone",
  columns: { van: "varchar", depot: "varchar", seats: "number", gone: "boolean", at: "timestamp_ntz" },
};
const fleet = (...edits: Edit[]) => {
  const model = structuredClone({
    vault: { name: "shop", database: "SHOP" },
    sources: { vans },
    hubs: { van: { keys: ["van"], sources: { vans: ["van"] } } },
    satellites: {
      size: { hub: "van", source: "vans", attributes: ["seats"] },
      alive: { kind: "status", hub: "van", source: "vans" },
    },
  });
  for (const edit of edits) edit(model);
  return model;
};
const withDepots: Edit = (m) => {
  m.hubs.depot = { keys: ["depot"] };
  m.links = { base: { hubs: ["van", "depot"], sources: { vans: { van: ["van"], depot: ["depot"] } } } };
  m.satellites.base = { kind: "effectivity", link: "base", source: "vans", drivingKey: ["van"] };
};

type Query = (statement: string) => Promise<readonly (readonly unknown[])[]>;
const flat = async (query: Query, text: string) => (await query(text)).map((row) => row.join(" ")).join(", ");
const ofVans = (view: string, value: string) =>
  `SELECT h.van, ${value} FROM SHOP.VAULT.${view} s JOIN SHOP.VAULT.HUB_VAN h USING (dv_hashkey_hub_van) ORDER BY 1, s.dv_applied_timestamp, 2`;
const STATUS = ofVans("VC_SAT_ALIVE", "s.dv_status");
const OPEN = `SELECT v.van, d.depot FROM VC_SAT_BASE e JOIN LNK_BASE l USING (dv_hashkey_lnk_base)
  JOIN HUB_VAN v ON v.dv_hashkey_hub_van = l.dv_hashkey_hub_van JOIN HUB_DEPOT d ON d.dv_hashkey_hub_depot = l.dv_hashkey_hub_depot
  WHERE YEAR(e.dv_end_date) = 9999 ORDER BY 1`;
const insert = (...rows: string[]) =>
  `INSERT INTO ${T} VALUES ${rows.map((row) => row.replace(/(\w+) (\w+) (\d+) (\d)/, "('$1', '$2', $3, FALSE, '2026-01-0$4')"))}`;

async function change(vault: TestVault, ...statements: string[]) {
  for (const statement of statements) await vault.query(statement);
  const report = await vault.run();
  expect(report.tasks.flatMap(({ error, warnings }) => error ?? warnings)).toEqual([]);
  return Object.fromEntries(report.tasks.map(({ table, staged }) => [table, staged]));
}

test.each(sampled(MODES.toReversed()))("%s mode reads only what changed, and deletes only what has gone", (mode) =>
  TestVault.use(fleet(withDepots), { mode }, async (vault) => {
    const ask = (text: string) => flat((each) => vault.query(each), text);
    await change(vault, insert("A north 2 1", "B north 2 1", "C north 2 1", "D north 2 1", "E north 2 1"));
    const staged = await change(
      vault,
      `UPDATE ${T} SET seats = 3, depot = 'south', at = '2026-01-02' WHERE van = 'A'`,
      `UPDATE ${T} SET gone = TRUE, seats = 0, at = '2026-01-02' WHERE van = 'B'`,
      `DELETE FROM ${T} WHERE van = 'C'`,
      `UPDATE ${T} SET depot = 'scrap' WHERE van = 'D'`,
    );
    expect(staged).toMatchObject({ SAT_SIZE: 2, SAT_ALIVE: 4 });
    expect(await ask(ofVans("VH_SAT_SIZE", "seats"))).toBe("A 2, A 3, B 2, C 2, D 2, E 2");
    expect(await ask(ofVans("VC_SAT_ALIVE", "dv_status, s.dv_applied_timestamp = s.dv_load_timestamp"))).toBe(
      "A I false, B D false, C D true, D D true, E I false",
    );
    expect(await ask(OPEN)).toBe("A south, E north");

    // A truncate and reload. The keys that come back have their old times.
    const reload = [`TRUNCATE ${T}`, insert("A south 3 2", "B north 2 2", "C north 2 1", "D north 2 1")];
    await change(vault, ...reload);
    expect(await ask(STATUS)).toBe("A I, B I, C I, D I, E D");
    expect(await ask("SELECT COUNT(*) FROM VH_SAT_ALIVE")).toBe("12");
    await change(vault, `UPDATE ${T} SET depot = 'east', at = '2026-01-03' WHERE van = 'C'`);
    expect(await ask(OPEN)).toBe("A south, B north, C east, D north");

    const stored = "SELECT (SELECT COUNT(*) FROM SAT_ALIVE), (SELECT COUNT(*) FROM SAT_BASE), COUNT(*) FROM SAT_SIZE";
    const before = await ask(stored);
    await change(vault, `INSERT OVERWRITE INTO ${T} SELECT * FROM ${T}`);
    expect(await ask(stored)).toBe(before);
    expect((await vault.run()).status).toBe(mode === "kappa" ? "skipped" : "succeeded");
  }),
);

inFullRun("a key stays while any of its rows does, and its set is all its rows", () => {
  const several: Edit = (m) => Object.assign(m.satellites.size, { kind: "multiActive" });
  return TestVault.use(fleet(several), {}, async (vault) => {
    const ask = (text: string) => flat((each) => vault.query(each), text);
    const sets = ofVans("VC_SAT_SIZE", "seats");
    await change(vault, insert("A x 1 1", "A x 2 2", "A x 3 1", "B x 1 1"));
    await change(vault, insert("B x 2 3"), `DELETE FROM ${T} WHERE seats = 3`);
    expect([await ask(STATUS), await ask(sets)]).toEqual(["A I, B I", "A 1, A 2, B 1, B 2"]);
    await change(vault, `UPDATE ${T} SET gone = TRUE, at = '2026-01-04' WHERE seats = 1 OR van = 'B'`);
    expect([await ask(STATUS), await ask(sets)]).toEqual(["A I, B D", "A 2, B 1, B 2"]);
  });
});

inFullRun(
  "without a time, and with maxDeletes, a run between a truncate and its reload fails and loses nothing",
  () => {
    const guarded: Edit = (m) => Object.assign(m.sources.vans, { appliedAt: undefined, maxDeletes: "50%" });
    return TestVault.use(fleet(guarded), { mode: "kappa" }, async (vault) => {
      await change(vault, insert("A x 1 1", "B x 1 1", "C x 1 1"));
      await vault.query(`TRUNCATE ${T}`);
      expect((await vault.run()).tasks.flatMap(({ error }) => error ?? [])).toEqual([
        expect.stringContaining("TOO_MANY_DELETES in 3 of 3"),
      ]);
      await change(vault, insert("A x 1 1", "B x 1 1"));
      expect(await flat((each) => vault.query(each), ofVans("VH_SAT_ALIVE", "dv_status"))).toBe("A I, B I, C I, C D");
    });
  },
);

test("a row that goes back to an earlier value or time is current, and an old row beside a newer one is not", () =>
  TestVault.use(fleet(), {}, async (vault) => {
    const sizes = (view: string) => flat((each) => vault.query(each), ofVans(view, "seats"));
    await change(vault, insert("A x 1 1", "B x 1 1", "C x 1 1", "C x 2 2"));
    await change(vault, `UPDATE ${T} SET seats = 2, at = IFF(van = 'B', '2026-01-02', at) WHERE van <> 'C'`);
    await change(vault, `UPDATE ${T} SET seats = 1, at = '2026-01-01' WHERE van <> 'C'`);
    expect(await sizes("VC_SAT_SIZE")).toBe("A 1, B 1, C 2");
    await change(vault, `INSERT OVERWRITE INTO ${T} SELECT * FROM ${T}`);
    expect(await sizes("VH_SAT_SIZE")).toBe("A 2, A 1, B 1, B 2, B 1, C 1, C 2");
  }));

inFullRun("a row that only a satellite's loader saw stops no later load", () =>
  TestVault.use(fleet(withDepots), {}, async (vault) => {
    const ask = (text: string) => flat((each) => vault.query(each), text);
    await change(vault, insert("A north 1 1"));
    // As if these changes had come after the loaders of the hubs and the link.
    await vault.query(insert("B north 1 1"));
    await vault.query(`UPDATE ${T} SET depot = 'south', at = '2026-01-02' WHERE van = 'A'`);
    expect((await vault.run({ tables: JSON.stringify(["SAT_ALIVE", "SAT_BASE"]) })).status).toBe("succeeded");
    await vault.query(`DELETE FROM ${T} WHERE van = 'B'`);
    await vault.query(`UPDATE ${T} SET depot = 'east', at = '2026-01-03'`);
    const { tasks } = await vault.run();
    expect(tasks.flatMap(({ error, warnings }) => error ?? warnings)).toEqual([
      expect.stringMatching(/^LOST_PARENT/),
      expect.stringMatching(/^LOST_PARENT/),
    ]);
    expect(await ask(OPEN)).toBe("A east");
    expect(await ask("SELECT dv_status FROM VC_SAT_ALIVE ORDER BY 1")).toBe("D, I");
  }),
);

describe("deployed", () => {
  const CREATE = `CREATE OR REPLACE TABLE ${T} (van VARCHAR, depot VARCHAR, seats NUMBER, gone BOOLEAN, at TIMESTAMP_NTZ)`;
  const HOUR = 60 * 60 * 1000;
  let deployer: Deployer;
  const ask = (text: string) => flat(deployer.sql, text);
  const lastWarning = () =>
    ask(
      `SELECT warnings FROM SHOP.UTILITIES.DV_LOAD_LOG WHERE target = 'SAT_ALIVE' ORDER BY load_timestamp DESC LIMIT 1`,
    );
  async function loaded(model: unknown) {
    await deployer.sql(`CREATE DATABASE RAW; CREATE SCHEMA RAW.FLEET; ${CREATE}; ${insert("A x 1 1", "B y 1 1")}`);
    await deployer.up(model);
    await deployer.run();
  }
  beforeEach(async () => void (deployer = await Deployer.create()));
  afterEach(() => deployer.account.close());

  test("in Kappa mode a timer finds a replaced table, which is read whole until a deployment", async () => {
    const model = fleet((m) => (m.vault.mode = "kappa"));
    await loaded(model);
    await deployer.sql(CREATE);
    const scheduler = await deployer.account.scheduler();
    const anHourLater = async () => {
      await deployer.sql("EXECUTE TASK SHOP.UTILITIES.TASK_TICK_DV_STREAMS AWAIT");
      deployer.account.advanceClock(HOUR);
      await scheduler.runDue();
    };
    await anHourLater();
    expect(await lastWarning()).toContain("STALE_STREAM");
    expect(await ask(STATUS)).toBe("A I, B I");
    await deployer.sql(insert("A x 1 1", "C x 1 2"));
    await anHourLater();
    expect(await ask(STATUS)).toBe("A I, B D, C I");

    await deployer.sql(`DELETE FROM ${T} WHERE van = 'C'`);
    expect(reasons(await deployer.up(model))).toContain("is stale");
    await deployer.run();
    expect([await ask(STATUS), await lastWarning()]).toEqual(["A I, B D, C D", ""]);
  });

  const asSets: Edit = (m) => Object.assign(m.satellites.size, { kind: "multiActive" });
  const control: RunControl = { reporter: QUIET, interruptible: (wait) => wait(undefined) };

  inFullRun.each(MODES)("in %s mode the table has the last word after a replay or a backload", async (mode) => {
    const model = fleet(asSets, (m) => {
      Object.assign(m.vault, { mode, orphans: "quarantine" });
      m.sources.register = { appliedAt: "at", columns: { van: "varchar", at: "date" } };
      m.hubs.van.sources = { register: ["van"] };
    });
    await loaded(model);
    await deployer.sql(`DELETE FROM ${T} WHERE van = 'A'; ${insert("B y 2 2")}`);
    await deployer.run();
    await deployer.sql("INSERT INTO SHOP.LANDING.REGISTER SELECT $1, '2026-01-01' FROM VALUES ('A'), ('B'), ('C')");
    await deployer.run();
    const plan = planOf(model);
    await replayQuarantine(deployer.sql.connection, plan, new Quarantine(plan.vault, {}), control);
    expect([await ask(STATUS), await ask(ofVans("VH_SAT_SIZE", "seats"))]).toEqual(["A D, B I", "A 1, B 1, B 2"]);
    expect(await ask(ofVans("VC_SAT_SIZE", "seats"))).toBe("A 1, B 1, B 2");

    await deployer.sql(`CREATE TABLE RAW.FLEET.OLD LIKE ${T}; ${insert("C x 1 1").replace(T, "RAW.FLEET.OLD")}`);
    const old = { source: "vans", table: "RAW.FLEET.OLD", recordSource: "PSA" };
    await backload(deployer.sql.connection, plan, old, control);
    expect(await ask(STATUS)).toBe("A D, B I, C D");
  });

  inFullRun("a set loses a row that only an earlier `where` has let in", async () => {
    await loaded(fleet(asSets));
    await deployer.sql(insert("B x 2 2"));
    await deployer.up(fleet(asSets, (m) => (m.sources.vans.where = "depot = 'x'")));
    await deployer.run();
    expect(await ask(ofVans("VC_SAT_SIZE", "seats"))).toBe("A 1, B 1, B 2");
    await deployer.sql(`DELETE FROM ${T} WHERE depot = 'y'`);
    await deployer.run();
    expect(await ask(ofVans("VC_SAT_SIZE", "seats"))).toBe("A 1, B 2");
  });

  inFullRun("a stale stream loses no delete, and an edit leaves the rows that are there alone", async () => {
    const lenient: Edit = (m) => (m.vault.badRows = "quarantine");
    await loaded(fleet(lenient));
    await deployer.sql(`INSERT INTO ${T} (depot) VALUES ('no key')`);
    await deployer.sql(`${insert("C x 1 1", "D x 1 1")}; DELETE FROM ${T} WHERE van = 'A'`);
    deployer.account.advanceClock(15 * 24 * HOUR);
    await deployer.run();
    expect([await ask(STATUS), await lastWarning()]).toEqual(["A D, B I, C I, D I", expect.stringMatching(/^STALE/)]);

    const mark = (van: string) => `UPDATE ${T} SET gone = TRUE, seats = 0, at = '2026-01-05' WHERE van = '${van}'`;
    await deployer.sql(mark("C"));
    await deployer.up(
      fleet(lenient, (m) => Object.assign(m.sources.vans, { where: "depot = 'x'", keepDeleted: true })),
    );
    await deployer.sql(mark("D"));
    await deployer.run();
    expect(await ask(ofVans("VC_SAT_SIZE", "seats"))).toBe("A 1, B 1, C 1, D 0");
    expect(await ask(STATUS)).toBe("A D, B I, C D, D D");
    await deployer.sql(`DELETE FROM ${T} WHERE van = 'B'`);
    await deployer.run();
    expect(await ask(STATUS)).toBe("A D, B D, C D, D D");
  });
});
