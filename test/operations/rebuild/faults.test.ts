// A fault before each statement of a migration and of an undo, also inside their blocks and the deployment.
// DV_TEST_FAULTS=all tries every one that leaves another state, and a number so many. Each is followed by the same command, or by a revert.
import fc from "fast-check";
import { IS_FULL, sampled } from "../../support/depth";
import { closeWorlds, SHA256, tiny, World } from "./world";

afterEach(closeWorlds);

const FAULTS = process.env.DV_TEST_FAULTS ?? (IS_FULL ? "12" : "1");
const SEED = Number(process.env.DV_TEST_SEED ?? 1);
/** After any other statement, a kill leaves exactly what it would have left before it. */
const LEAVES_A_TRACE = /^\s*(INSERT|UPDATE|DELETE|CREATE|ALTER|DROP|GRANT|COMMENT|COMMIT)\b(?![^\n]*DV_REBUILD_WORK)/;
const ROLES = ["vault", "sightings", "landing"];

/** Gives the statements that the work has sent. From the one at `place` on, none arrives but a rollback. */
async function killedAt(world: World, place: number, work: () => Promise<unknown>): Promise<string[]> {
  const sent: string[] = [];
  const stop = world.deployer.account.observe({
    beforeStatement({ sql }) {
      if (sent.push(sql) > place && !/^\s*ROLLBACK/.test(sql)) throw new Error("Killed");
    },
  });
  await work().catch((error: unknown) => (sent.length > place ? undefined : Promise.reject(error)));
  stop();
  await world.sql("ROLLBACK");
  return sent;
}

interface Subject {
  readonly models: readonly [before: object, after: object];
  run(world: World, runId: string, revert: boolean): Promise<unknown>;
}

const migrated = tiny({ ...SHA256, sources: { crm: { columns: { tier: "number" } } } });
const SUBJECTS: Record<string, Subject> = {
  migrate: { models: [tiny(), migrated], run: (world, _, revert) => world.migrate(migrated, { revert }) },
  undo: { models: [tiny(), tiny()], run: (world, runId, revert) => world.undo(runId, { revert }) },
};

test.each(process.env.DV_TEST_FAULTS ? Object.keys(SUBJECTS) : sampled(Object.keys(SUBJECTS), { first: 1 }))(
  "%s is finished or reverted, wherever it is killed",
  async (name) => {
    const { models, run } = SUBJECTS[name]!;
    const world = await World.of(models[0]);
    await world.load("good", { crm: [["c1", "Ann", "01", "2026-01-01"]] });
    const runId = await world.load("bad", {
      crm: [
        ["c1", "Bo", "2", "2026-01-02"],
        ["c2", "Cy", "2", "2026-01-02"],
      ],
    });
    const before = await world.contents(ROLES);
    const statements = await killedAt(world, Infinity, () => run(world, runId, false));
    const after = await world.contents(ROLES);
    expect(after).not.toEqual(before);

    const expectWhole = async (contents: typeof before, model: object): Promise<void> => {
      expect(await world.contents(ROLES)).toEqual(contents);
      expect(await world.values("SELECT STATE FROM SHOP.UTILITIES.DV_GATE")).toEqual(["open"]);
      expect((await world.sql.records("SHOW TASKS LIKE 'TASK_DV_LOAD_ROOT' IN DATABASE SHOP"))[0]?.state).toBe(
        rootState,
      );
      expect(world.model).toEqual(model);
    };
    const rootState = (await world.sql.records("SHOW TASKS LIKE 'TASK_DV_LOAD_ROOT' IN DATABASE SHOP"))[0]?.state;
    const reverting = await killedAt(world, Infinity, () => run(world, runId, true));
    await expectWhole(before, models[0]);

    // The sample starts with the statement that follows the first swap.
    const everyPlace = statements.flatMap((sql, place) => (LEAVES_A_TRACE.test(sql) ? place + 1 : []));
    const halfway = statements.findIndex((sql) => sql.includes("SWAP WITH")) + 1;
    const sample = fc.sample(fc.noBias(fc.nat(statements.length - 1)), { seed: SEED, numRuns: Number(FAULTS) || 1 });
    for (const [turn, place] of (FAULTS === "all" ? everyPlace : [halfway, ...sample.slice(1)]).entries()) {
      await killedAt(world, place, () => run(world, runId, false));
      if (FAULTS === "all") process.stderr.write(`${name}: ${turn + 1} of ${everyPlace.length}\n`);
      if ((await world.values("SELECT STATE FROM SHOP.UTILITIES.DV_GATE"))[0] === "open") {
        expect([before, after]).toContainEqual(await world.contents(ROLES));
      } else {
        await expect(world.deployer.run()).rejects.toThrow();
      }
      if (place === halfway) {
        await expect(world.deployer.up(models[1])).rejects.toThrow(`dv ${name}`);
        await expect(world.deployer.script(models[0])).rejects.toThrow("did not finish");
      }
      if ((turn + SEED) % 2 === 1) {
        await run(world, runId, false);
        await expectWhole(after, models[1]);
      }
      // A revert can be killed too.
      if (turn % 3 === 0) await killedAt(world, (place * 7) % reverting.length, () => run(world, runId, true));
      await run(world, runId, true);
      await expectWhole(before, models[0]);
    }
    expect(await world.deployer.preview(models[0])).toEqual([]);
    await world.load("next");
    expect(await world.contents(ROLES)).toEqual(before);
  },
  FAULTS === "all" ? 7_200_000 : undefined,
);
