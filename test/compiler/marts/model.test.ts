import { compile } from "../../../compiler/compile";
import { deploymentStatements } from "../../../compiler/deployment";
import { columnId, findColumns, lineageOf, origins } from "../../../compiler/lineage";
import { checkModel, isError } from "../../../compiler/model";
import { planOf, shop } from "../../support/deployer";
import { merged, vaultOf } from "../../support/models";
import { withStar } from "./shop";

const star = (change: object): unknown => merged(shop(withStar()), change);
const dimension = (change: object): object => ({ dimensions: { customer: change } });
const fact = (change: object): object => ({ facts: { balances: change } });
const profile = (change: object): object => ({ satellites: { profile: change } });
const tiers = { references: { tier: { source: "crm", keys: ["name", "no"], attributes: ["tier"] } } };
const holder = (drivingKey: string[]): object => ({ kind: "effectivity", link: "holds", source: "core", drivingKey });
const ofAccounts = (satellites: object, way: unknown = "customer"): object => ({
  satellites: { own: { hub: "account", source: "core", attributes: ["balance"] }, ...satellites },
  ...fact({ satellite: "own", dimensions: { customer: way } }),
});

test.each<[string, object, string, string]>([
  ["a set", profile({ kind: "multiActive" }), "fan-out", "holds a set of rows for a key"],
  ["events", profile({ kind: "nonHistorized" }), "fan-out", "holds every event of a key"],
  ["children", profile({ kind: "dependentChild", childKeys: ["tier"] }), "fan-out", "a row for each tier of a key"],
  [
    "part of a code",
    { ...tiers, ...dimension({ lookups: { tier: { by: ["name"], attributes: ["tier"] } } }) },
    "fan-out",
    "Part of a code",
  ],
  [
    "a code of a type that no column of the dimension can equal",
    {
      sources: { odd: { columns: { name: "variant", label: "varchar" } } },
      references: { odd: { source: "odd", keys: ["name"], attributes: ["label"] } },
      ...dimension({ lookups: { odd: { attributes: ["label"] } } }),
    },
    "invalid-type",
    "no code would find its label",
  ],
  ["a link without effectivity", ofAccounts({}), "fan-out", "`drivingKey: [account]`"],
  [
    "a link that the other side drives",
    ofAccounts({ held: holder(["customer"]) }),
    "fan-out",
    "one account may have several",
  ],
  [
    "a link that both sides drive",
    ofAccounts({ held: holder(["customer", "account"]) }),
    "fan-out",
    "several partners",
  ],
  [
    "such a link under through",
    ofAccounts({}, { dimension: "customer", through: ["holds"] }),
    "fan-out",
    "several partners",
  ],
  ["two ways to a role", ofAccounts({ a: holder(["account"]), b: holder(["account"]) }), "mart", "`through`: a or b"],
  ["another parent's satellite", dimension({ attributes: { holding: ["balance"] } }), "mart", 'describes link "holds"'],
  ["a status that is none", dimension({ status: "profile" }), "mart", "records no deletes"],
  ["another hub's dimension", fact({ dimensions: { account: "customer" } }), "mart", 'is of hub "account"'],
  ["an unknown role", fact({ dimensions: { acount: "customer" } }), "unknown-name", 'Did you mean "account"?'],
  ["an unknown attribute", dimension({ attributes: { profile: ["nam"] } }), "unknown-name", 'Did you mean "name"?'],
  ["an audit column", fact({ measures: ["dv_hashdiff"] }), "unknown-name", "No attribute"],
  ["a column twice", dimension({ attributes: { profile: { valid_to: "name" } } }), "name-collision", "VALID_TO"],
  ["a table's name", fact({ table: "HUB_ACCOUNT" }), "name-collision", "HUB_ACCOUNT"],
  ["a time that is a number", fact({ at: "balance" }), "invalid-type", "cannot say when"],
  ["a stored fact over a view", fact({ targetLag: "1 hour" }), "mart", "could disagree"],
  [
    "a fact fresher than its dimension",
    { ...fact({ targetLag: "1 hour" }), ...dimension({ targetLag: "1 day" }) },
    "mart",
    "lags by 1 day",
  ],
  ["a calendar without end", { dimensions: { date: { from: "2026-01-01" } } }, "missing-key", "has no `to`"],
  [
    "a calendar that runs backwards",
    { dimensions: { date: { from: "2026-01-02", to: "2026-01-01" } } },
    "mart",
    "Swap",
  ],
  [
    "a fact beside calendars of different days",
    { dimensions: { date: { from: "2026-01-01", to: "2026-01-02" }, due: { from: "2026-01-01", to: "2026-01-03" } } },
    "mart",
    "whose days differ",
  ],
  ["a dimension of nothing", { dimensions: { other: {} } }, "missing-key", "has no hub"],
  ["a wait for a mart", profile({ after: ["DIM_CUSTOMER"] }), "mart", "No task loads"],
])("%s is refused", (_, change, rule, words) => {
  const errors = checkModel(star(change)).problems.filter(isError);
  expect(errors).toMatchObject([{ rule, message: expect.stringContaining(words) }]);
});

test("through settles which satellite says who the partner is", () => {
  const satellites = { a: holder(["account"]), b: holder(["account"]) };
  const { facts } = vaultOf(star(ofAccounts(satellites, { dimension: "customer", through: ["b"] })));
  expect(facts[0]!.roles[0]!.hops.map(({ effectivity }) => effectivity.table)).toEqual(["SAT_B"]);
});

test("a dimension named like its hub leaves `after` as it was", () => {
  expect(vaultOf(star({ satellites: { holding: { after: ["customer"] } } })).satellites[1]!.after).toEqual([
    "HUB_CUSTOMER",
  ]);
});

test("only a vault with marts has their schema", () => {
  const script = (model: unknown): string => deploymentStatements(planOf(model)).join();
  expect(script(shop())).not.toMatch(/marts/i);
  expect(script(star({ vault: { schemas: { marts: "reports" } } }))).toContain('"SHOP"."REPORTS"."FCT_BALANCES"');
});

test.each([{}, { targetLag: "1 hour" }])("a mart's columns lead back to the sources, with %j", (shared) => {
  const labelled = { ...tiers, ...dimension({ lookups: { tier: { attributes: { label: "tier" } } } }) };
  const datasets = lineageOf(compile(vaultOf(merged(shop(withStar(shared)), labelled))));
  const sourcesOf = (name: string): string[] => origins(findColumns(datasets, name)).map(columnId).sort();
  expect(sourcesOf("DIM_CUSTOMER.NAME")).toEqual(["CRM.NAME"]);
  expect(sourcesOf("DIM_CUSTOMER.LABEL")).toEqual(["CORE.NO", "CRM.NAME", "CRM.NO", "CRM.TIER"]);
  expect(sourcesOf("FCT_BALANCES.BALANCE")).toEqual(["CORE.BALANCE"]);
  expect(sourcesOf("FCT_BALANCES.DATE_KEY")).toEqual(["CORE.SEEN"]);
  expect(sourcesOf("FCT_BALANCES.CUSTOMER_KEY")).toEqual(["CORE.NO", "CORE.SEEN", "CRM.NO", "CRM.SEEN"]);
});
