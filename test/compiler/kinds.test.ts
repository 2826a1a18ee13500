import { hashdiffCheck } from "../../compiler/audit/hashes";
import { duplicates } from "../../compiler/audit/structure";
import { SATELLITE_KINDS } from "../../compiler/kinds";
import { requireAttributes, satelliteKind } from "../../compiler/kinds/satellite";
import { columnId, lineageOf } from "../../compiler/lineage";
import { Payload } from "../../compiler/loaders/payload";
import { storedTwice } from "../../compiler/loaders/read-back";
import { satelliteRows } from "../../compiler/loaders/satellite-rows";
import { checkModel } from "../../compiler/model";
import { and, columnOf, sql } from "../../compiler/sql";
import { audit } from "../../operations/audit";
import { MODES, TestVault } from "../support/vault";

/** Keeps each key's attributes as they first were. */
const firstVersion = satelliteKind({
  name: "firstVersion",
  title: "Satellite, first version",
  modelKeys: ["attributes"],
  ownColumns: [],
  hasAttributes: true,
  hasTimeline: false,
  storesSets: false,
  storesEvents: false,
  recordsPresence: false,
  barsPit: false,
  check: requireAttributes,
  advise: () => {},
  loader(load, table) {
    const { screen, parentKey, usable } = satelliteRows(load, table);
    const payload = new Payload(load, table);
    const key = columnOf("t", table.hashKey);
    const isNew = sql`NOT EXISTS (SELECT 1 FROM ${load.target} t WHERE ${key} = ${parentKey})`;
    const newRows = sql`FROM ${load.batch} b WHERE ${and([usable, isNew])}`;
    load.check({ code: "UNACCOUNTED", applied: load.applied, rows: newRows }, storedTwice(load, [key]));
    return load.body([
      screen,
      load.insert(
        [
          [table.hashKey, parentKey],
          [table.hashdiff, payload.staged],
          ...payload.assignments,
          ...load.audit(load.applied),
        ],
        sql`${newRows} QUALIFY ROW_NUMBER() OVER (PARTITION BY ${parentKey} ORDER BY ${load.applied}) = 1`,
      ),
    ]);
  },
  lineage: () => [],
  auditDuplicates: (scope, table) => [duplicates(scope, table, [table.hashKey])],
  auditContent: (scope, table) => [hashdiffCheck(scope, table)],
});

const satelliteKinds = { ...SATELLITE_KINDS, firstVersion };

const model = (more = {}) => ({
  vault: { name: "test", database: "TEST" },
  sources: { crm: { columns: { id: "varchar", tier: "varchar", day: "date" }, appliedAt: "day" } },
  hubs: { customer: { keys: ["id"] } },
  satellites: { signup: { kind: "firstVersion", hub: "customer", source: "crm", attributes: ["tier"], ...more } },
});

test("each kind is listed under its name", () => {
  expect(Object.values(SATELLITE_KINDS).map(({ name }) => name)).toEqual(Object.keys(SATELLITE_KINDS));
});

test("a model is checked against the kinds that it is given, and no others", () => {
  const rules = (...given: Parameters<typeof checkModel>) => checkModel(...given).problems.map((p) => [p.rule, p.path]);
  expect(rules(model(), { satelliteKinds })).toEqual([]);
  expect(rules(model({ attributes: [], lateRows: "repair" }), { satelliteKinds })).toEqual([
    ["misplaced-key", "satellites.signup.lateRows"],
    ["missing-key", "satellites.signup.attributes"],
  ]);
  expect(rules(model())).toEqual([["invalid-value", "satellites.signup.kind"]]);
});

test.each(MODES)("a new kind loads, and has views, lineage and an audit in %s mode", async (mode) => {
  const vault = await TestVault.deploy(model(), { mode }, { satelliteKinds });
  try {
    const row = (id: string, tier: string, day: number) => ({ id, tier, day: `2024-01-0${day}` });
    await vault.load({ crm: [row("a", "silver", 2), row("a", "bronze", 1)] });
    await vault.load({ crm: [row("a", "gold", 3), row("b", "silver", 3)] });
    const tiers = async (from: string) => (await vault.query(`SELECT tier FROM ${from} ORDER BY 1`)).flat();
    expect(await tiers("vc_sat_signup")).toEqual(["bronze", "silver"]);
    expect(await tiers("vh_sat_signup")).toEqual(["bronze", "silver"]);
    expect(await tiers("TABLE(at_sat_signup('2024-01-02'::TIMESTAMP_NTZ, NULL))")).toEqual(["bronze"]);

    const stored = lineageOf(vault.plan)
      .flatMap(({ columns }) => columns)
      .find((column) => columnId(column) === "SAT_SIGNUP.TIER");
    expect(stored?.inputs.map(({ column }) => columnId(column))).toEqual(["CRM.TIER"]);

    const faults = async () =>
      (await audit(vault.connection, vault.plan, vault.plan.vault.satellites)).map(({ check }) => check);
    expect(await faults()).toEqual([]);
    // A standard satellite would take this for a second version.
    await vault.query(`INSERT INTO sat_signup
      SELECT * REPLACE ('2024-02-01'::TIMESTAMP_NTZ AS dv_applied_timestamp) FROM sat_signup WHERE tier = 'bronze'`);
    expect(await faults()).toEqual(["duplicate"]);
  } finally {
    await vault.close();
  }
});
