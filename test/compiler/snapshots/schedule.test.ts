import { compile } from "../../../compiler/compile";
import { checkModel, requireVault } from "../../../compiler/model";
import { readStatus, runVault } from "../../../operations";
import { inMemory } from "../../../operations/scenarios/in-memory";
import { deployPlan } from "../../../operations/scenarios/sandbox";

const HOUR = 3_600_000;
const NOON = Date.parse("2096-03-02T12:00:00Z");

const modelWith = (pit: object, settings: object = {}) => ({
  vault: { name: "fleet", database: "FLEET", mode: "kappa", ...settings },
  sources: { vans: { appliedAt: "at", columns: { van: "varchar", colour: "varchar", at: "date" } } },
  hubs: { van: { keys: ["van"] } },
  satellites: { paint: { hub: "van", source: "vans", attributes: ["colour"] } },
  pits: { van: { hub: "van", satellites: ["paint"], snapshots: { from: "2096-03-01", every: ["day"] }, ...pit } },
});

async function deployed(settings?: object) {
  const plan = compile(requireVault(checkModel(modelWith({ schedule: "0 3,15 * * * UTC" }, settings), {})));
  const place = await inMemory({ threads: 1 });
  place.account.advanceClock(NOON - Date.now());
  await deployPlan(place.connection, plan);
  const query = async (statement: string) =>
    (await place.connection.execute(statement)).rows.map((row) => row.join(" "));
  return { ...place, plan, query, idle: async () => (await readStatus(place.connection, plan)).idle };
}

test("a PIT with a schedule rests while rows trickle in, and catches up on time although none land", async () => {
  const { account, connection, plan, query, idle, close } = await deployed();
  const scheduler = await account.scheduler();
  const pass = async (hours: number) => {
    // A timer's call starts the root at the scheduler's next look.
    for (const time of [hours * HOUR, 60_000]) {
      account.advanceClock(time);
      for (const { error } of await scheduler.runDue()) expect(error).toBeUndefined();
    }
    return query("SELECT snapshot_date, colour FROM VP_PIT_VAN_DAILY ORDER BY 1");
  };
  const paint = (colour: string) => query(`INSERT INTO LANDING.VANS VALUES ('V1', '${colour}', '2096-03-01')`);
  const woken = `SELECT COUNT(WAREHOUSE_SIZE) FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(RESULT_LIMIT => 10000))
    WHERE WAREHOUSE_NAME = 'FLEET_FLEET_SNAPSHOTS_WH'`;
  try {
    await paint("red");
    expect(await pass(1)).toEqual(["2096-03-01 red"]);
    const before = await query(woken);
    await paint("blue");
    expect([await pass(1), await query(woken)]).toEqual([["2096-03-01 red"], before]);
    expect(await pass(1)).toEqual(["2096-03-01 blue"]);
    expect(await pass(12)).toEqual(["2096-03-01 blue", "2096-03-02 blue"]);

    await paint("green");
    await runVault(connection, plan);
    expect(await pass(0)).toEqual(["2096-03-01 green", "2096-03-02 green"]);

    expect(await idle()).toEqual([]);
    await query("ALTER TASK UTILITIES.TASK_TICK_PIT_VAN SUSPEND");
    expect(await idle()).toEqual(["TASK_TICK_PIT_VAN"]);
  } finally {
    await close();
  }
});

test("a paused vault's timer is paused too", async () => {
  const { account, idle, close } = await deployed({ paused: true });
  const found = [await (await account.scheduler()).upcoming(), await idle()];
  await close();
  expect(found).toEqual([[], []]);
});

test.each([
  [{ schedule: "10 seconds" }, "is not from 1 minute to 8 days"],
  [{ schedule: "1 hour", targetLag: "1 hour" }, "takes no `schedule`"],
])("%j is refused", (pit, message) => {
  expect(() => requireVault(checkModel(modelWith(pit), {}))).toThrow(message);
});
