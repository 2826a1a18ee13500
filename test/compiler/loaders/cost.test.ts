// What a load costs, as Snowflake's own query history shows it.
import { MODES, TestVault } from "../../support/vault";

const columns = { id: "varchar", depot: "varchar", colour: "varchar", at: "date" };
const on = (source: string, more: object): object => ({ hub: "van", source, ...more });
const MODEL = {
  sources: {
    vans: { appliedAt: "at", extract: "full", columns },
    other: { appliedAt: "at", columns },
    red: {
      query: "SELECT h.id, s.colour = 'red' AS is_red FROM hub_van h JOIN vc_sat_van s USING (dv_hashkey_hub_van)",
      columns: { id: "varchar", is_red: "boolean" },
    },
  },
  hubs: { van: { keys: ["id"] }, depot: { keys: ["depot"] }, other: { keys: ["id"], sources: { other: ["id"] } } },
  links: { base: { hubs: ["van", "depot"], sources: { vans: { van: ["id"], depot: ["depot"] } } } },
  satellites: {
    van: on("vans", { attributes: ["colour"] }),
    colours: on("vans", { kind: "multiActive", attributes: ["colour"] }),
    events: on("vans", { kind: "nonHistorized", attributes: ["colour"] }),
    alive: on("vans", { kind: "status" }),
    base: { kind: "effectivity", link: "base", source: "vans", drivingKey: ["van"] },
    red: on("red", { attributes: ["is_red"] }),
  },
  pits: {
    van: { hub: "van", satellites: ["van"], snapshots: { from: "2026-01-01", to: "2026-01-09", every: ["day"] } },
  },
};

const delivery = (day: number): string[][] => [
  ["A", `D${day}`, `colour ${day}`, `2026-01-0${day}`],
  ["B", "D", "red", `2026-01-0${day}`],
  [`NEW${day}`, "D", "red", `2026-01-0${day}`],
];

type Counts = Record<string, { all: number; onWarehouse: number }>;

/** By table, the statements that its loader sends in one more run. */
async function statementsOfRun(vault: TestVault): Promise<Counts> {
  const count = async (): Promise<(string | null)[][]> =>
    vault.query(`
      SELECT SUBSTR(QUERY_TAG, 11), COUNT_IF(QUERY_TYPE NOT IN ('EXECUTE_IMMEDIATE', 'UNKNOWN')), COUNT(WAREHOUSE_SIZE)
      FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 10000))
      WHERE STARTSWITH(QUERY_TAG, 'TASK_LOAD_') GROUP BY 1`);
  const before = new Map((await count()).map(([table, ...counts]) => [table, counts.map(Number)]));
  expect((await vault.run()).status).toBe("succeeded");
  const since = (await count()).map(([table, all, onWarehouse]) => {
    const [earlier = 0, earlierOnWarehouse = 0] = before.get(table!) ?? [];
    return [table, { all: Number(all) - earlier, onWarehouse: Number(onWarehouse) - earlierOnWarehouse }];
  });
  return Object.fromEntries(since);
}

test.each(MODES)("in %s mode a loader reads each row once, in few statements, and is free when idle", async (mode) => {
  await TestVault.use(MODEL, { mode }, async (vault) => {
    await vault.load({ vans: delivery(1) });
    await vault.land({ vans: delivery(2) });
    const busy = await statementsOfRun(vault);
    const limits = {
      HUB_VAN__VANS: 7,
      LNK_BASE: 7,
      SAT_VAN: 10,
      SAT_COLOURS: 14,
      SAT_EVENTS: 14,
      SAT_ALIVE: 14,
      SAT_BASE: 14,
    };
    for (const [table, limit] of Object.entries(limits)) {
      const { all, onWarehouse } = busy[table] ?? busy[table.replace("__VANS", "")]!;
      expect({ table, isWithin: onWarehouse > 0 && all <= limit }).toEqual({ table, isWithin: true });
    }
    const lastStaged = `SELECT DISTINCT STAGED FROM UTILITIES.DV_LOAD_LOG WHERE SOURCE = 'VANS'
      QUALIFY LOAD_TIMESTAMP = MAX(LOAD_TIMESTAMP) OVER ()`;
    expect(await vault.query(lastStaged)).toEqual([["3"]]);

    await vault.land({ other: delivery(1) });
    const awake = Object.entries(await statementsOfRun(vault)).filter(([, { onWarehouse }]) => onWarehouse > 0);
    expect(awake.map(([table]) => table)).toEqual(["HUB_OTHER"]);
    expect(await vault.query(lastStaged)).toEqual([["0"]]);
    const logged = "SELECT COUNT(*), MAX(STATUS) FROM UTILITIES.DV_LOAD_LOG WHERE TARGET = 'PIT_VAN'";
    expect(await vault.query(logged)).toEqual([["3", "succeeded"]]);

    await vault.query("DELETE FROM PIT_VAN_DAILY");
    await vault.load({ other: delivery(2) });
    expect(await vault.query("SELECT COUNT(DISTINCT SNAPSHOT_DATE) FROM PIT_VAN_DAILY")).toEqual([["9"]]);
  });
});

describe("in standard mode, what is stored is what reading the whole table stores", () => {
  const model = (capture?: string): object => ({
    sources: { vans: { appliedAt: "at", extract: "full", badRows: "quarantine", capture, columns } },
    hubs: { van: MODEL.hubs.van },
    satellites: { van: MODEL.satellites.van, colours: MODEL.satellites.colours, alive: MODEL.satellites.alive },
  });
  const row = (id: string, colour: string, day: number): string => `('${id}', 'D', '${colour}', '2026-01-0${day}')`;
  const insert = (...rows: string[]): string => `INSERT INTO LANDING.VANS VALUES ${rows.join()}`;
  const steps = [
    insert(row("A", "red", 1), row("B", "red", 1), row("A", "red", 5), row("B", "red", 5), row("B", "blue", 5)),
    `${insert(row("A", "green", 3))} -- a late row`,
    `${insert(row("C", "red", 5))} -- one more row of an extract`,
    "UPDATE LANDING.VANS SET COLOUR = 'pink' WHERE ID = 'C'",
    "DELETE FROM LANDING.VANS WHERE ID = 'B' AND COLOUR = 'red' AND DAY(AT) = 5",
    `CREATE OR REPLACE TABLE LANDING.VANS AS SELECT ID, DEPOT, 'grey'::VARCHAR AS COLOUR, AT + 2 AS AT FROM LANDING.VANS WHERE DAY(AT) = 5`,
    insert(row("A", "black", 8)),
  ];

  test("after late rows, mended rows, deleted rows, and a table that was replaced", async () => {
    const history = (capture?: string): Promise<unknown[]> =>
      TestVault.use(model(capture), {}, async (vault) => {
        const seen = [];
        for (const step of steps) {
          await vault.query(step);
          seen.push(step, (await vault.run()).status);
          for (const [table, value] of [
            ["VAN", "COLOUR"],
            ["COLOURS", "COLOUR"],
            ["ALIVE", "DV_STATUS"],
          ]) {
            const rows = await vault.query(`SELECT h.ID || DAY(s.DV_APPLIED_TIMESTAMP) || s.${value}
              FROM VH_SAT_${table} s JOIN HUB_VAN h USING (DV_HASHKEY_HUB_VAN) ORDER BY 1`);
            seen.push(rows.join(" "));
          }
        }
        return seen;
      });
    const whole = await history("scan");
    expect(whole.at(-3)).toBe("A1red A3green A5red A7grey A8black B1red B5blue B7grey C5pink C7grey");
    expect(await history()).toEqual(whole);
  });
});

test("keepLogs forgets old runs, but for each loader's last", async () => {
  const model = {
    sources: { vans: { ...MODEL.sources.other, capture: "scan" } },
    hubs: { van: { keys: ["id"], sources: { vans: ["id"] } } },
  };
  await TestVault.use(model, { keepLogs: "30 days" }, async (vault) => {
    for (const day of [1, 2, 3]) await vault.load({ vans: delivery(day) });
    const tables = ["DV_RUNS", "DV_LOAD_LOG", "DV_RECONCILIATION"].map((name) => `UTILITIES.${name}`);
    const runsIn = async (): Promise<unknown[]> => {
      const counts = tables.map((table) => `(SELECT COUNT(DISTINCT RUN_ID) FROM ${table})`);
      return (await vault.query(`SELECT ${counts.join()}`))[0]!;
    };
    expect(await runsIn()).toEqual(["3", "3", "3"]);
    for (const table of tables)
      await vault.query(`UPDATE ${table} SET LOAD_TIMESTAMP = DATEADD(DAY, -31, LOAD_TIMESTAMP)`);
    await vault.load({ vans: [] });
    expect(await runsIn()).toEqual(["2", "2", "0"]);
  });
});
