// What each kind of loader sends, by the query history, and how long its task is.
import { strictEqual } from "node:assert";
import { sectionsOf } from "../compiler/deployment";
import { allTables } from "../compiler/graph/dependencies";
import { readCost, type TaskUsage } from "../operations";
import { EVERY_KIND, INSERTED_PER_HUNDRED, extract } from "../operations/verify/benchmarks/growth";
import { against, table } from "./figures";
import { type LocalVault, withVault } from "./local-vault";

const TARGETS: Readonly<Record<string, { statements: number; lines?: number }>> = {
  HUB_CUSTOMER: { statements: 7, lines: 70 },
  LNK_VISIT: { statements: 7 },
  SAT_STANDARD: { statements: 10, lines: 180 },
};
const OTHER_KINDS = 14;

const { satellites } = EVERY_KIND;
const MODEL = {
  ...EVERY_KIND,
  satellites: { ...satellites, standard: { ...satellites.standard, attributes: ["shop", "region"] } },
};

export function benchStatements(): Promise<string> {
  return withVault(MODEL, { paused: true }, async (vault) => {
    const { connection, plan } = vault;
    await connection.execute(extract(100, 1));
    await vault.run();
    await connection.execute("TRUNCATE TABLE LANDING.CRM");
    await connection.execute(extract(100, 2));
    const [changed, idle] = [await countRun(vault, true), await countRun(vault, false)];
    const rows = allTables(plan.vault)
      .filter(({ table }) => table in INSERTED_PER_HUNDRED)
      .map((owner) => {
        const task = `TASK_LOAD_${owner.table}`;
        const [definition = ""] =
          sectionsOf(plan, owner).find(({ heading }) => heading === `Task ${task}`)?.statements ?? [];
        const [statements, woken] = [changed(task, "statements"), idle(task, "warehouseStatements")];
        const lines = definition.split("\n").length;
        const target = TARGETS[owner.table];
        strictEqual(statements > 0, true, `The query history has no statement of ${task}.`);
        return [
          `\`${owner.table}\``,
          ...[statements, against(statements, target?.statements ?? OTHER_KINDS)],
          ...[woken, against(woken, 0)],
          ...[lines, against(lines, target?.lines)],
        ];
      });
    return table(["Loader", "Statements", "Target", "Idle, on a warehouse", "Target", "Lines", "Target"], rows);
  });
}

type Count = keyof Pick<TaskUsage, "statements" | "warehouseStatements">;

async function countRun(vault: LocalVault, hasChanges: boolean): Promise<(task: string, count: Count) => number> {
  const read = async (): Promise<ReadonlyMap<string, TaskUsage>> =>
    new Map((await readCost(vault.connection, vault.plan)).loaders.map((usage) => [usage.task, usage]));
  const before = await read();
  const { tasks } = await vault.run();
  for (const [name, share] of Object.entries(INSERTED_PER_HUNDRED)) {
    const inserted = tasks.find((task) => task.table === name)?.inserted;
    strictEqual(inserted, hasChanges ? share : 0, `${name} took a wrong number of rows.`);
  }
  const after = await read();
  return (task, count) => (after.get(task)?.[count] ?? 0) - (before.get(task)?.[count] ?? 0);
}
