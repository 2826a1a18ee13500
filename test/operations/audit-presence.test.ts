import { audit, auditedTables } from "../../operations/audit";
import { TestVault } from "../support/vault";

const MODEL = `
sources:
  moves: {appliedAt: at, deletedWhen: "op = 'D'", columns: {van: varchar, depot: varchar, op: varchar, at: date}}
hubs:
  van: {keys: [van]}
  depot: {keys: [depot]}
links:
  base: {hubs: [van, depot], sources: {moves: {van: [van], depot: [depot]}}}
satellites:
  based: {kind: effectivity, link: base, source: moves, drivingKey: [van]}
  visited: {kind: effectivity, link: base, source: moves}
  link_status: {kind: status, link: base, source: moves}
  van_status: {kind: status, hub: van, source: moves}
`;

let vault: TestVault;
beforeAll(async () => {
  vault = await TestVault.deploy(MODEL);
  await vault.load({
    moves: [
      ["V1", "North", "U", "2026-01-01"],
      ["V1", "North", "D", "2026-01-04"],
      ["V2", "North", "U", "2026-01-01"],
      ["V2", "South", "U", "2026-01-02"],
    ],
  });
});
afterAll(() => vault.close());

async function disagreements(): Promise<string[]> {
  const findings = await audit(vault.connection, vault.plan, auditedTables(vault.plan.vault));
  return findings.map(({ severity, table, message, count }) => `${severity} ${table} ${count}: ${message}`);
}

test.each([
  ["SELECT 1", []],
  [
    "DELETE FROM SAT_BASED WHERE DAY(DV_APPLIED_TIMESTAMP) = 4",
    [
      "error SAT_BASED 1: it disagrees with SAT_LINK_STATUS: a deleted relationship is open",
      "error SAT_BASED 1: it disagrees with SAT_VAN_STATUS: a deleted key has an open relationship",
    ],
  ],
  [
    "DELETE FROM SAT_LINK_STATUS WHERE DV_STATUS = 'D'",
    ["error SAT_VISITED 1: it disagrees with SAT_LINK_STATUS: a present relationship is closed"],
  ],
])("after %s the audit finds %j", async (fault, expected) => {
  await vault.query("BEGIN TRANSACTION");
  await vault.query(fault);
  const found = await disagreements();
  await vault.query("ROLLBACK");
  expect(found).toEqual(expected);
});

test("a delete of another partner, which both satellites take rightly, is only a warning", async () => {
  await vault.load({
    moves: [
      ["V2", "North", "D", "2026-01-05"],
      ["V3", "North", "U", "2026-01-05"],
      ["V3", "East", "D", "2026-01-06"],
    ],
  });
  expect(await disagreements()).toEqual([
    expect.stringMatching(/^warning SAT_BASED 2: .*SAT_VAN_STATUS.*another partner/),
  ]);
});
