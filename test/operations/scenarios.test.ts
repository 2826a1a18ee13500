import { readFileSync } from "node:fs";
import { join } from "node:path";
import { difference } from "../../operations/scenarios/compare";
import type { Written } from "../../operations/scenarios/values";
import { parseDataType } from "../../syntax/data-types";
import { scratchFolders } from "../support/dv";
import { shop } from "./shop";

const folder = scratchFolders();

async function runScenario(text: string, ...flags: string[]) {
  const project = folder(shop());
  return project.dv("test", project.write("cases.yaml", text), ...flags);
}

test("counts each case and mode, and shows how the rows differ", async () => {
  const { status, stdout } = await runScenario(
    `model: vault.yaml
cases:
  - name: right
    steps:
      - load: {crm: [{id: 007, at: 2026-01-01}]}
      - {query: "SELECT id FROM HUB_CUSTOMER WHERE id IS NOT NULL", rows: [["007"]]}
  - name: wrong
    modes: [standard]
    steps:
      - load: {crm: [[C1, gold, 2026-01-01], [C2, "", 2026-01-01]]}
      - {query: SELECT tier FROM VC_SAT_PROFILE, rows: [[gold], [null]]}`,
    "--json",
  );
  const { passed, failed, cases } = JSON.parse(stdout);
  expect([status, passed, failed]).toEqual([1, 2, 1]);
  expect(cases.map((c: Record<string, string>) => `${c.name} ${c.mode} ${c.status}`)).toEqual([
    "right standard passed",
    "right kappa passed",
    "wrong standard failed",
  ]);
  expect(cases[2].message).toMatch(/^Step 2 \(.*cases.yaml:11\)[^]*missing +NULL\nunexpected +""\nas expected +gold/);
});

test.each([
  ["{load: {crm: [[null, a, 2026-01-01]]}}", /The run failed:[^]*NULL_KEY/],
  ["{load: {crm: [[null, a, 2026-01-01]]}, fails: [NULL_KEY, CONFLICT]}", /its errors lack "CONFLICT"/],
  ["{load: {crm: []}, fails: [NULL_KEY]}", /should have failed/],
  ["{load: {crm: [[C1, a, 2026-01-01]]}, warns: [SUPERSEDED]}", /should have warned of "SUPERSEDED"/],
  ["{load: {crm: [[C1, a, 2926-01-01]]}, warns: [FUTURE_APPLIED, SUPERSEDED]}", /warnings lack "SUPERSEDED"/],
  ["{load: {crm: [[C1, a, 2926-01-01]]}, warns: []}", /should not have warned[^]*FUTURE_APPLIED/],
  ["{load: {cmr: []}}", /No source is named "cmr". Did you mean "crm"/],
  ["{load: {crm: [[C1]]}}", /Row 1 of crm has 1 value, but the source has 3 columns/],
  ["{load: {crm: [[C1, a, 2026-01-01], [C2, a, soon]]}}", /rows of crm cannot be landed[^]*Row 2 has "soon" for AT/],
  ["{load: {crm: [{teir: a}]}}", /Did you mean "TIER"/],
])("the step %s fails its case", async (step, message) => {
  const { status, stdout } = await runScenario(`cases: [{name: a, steps: [${step}]}]`, "--mode", "standard");
  expect([status, stdout]).toEqual([1, expect.stringMatching(message)]);
});

test("reports all faults of a file at once, with their lines", async () => {
  const { status, stderr } = await runScenario(`cases:
  - name: a
    modes: [batch]
    steps:
      - query: SELECT 1
      - laod: {}
      - {query: SELECT 1, row: []}`);
  expect(status).toBe(1);
  expect(stderr).toMatch(/:3: .*modes[^]*:5: .*rows[^]*:6: .*Did you mean "load"[^]*:7: .*Did you mean "rows"/);
});

test.each<[string, string, Written, boolean]>([
  ["number(9,2)", "4.50", "4.5", true],
  ["number", "5", "5.4", false],
  ["number", "12345678901234567890", "12345678901234567891", false],
  ["float", "0.1", "1e-1", true],
  ["float", "inf", ".inf", true],
  ["varchar", "1.0", "1", false],
  ["varchar", "", null, false],
  ["boolean", "true", "TRUE", true],
  ["date", "2026-01-01", "2026-01-01 12:00", false],
  ["time", "08:05:00", "8:05", true],
  ["timestamp_ntz", "2026-01-10T00:00:00", "2026-01-10", true],
  ["timestamp_ntz", "2026-03-02T00:00:00", "2026-02-30", false],
  ["timestamp_ntz", "2026-01-01T00:00:00.000001", "2026-01-01", false],
  ["timestamp_tz", "2026-01-01T01:00:00+01:00", "2026-01-01", true],
  ["binary", "0AFF", "0aff", true],
  ["variant", '{"a":1,"b":["x"]}', { b: ["x"], a: "1.0" }, true],
  ["variant", '"1"', "1", false],
])("as a %s, %j and %j are the same: %s", (type, cell, written, same) => {
  const result = { columns: [{ name: "A", type: parseDataType(type) }], rows: [[cell]] };
  expect(difference(result, [[written]]) === undefined).toBe(same);
});

test("a row that comes twice must be expected twice", () => {
  const result = { columns: [{ name: "A", type: parseDataType("varchar") }], rows: [["x"], ["x"]] };
  expect(difference(result, [["x"]])).toMatch(/Expected 1 row, and got 2/);
});

test("the manual's scenario passes", async () => {
  const sample = /```yaml\n(.*?)```/s.exec(readFileSync(join(__dirname, "../../docs/testing.md"), "utf8"))![1]!;
  expect(await runScenario(sample)).toMatchObject({ status: 0, stdout: expect.stringContaining("3 passed, 0 failed") });
});

test("a case makes the tables that are somebody else's, takes every type, and alerts nobody", async () => {
  const { stdout } = await runScenario(`cases:
  - name: types
    model:
      vault: {name: a, database: A, ddl: external, roles: {reader: R}, alerts: {webhook: {integration: CHAT}}}
      sources:
        s:
          table: RAW.APP.T
          capture: append
          appliedAt: at
          columns: {k: number, at: timestamp_tz, b: binary, v: variant, f: float, t: time, yes: boolean}
      hubs: {h: {keys: [k], sources: {s: [k]}}}
      satellites: {s: {hub: h, source: s, attributes: [b, v, f, t, yes]}}
    steps:
      - load: {s: [[1, 2026-01-01 01:00+01:00, 0aff, {a: [1, x, &two "2"], zip: '10115', <<: {b: "true"}, c: *two}, .inf, 08:00, true]]}
      - query: SELECT dv_applied_timestamp, b, v, v:a[0] + 1, f, t, yes FROM VC_SAT_S
        rows: [[2026-01-01, 0AFF, '{"a": [1, "x", "2"], "zip": "10115", "b": "true", "c": "2"}', 2, inf, "08:00:00", true]]`);
  expect(stdout).toContain("2 passed, 0 failed");
});
