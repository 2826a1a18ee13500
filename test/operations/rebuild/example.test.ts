// The example has what the random vault lacks: derived sources, bridges, marts, a reference with history and personal columns.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { landSource } from "../../../operations";
import { inFullRun } from "../../support/depth";
import { merged } from "../../support/models";
import { closeWorlds, World } from "./world";

afterEach(closeWorlds);

const EXAMPLE = join(__dirname, "../../../stacks/example");

async function loadDay(world: World, day: string): Promise<string> {
  for (const name of readdirSync(join(EXAMPLE, "data", day))) {
    const options = { source: name.replace(".csv", ""), file: join(EXAMPLE, "data", day, name) };
    await landSource(world.connection, world.plan, options);
  }
  return world.load(day);
}

inFullRun("the example is undone to its first day, and then takes another hash and its second day", async () => {
  const model = merged(parse(readFileSync(join(EXAMPLE, "vault.yaml"), "utf8")), {
    vault: { database: "SHOP", mode: "standard", tenant: "default" },
  });
  const world = await World.of(model as object);
  const counts = async (): Promise<unknown> =>
    Object.entries(await world.contents()).map(([name, rows]) => [name, rows.length]);
  await loadDay(world, "2026-03-02");
  const first = await world.contents();
  const second = await loadDay(world, "2026-03-03");
  const whole = await counts();

  await world.undo(second);
  expect(await world.contents()).toEqual(first);
  await world.migrate(merged(model, { vault: { hash: { algorithm: "md5", format: "hex" } } }) as object);
  await loadDay(world, "2026-03-03");
  expect(await counts()).toEqual(whole);
  expect(await world.faults()).toEqual([]);
});
