import { TestVault } from "../../support/vault";
import { clockOf, dayOf } from "./timeline";

const snapshots = { from: dayOf(0), every: ["day"] };
const model = {
  sources: { vans: { appliedAt: "at", columns: { van: "varchar", colour: "varchar", seats: "number", at: "date" } } },
  hubs: { van: { keys: ["van"] } },
  satellites: {
    paint: { hub: "van", source: "vans", attributes: ["colour"] },
    cabin: { hub: "van", source: "vans", attributes: ["colour", "seats"] },
  },
  pits: { van: { hub: "van", satellites: ["paint", "cabin"], snapshots } },
};
const twoVans = { vans: ["V1", "V2"].map((van) => [van, "red", 2, dayOf(0)]) };

async function rowsWritten(vault: TestVault, rows: Parameters<TestVault["load"]>[0]): Promise<unknown> {
  return (await vault.load(rows)).tasks.find(({ name }) => name === "TASK_LOAD_PIT_VAN")!.inserted;
}

test("a run writes only new snapshots, and those that a late row concerns", () =>
  TestVault.use(model, {}, async (vault) => {
    const goTo = clockOf(vault);
    goTo(10);
    expect(await rowsWritten(vault, twoVans)).toBe(20);
    expect(await rowsWritten(vault, twoVans)).toBe(0);
    goTo(11);
    expect(await rowsWritten(vault, twoVans)).toBe(2);
    expect(await rowsWritten(vault, { vans: [["V1", "blue", 2, dayOf(8)]] })).toBe(3);
    expect(await vault.query("SELECT COUNT(*) FROM pit_van_daily")).toEqual([["22"]]);
  }));

test("a PIT that has lost rows, or whose satellite gained one under an old load time, is built again", () =>
  TestVault.use(model, {}, async (vault) => {
    clockOf(vault)(3);
    await vault.load(twoVans);
    await vault.query(`DELETE FROM pit_van_daily WHERE snapshot_date = '${dayOf(1)}'`);
    expect(await rowsWritten(vault, {})).toBe(6);
    await vault.query(`
      INSERT INTO sat_paint (dv_hashkey_hub_van, dv_hashdiff, colour, dv_recordsource, dv_applied_timestamp, dv_load_timestamp)
      SELECT dv_hashkey_hub_van, X'01', 'green', 'OTHER', '${dayOf(2)}', '2020-01-01' FROM hub_van WHERE van = 'V1'`);
    await vault.load({});
    expect(await vault.query("SELECT snapshot_date, van FROM vp_pit_van_daily WHERE paint_colour = 'green'")).toEqual([
      [dayOf(2), "V1"],
    ]);
  }));

test("a PIT's view has the keys and attributes, with a satellite's name before those that repeat", () =>
  TestVault.use(model, {}, async (vault) => {
    clockOf(vault)(2);
    await vault.load({
      vans: [
        ["V1", "red", 2, dayOf(0)],
        ["V1", "blue", 3, dayOf(1)],
      ],
    });
    expect(
      await vault.query(
        "SELECT snapshot_date, van, paint_colour, cabin_colour, seats FROM vp_pit_van_daily ORDER BY 1",
      ),
    ).toEqual([
      [dayOf(0), "V1", "red", "red", "2"],
      [dayOf(1), "V1", "blue", "blue", "3"],
    ]);
  }));

test("a key that its link holds twice fails the bridge, which then writes nothing", () => {
  const links = { twin: { hubs: { a: "van", b: "van" }, sources: { vans: { a: ["van"], b: ["colour"] } } } };
  return TestVault.use(
    { ...model, links, bridges: { twin: { hub: "van", links: ["twin"], snapshots } } },
    {},
    async (vault) => {
      clockOf(vault)(2);
      await vault.load(twoVans);
      await vault.query("INSERT INTO lnk_twin SELECT * FROM lnk_twin");
      const { tasks } = await vault.tryLoad({ vans: [] });
      expect(tasks.find(({ name }) => name === "TASK_LOAD_BDG_TWIN")!.error).toContain("stored twice");
      expect(await vault.query("SELECT COUNT(*) FROM bdg_twin_daily")).toEqual([["4"]]);
    },
  );
});

describe("a bridge over a link that has one hub in two roles", () => {
  const staff = (first: unknown) => ({
    sources: { staff: { appliedAt: "at", columns: { id: "varchar", boss: "varchar", team: "varchar", at: "date" } } },
    hubs: { person: { keys: ["id"] }, team: { keys: ["team"] } },
    links: {
      reports: { hubs: { worker: "person", boss: "person" }, sources: { staff: { worker: ["id"], boss: ["boss"] } } },
      member: { hubs: ["person", "team"], sources: { staff: { person: ["id"], team: ["team"] } } },
    },
    bridges: { teams: { hub: "person", links: [first, "member"], snapshots } },
  });

  test.each([
    ["reports", "BOARD"],
    [{ link: "reports", from: "boss" }, "SALES"],
  ])("that is entered as %j leads on to %s", (first, team) =>
    TestVault.use(staff(first), {}, async (vault) => {
      clockOf(vault)(1);
      await vault.load({
        staff: [
          ["ANN", "BO", "SALES", dayOf(0)],
          ["BO", null, "BOARD", dayOf(0)],
        ],
      });
      const rows = await vault.query(`
        SELECT t.team FROM bdg_teams_daily b
        JOIN hub_person w ON w.dv_hashkey_hub_person = b.dv_hashkey_hub_worker AND w.id = 'ANN'
        JOIN hub_team t ON t.dv_hashkey_hub_team = b.dv_hashkey_hub_team`);
      expect(rows).toEqual([[team]]);
    }),
  );
});

// https://docs.snowflake.com/en/user-guide/dynamic-tables/supported-queries
test("dynamic PITs and bridges can refresh incrementally, and have their lag in its largest unit", () => {
  const dynamic = { targetLag: "60 Minutes", snapshots: { ...snapshots, every: ["month"], keep: { month: 3 } } };
  const more = {
    links: { twin: { hubs: { a: "van", b: "van" }, sources: { vans: { a: ["van"], b: ["colour"] } } } },
    satellites: { ...model.satellites, twin: { kind: "effectivity", link: "twin", source: "vans" } },
    pits: { van: { ...model.pits.van, ...dynamic } },
    bridges: { twin: { hub: "van", links: ["twin"], ...dynamic } },
  };
  return TestVault.use({ ...model, ...more }, {}, async (vault) => {
    await vault.query("SHOW DYNAMIC TABLES");
    const modes = await vault.query(
      `SELECT "refresh_mode", "refresh_mode_reason", "target_lag" FROM TABLE(RESULT_SCAN(LAST_QUERY_ID()))`,
    );
    expect(modes).toEqual(Array(2).fill(["INCREMENTAL", null, "1 hour"]));
  });
});

test.each([undefined, "1 day"])("odd names and an adopted layout work with targetLag %s", (targetLag) => {
  const odd = `it's "$$;\\`;
  const adopted = {
    sources: { vans: { columns: { part: "varchar", snapshot_date: "varchar" } } },
    hubs: { [odd]: { keys: ["part"] } },
    links: {
      [odd]: {
        hubs: { a: odd, b: odd },
        sources: { vans: { a: ["part"], b: ["part"] } },
        columnNames: { hashKey: "hash_key" },
      },
    },
    satellites: {
      [odd]: { hub: odd, source: "vans", attributes: ["snapshot_date"], table: "paint" },
      held: { kind: "effectivity", link: odd, source: "vans" },
    },
    pits: { [odd]: { hub: odd, satellites: [odd], snapshots, targetLag, table: "p" } },
    bridges: { [odd]: { hub: odd, links: [odd], snapshots, targetLag, table: "b" } },
  };
  const settings = {
    hash: { format: "hex" },
    naming: { columns: { loadedAt: "loaded" }, omit: ["appliedAt", "collisionCode"] },
  };
  return TestVault.use(adopted, settings, async (vault) => {
    const goTo = clockOf(vault);
    goTo(1);
    await vault.load({ vans: [["V1", "red"]] });
    goTo(2);
    await vault.load({ vans: [["V1", "blue"]] });
    const key = expect.stringMatching(/^[0-9a-f]{40}$/);
    expect(await vault.query("SELECT * FROM vp_p_daily")).toEqual([[dayOf(1), key, "V1", "red"]]);
    expect(await vault.query("SELECT snapshot_date FROM b_daily")).toEqual([[dayOf(1)]]);
  });
});
