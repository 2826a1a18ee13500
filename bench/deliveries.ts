// A file a day is appended to the landing table, which nobody empties. Each has every key, and 4% of them have changed.
import { strictEqual } from "node:assert";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeScratch } from "../common/scratch-folder";
import { landSource } from "../operations";
import { against, table } from "./figures";
import { withVault } from "./local-vault";

const DAYS = 12;
const CHANGES_EVERY = 25;

const MODEL = {
  sources: { crm: { appliedAt: "at", columns: { id: "varchar", name: "varchar", tier: "number", at: "date" } } },
  hubs: { customer: { keys: ["id"], sources: { crm: ["id"] } } },
  satellites: { customer: { hub: "customer", source: "crm", attributes: ["name", "tier"] } },
};

function delivery(keys: number, day: number): string {
  const row = (_: unknown, key: number): string => {
    const changesOn = 2 + (key % CHANGES_EVERY);
    return `C-${key},Customer ${key},${Number(changesOn <= day)},2026-01-${String(day).padStart(2, "0")}\n`;
  };
  return `id,name,tier,at\n${Array.from({ length: keys }, row).join("")}`;
}

export async function benchDeliveries(size = 50_000): Promise<string> {
  const keys = Math.ceil(size / CHANGES_EVERY) * CHANGES_EVERY;
  const scratch = makeScratch("dv-bench-");
  const file = join(scratch.folder, "crm.csv");
  return withVault(MODEL, { paused: true }, async ({ connection, plan, run }) => {
    const load = async (
      name: string,
      landed: number,
      changes: number,
      target?: number,
    ): Promise<(string | number)[]> => {
      const started = performance.now();
      const { staged = NaN, inserted } = (await run()).tasks.find((task) => task.table === "SAT_CUSTOMER") ?? {};
      strictEqual(inserted, changes, `${name} stored a wrong number of rows.`);
      const seconds = (performance.now() - started) / 1000;
      return [name, landed, staged, against(staged, target), changes, `${seconds.toFixed(2)} s`];
    };
    const rows = [];
    for (let day = 1; day <= DAYS; day++) {
      writeFileSync(file, delivery(keys, day));
      await landSource(connection, plan, { source: "crm", file });
      const row = await load(`Day ${day}`, day * keys, day === 1 ? keys : keys / CHANGES_EVERY, keys);
      if (day === 2 || day === DAYS) rows.push(row);
    }
    rows.push(await load("Again, with nothing new", DAYS * keys, 0, 0));
    return table(["Run", "Rows in the landing table", "Staged", "Target", "Stored", "Whole run"], rows);
  }).finally(() => scratch.remove());
}
