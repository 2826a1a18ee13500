// A rebuilt vault against one that was loaded that way from the start.
import { inFullRun, IS_FULL, sampled } from "../../support/depth";
import { merged } from "../../support/models";
import { MODES } from "../../support/vault";
import { deliveries, everyKind, fewKinds, SEEDS } from "./random-vault";
import { closeWorlds, World, type Delivery } from "./world";

afterEach(closeWorlds);

async function loaded(model: object, all: readonly Delivery[]): Promise<[World, string[]]> {
  const world = await World.of(model);
  const runs = [];
  for (const [index, delivery] of all.entries()) runs.push(await world.load(`${index}`, delivery));
  return [world, runs];
}

const cases = SEEDS.flatMap((seed) => MODES.map((mode) => [mode, seed] as const));
const LOADS = 4;
const modelOf = IS_FULL ? everyKind : fewKinds;
const deliveriesOf = (seed: number, count: number): Delivery[] =>
  deliveries(seed, count).map((all) => (IS_FULL ? all : { crm: all.crm! }));

// It needs the status satellite of `everyKind`: without one, a delete leaves no trace of when its key was seen.
inFullRun.each(cases)("an undo leaves what the earlier runs loaded, in %s mode with seed %d", async (mode, seed) => {
  const all = deliveriesOf(seed, LOADS);
  const [world] = await loaded(modelOf(mode), all.slice(0, 2));
  const [before, landed] = [await world.contents(), await world.contents(["landing"])];
  const first = await world.load("2", all[2]);
  const afterFirst = await world.contents();
  await world.load("3", all[3]);

  expect((await world.undo(first)).runs).toBe(2);
  expect(await world.contents()).toEqual(before);
  await world.load("idle");
  expect(await world.contents()).toEqual(before);
  // A replay, or a delete that repeats one, leaves no trace, and may stay.
  const distinct = (rows: Record<string, string[]>): unknown =>
    Object.entries(rows).map(([name, each]) => [name, new Set(each.filter((row) => !row.includes("OP=D")))]);
  expect(distinct(await world.contents(["landing"]))).toEqual(distinct(landed));

  // The very same rows are news again.
  await world.load("2", all[2]);
  expect(await world.contents()).toEqual(afterFirst);
  expect(await world.faults()).toEqual([]);
});

const split = (model: object): object => {
  const changed = merged(model, {
    satellites: {
      profile: { attributes: ["name", "score"] },
      address: { hub: "customer", source: "crm", attributes: ["town"], splitFrom: "profile" },
      ...(IS_FULL && {
        phones: { attributes: ["kind"] },
        numbers: { kind: "multiActive", hub: "customer", source: "phones", attributes: ["phone"], splitFrom: "phones" },
      }),
    },
  });
  return changed as object;
};
const retype = {
  sources: { crm: { columns: { score: "number" } }, ...(IS_FULL && { core: { columns: { balance: "float" } } }) },
};
const CHANGES: Record<string, (model: object) => object> = {
  "another hash, a type and a split at once": (model) =>
    split(merged(model, { ...retype, vault: { hash: { algorithm: "sha256", format: "hex" } } }) as object),
  "another algorithm": (model) => merged(model, { vault: { hash: { algorithm: "md5" } } }) as object,
  "another recipe": (model) => merged(model, { vault: { hash: { recipe: "dvos" } } }) as object,
  "a type": (model) => merged(model, retype) as object,
  "a split": split,
  "a collision code": (model) =>
    merged(model, {
      sources: {
        phones: { collisionCodes: { customer: "tel" } },
        core: { collisionCodes: { account: "core" } },
        lists: { collisionCodes: { account: "core" } },
      },
    }) as object,
};
const migrations = Object.keys(CHANGES).flatMap((change) => cases.map(([mode, seed]) => [change, mode, seed] as const));

test.each(sampled(migrations, { first: 1, step: migrations.length }))(
  "%s equals a fresh load, in %s mode with seed %d",
  async (change, mode, seed) => {
    const all = deliveriesOf(seed, LOADS + 1);
    const model = CHANGES[change]!(modelOf(mode));
    const [world] = await loaded(modelOf(mode), all.slice(0, LOADS));
    const [fresh] = await loaded(model, all.slice(0, LOADS));
    expect(await world.deployer.refusals(model)).toEqual(
      expect.arrayContaining([expect.stringContaining("dv migrate")]),
    );

    // These rows wait unread. None is late, since that would make a new stream's older rows count again.
    const next = { ...all[LOADS], crm: all[LOADS]!.crm!.filter((row) => row.at(-1) === "2026-01-10") };
    await world.land(next);
    await world.migrate(model);
    expect(await world.contents()).toEqual(await fresh.contents());
    expect(await world.deployer.preview(model)).toEqual([]);

    await world.load("next");
    await fresh.load("next", next);
    expect(await world.contents(["vault", "snapshot"])).toEqual(await fresh.contents(["vault", "snapshot"]));
    expect(await world.faults()).toEqual([]);
  },
);
