// The time of a migration and of an undo, at a tenth of the size and at the whole. It should be linear in the rows.
import { compile } from "../compiler/compile";
import { checkModel, requireVault } from "../compiler/model";
import { migrateVault, undoRuns } from "../operations";
import { numbers } from "../operations/verify/benchmarks/timed-vault";
import { withVault } from "./local-vault";

const DAYS = 5;

const MODEL = {
  sources: { crm: { appliedAt: "at", columns: { id: "varchar", name: "varchar", score: "number", at: "date" } } },
  hubs: { customer: { keys: ["id"] } },
  satellites: { customer: { hub: "customer", source: "crm", attributes: ["name", "score"] } },
};

const MIGRATIONS = {
  "migrate, to SHA-256": { ...MODEL, vault: { hash: { algorithm: "sha256" } } },
  "migrate, a split": {
    ...MODEL,
    vault: {},
    satellites: {
      name: { hub: "customer", source: "crm", attributes: ["name"], splitFrom: "customer" },
      score: { hub: "customer", source: "crm", attributes: ["score"], splitFrom: "customer" },
    },
  },
};

/** Every key changes each day, so the satellite gets `rows` rows. The landing table holds the last delivery. */
function secondsAt(rows: number): Promise<Map<string, number>> {
  return withVault(MODEL, {}, async ({ connection, plan, run }) => {
    let runId = "";
    for (let day = 1; day <= DAYS; day++) {
      await connection.execute(`
        INSERT OVERWRITE INTO LANDING.CRM
        SELECT 'C-' || n, 'Customer ' || n, ${day}, '2026-01-0${day}'::DATE FROM ${numbers(rows / DAYS)}`);
      ({ runId } = await run());
    }
    const seconds = new Map<string, number>();
    const time = async (name: string, work: () => Promise<unknown>): Promise<void> => {
      const started = performance.now();
      await work();
      seconds.set(name, (performance.now() - started) / 1000);
    };
    await time("undo", () => undoRuns(connection, plan, { runId }));
    await undoRuns(connection, plan, { runId, revert: true });

    // The deployment takes the same time at any size, so it is left out. Without one, only the gate has to open again.
    const reporter = { progress: () => {}, activity: () => {}, warn: () => {} };
    for (const [name, model] of Object.entries(MIGRATIONS)) {
      const next = compile(
        requireVault(checkModel({ ...model, vault: { name: "bench", database: "BENCH", ...model.vault } })),
      );
      await time(name, () => migrateVault(connection, next, { reporter }));
      await migrateVault(connection, next, { reporter, revert: true });
      await connection.execute("UPDATE UTILITIES.DV_GATE SET STATE = 'open'");
    }
    return seconds;
  });
}

export async function benchRebuild(rows = 5_000_000): Promise<string> {
  const [small, large] = [await secondsAt(rows / 10), await secondsAt(rows)];
  const lines = [...large].map(([name, seconds]) => {
    const atTenth = small.get(name) ?? NaN;
    return `| ${name} | ${atTenth.toFixed(1)} s | ${seconds.toFixed(1)} s | ${(seconds / atTenth).toFixed(1)} |`;
  });
  const heading = `| Work | ${(rows / 10).toLocaleString("en")} rows | ${rows.toLocaleString("en")} rows | Ratio, where 10 is linear |`;
  return [heading, "| --- | --- | --- | --- |", ...lines].join("\n");
}
