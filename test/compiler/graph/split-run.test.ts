import type { RunReport } from "../../../operations/runs/report";
import { MODES, TestVault } from "../../support/vault";

// Small limits make a small vault need relays and several graphs.
jest.mock("../../../compiler/graph/limits", () => ({ MOST_TASKS: 10, MOST_NEIGHBOURS: 4 }));

const NUMBERS = [1, 2, 3, 4, 5, 6, 7, 8];
const source = { appliedAt: "at", columns: { id: "varchar", x: "varchar", at: "date" } };
const model = {
  sources: { vans: source, bikes: source },
  hubs: { van: { keys: ["id"] }, bike: { keys: ["id"] } },
  satellites: {
    ...Object.fromEntries(NUMBERS.map((n) => [`van${n}`, { hub: "van", source: "vans", attributes: ["x"] }])),
    bike: { hub: "bike", source: "bikes", attributes: ["x"] },
  },
};
const VAN_TABLES = NUMBERS.map((n) => `SAT_VAN${n}`);
const everyRow = [...VAN_TABLES, "SAT_BIKE"]
  .map((table) => `SELECT dv_load_timestamp FROM VH_${table}`)
  .join(" UNION ALL ");

const tablesThat = ({ tasks }: RunReport, outcome: string) =>
  tasks.flatMap(({ table, status }) => (table && status === outcome ? table : [])).sort();

test.each(MODES)("in %s mode, split graphs share a load time, and a failure stops only what depends on it", (mode) =>
  TestVault.use(model, { mode, concurrency: 1 }, async (vault) => {
    expect(vault.plan.graphs.length).toBeGreaterThan(2);
    await vault.load({ vans: [["V1", "a", "2026-01-01"]], bikes: [["B1", "a", "2026-01-01"]] });
    expect(await vault.query(`SELECT COUNT(*), COUNT(DISTINCT dv_load_timestamp) FROM (${everyRow})`)).toEqual([
      ["9", "1"],
    ]);

    const report = await vault.tryLoad({
      vans: [
        ["V1", "b", "2026-01-02"],
        ["V2", "b", null],
      ],
      bikes: [["B1", "b", "2026-01-02"]],
    });
    expect(report.status).toBe("failed");
    expect(["failed", "skipped", "succeeded"].map((outcome) => tablesThat(report, outcome))).toEqual([
      ["HUB_VAN"],
      VAN_TABLES,
      ["HUB_BIKE", "SAT_BIKE"],
    ]);
    expect(await vault.query(`SELECT COUNT(*) FROM (${everyRow})`)).toEqual([["10"]]);
  }),
);
