import fc from "fast-check";
import { checkModel, formatProblem, requireVault } from "../../../compiler/model";
import { checkYaml } from "../../support/models";
import { changed, shop } from "./shop";

const derived = (query: string, more = {}) => ({
  "sources.rule": { query, columns: { customer_no: "varchar", total: "number" }, ...more },
  "satellites.total": { hub: "customer", source: "rule", attributes: ["total"] },
});
const SELECT = "SELECT customer_no, 1 AS total FROM";
const snapshots = { from: "2026-01-01", every: ["day"] };
const pit = (more = {}) => ({ "pits.p": { hub: "customer", satellites: ["profile"], snapshots, ...more } });
const KAPPA = { "vault.mode": "kappa" };

type Case = [changes: Record<string, unknown>, rule: string, path: string, words: string];

test("the model that the cases start from has no problem, in either mode", () => {
  expect([...checkModel(shop).problems, ...checkModel(changed(KAPPA)).problems]).toEqual([]);
});

test.each<Case>([
  [{ vault: undefined }, "missing-key", "vault", "no `vault`"],
  [{ "vault.mod": "kappa" }, "unknown-key", "vault.mod", '"mode"'],
  [{ "vault.mode": "kapa" }, "invalid-value", "vault.mode", 'Did you mean "kappa"'],
  [{ "vault.schedule": "0 2 * * *" }, "schedule", "vault.schedule", "no time zone"],
  [{ "vault.schedule": "61 2 * * * UTC" }, "schedule", "vault.schedule", "minute"],
  [{ "vault.schedule": "*/0 2 * * * UTC" }, "schedule", "vault.schedule", "minute"],
  [{ "vault.schedule": "0 2 30 2 * UTC" }, "schedule", "vault.schedule", "never comes"],
  [{ "vault.schedule": "0 2 * * * Mars/Olympus" }, "schedule", "vault.schedule", "time zone"],
  [{ "vault.schedule": "9 days" }, "schedule", "vault.schedule", "8 days"],
  [{ "vault.timeout": "8 days" }, "invalid-value", "vault.timeout", "7 days"],
  [{ "vault.warehouses": { all: { name: "WH", size: "small" } } }, "misplaced-key", "vault.warehouses.all", "existing"],
  [
    { "vault.warehouses": { hubs: { serverless: true } }, "vault.concurrency": 2 },
    "misplaced-key",
    "vault.concurrency",
    "MAX_CONCURRENCY_LEVEL",
  ],
  [
    { "vault.alerts": { email: { integration: "mail", to: ["a@x, b@x"] } } },
    "invalid-value",
    "vault.alerts.email.to[0]",
    "address",
  ],
  [{ "vault.schemas": { staging: "information_schema" } }, "name-collision", "vault.schemas.staging", "for itself"],
  [{ "sources.crm.table": "vault.hub_customer" }, "query", "sources.crm.table", "of this vault"],
  [{ "sources.crm.table": "vault.vc_sat_profile" }, "query", "sources.crm.table", "of this vault"],
  [{ "vault.rules": { cycle: "off" } }, "invalid-value", "vault.rules.cycle", "cannot be lowered"],
  [{ "vault.types": { date: "number" } }, "invalid-type", "vault.types.date", "DATE into NUMBER"],
  [
    { "vault.naming": { tables: { hub: "H_{nme}" } }, hubs: {}, links: {}, satellites: {}, sources: {} },
    "invalid-value",
    "vault.naming.tables.hub",
    "{nme}",
  ],
  [{ "vault.sentinels": false, "vault.orphans": "sentinel" }, "needs-sentinels", "vault.sentinels", "links.holding"],
  [{ "vault.ghosts": false, ...pit() }, "needs-ghosts", "vault.ghosts", 'PIT "p"'],
  [{ "sources.crm.columns.name": "varchr" }, "invalid-type", "sources.crm.columns.name", '"varchar"'],
  [{ "sources.crm.columns.name": "geography" }, "invalid-type", "sources.crm.columns.name", "cannot hash or store"],
  [{ "sources.crm.columns.name": null }, "invalid-value", "sources.crm.columns.name", "an empty value"],
  [{ "sources.crm.columns.NAME": "text" }, "name-collision", "sources.crm.columns.NAME", "stored as NAME"],
  [
    { "sources.crm.columns": "harvest", "sources.crm.table": "RAW.CRM.C" },
    "harvest",
    "sources.crm.columns",
    "dv harvest",
  ],
  [{ "sources.crm.table": "CUSTOMERS" }, "invalid-name", "sources.crm.table", "SCHEMA.TABLE"],
  [{ "sources.crm.appliedAt": "name" }, "invalid-type", "sources.crm.appliedAt", "timestamp or date"],
  [{ "sources.crm.recordSource": "GHOST" }, "name-collision", "sources.crm.recordSource", "own rows"],
  [
    { "sources.crm.collisionCodes": { custmer: "EU" } },
    "unknown-name",
    "sources.crm.collisionCodes.custmer",
    '"customer"',
  ],
  [{ "sources.crm.where": "1 = 1; DROP TABLE t" }, "expression", "sources.crm.where", "semicolon"],
  [{ "sources.crm.where": "TRUE) OR (TRUE" }, "expression", "sources.crm.where", "bracket"],
  [{ "sources.crm.where": "name = = 1" }, "sql-syntax", "sources.crm.where", "character 8"],
  [{ "sources.crm.deletedWhen": "nme = 'D'" }, "unknown-name", "sources.crm.deletedWhen", '"name"'],
  [
    { "sources.crm.derive": { n: { type: "int", sql: "COUNT(*)" } } },
    "expression",
    "sources.crm.derive.n.sql",
    "several rows",
  ],
  [
    { "sources.crm.derive": { b: { type: "int", sql: "a" }, a: { type: "int", sql: "1" } } },
    "expression",
    "sources.crm.derive.b.sql",
    "comes later",
  ],
  [
    { "sources.crm.derive": { a: { type: "int", sql: "a + 1" } } },
    "expression",
    "sources.crm.derive.a.sql",
    "this one",
  ],
  [{ "sources.crm.recordSource": { column: "path" } }, "unknown-name", "sources.crm.recordSource.column", '"path"'],
  [{ "sources.crm.checks": { a: { sql: "nme > 0" } } }, "unknown-name", "sources.crm.checks.a.sql", '"name"'],
  [{ "sources.crm.checks": { a: { sql: "at" } } }, "expression", "sources.crm.checks.a.sql", "neither true nor false"],
  [{ "sources.crm.checks": { "a'b": { sql: "TRUE" } } }, "invalid-name", "sources.crm.checks.a'b", "code"],
  [
    { "satellites.e": { kind: "effectivity", link: "holding", source: "core", partners: "many" } },
    "missing-key",
    "satellites.e.drivingKey",
    "every role drives",
  ],
  [
    {
      "satellites.e": {
        kind: "effectivity",
        link: "holding",
        source: "core",
        drivingKey: ["account"],
        partners: "many",
      },
      "sources.core.table": "RAW.CORE.T",
      "sources.core.capture": "changes",
    },
    "misplaced-key",
    "satellites.e.partners",
    "only the rows that changed",
  ],
  [{ "satellites.profile.partners": "many" }, "misplaced-key", "satellites.profile.partners", "effectivity"],
  [{ "sources.crm.freshness": {} }, "missing-key", "sources.crm.freshness", "no limit"],
  [{ "sources.crm.freshness": { warn: "soon" } }, "invalid-value", "sources.crm.freshness.warn", "not a time"],
  [
    { "sources.crm.freshness": { warn: "2 days", fail: "1 day" } },
    "invalid-value",
    "sources.crm.freshness.warn",
    "after",
  ],
  [
    { "satellites.profile.attributes": { except: ["nme"] } },
    "unknown-name",
    "satellites.profile.attributes.except[0]",
    '"name"',
  ],
  [
    { "hubs.customer.sources.crm": [["name"], ["score"]], "sources.crm.columns.score": "int" },
    "key-mismatch",
    "satellites.profile.keys",
    "2 mappings",
  ],
  [{ "hubs.customer.sources.crm": [["name"], ["name"]] }, "duplicate", "hubs.customer.sources.crm[1]", "twice"],
  [{ ...KAPPA, "sources.crm.where": "name IN (SELECT 1)" }, "stream", "sources.crm.where", "subquery"],
  [
    { ...KAPPA, "sources.crm.derive": { n: { type: "int", sql: "RANK() OVER (ORDER BY at)" } } },
    "stream",
    "sources.crm.derive.n.sql",
    "window",
  ],
  [{ ...KAPPA, "sources.crm.appliedAt": undefined }, "stream", "sources.crm.appliedAt", "appliedAt"],
  [{ ...KAPPA, "sources.crm.table": "RAW.CRM.C" }, "stream", "sources.crm.capture", "capture: append"],
  [{ ...KAPPA, "sources.crm.capture": "scan" }, "schedule", "sources.crm.capture", "schedule"],
  [{ "hubs.customer.sources.crm": ["customer_no", "name"] }, "key-mismatch", "hubs.customer.sources.crm", "one column"],
  [{ "hubs.customer.sources.crm": ["score"] }, "key-type", "hubs.customer.sources.crm[0]", "float"],
  [{ "hubs.account.keys": ["last_seen_date"] }, "name-collision", "hubs.account.keys[0]", "LAST_SEEN_DATE"],
  [{ "hubs.account.table": "hub_customer" }, "name-collision", "hubs.account", "HUB_CUSTOMER"],
  [
    { "hubs.customer__crm": { keys: ["k"], sources: { crm: ["name"] } } },
    "name-collision",
    "hubs.customer__crm",
    "TASK_LOAD_HUB_CUSTOMER__CRM",
  ],
  [{ "satellites.profile.table": "t".repeat(248) }, "invalid-name", "satellites.profile", "255"],
  [{ "links.solo": { hubs: ["customer"] } }, "link-hubs", "links.solo.hubs", "at least two"],
  [{ "links.twin": { hubs: ["customer", "customer"] } }, "link-hubs", "links.twin.hubs[1]", "role"],
  [{ "links.holding.sources.core.account": undefined }, "key-mismatch", "links.holding.sources.core", '"account"'],
  [{ "satellites.profile.hub": "custmer" }, "unknown-name", "satellites.profile.hub", 'Did you mean "customer"'],
  [{ "satellites.profile.link": "holding" }, "misplaced-key", "satellites.profile.link", "both"],
  [{ "satellites.profile.attributes": [] }, "missing-key", "satellites.profile.attributes", "no attributes"],
  [
    { "satellites.profile.kind": "status", "sources.crm.extract": "full" },
    "misplaced-key",
    "satellites.profile.attributes",
    "kind status",
  ],
  [{ "satellites.profile.kind": "dependentChild" }, "missing-key", "satellites.profile.childKeys", "child keys"],
  [
    { "satellites.profile.renamedFrom": { name: "name" } },
    "name-collision",
    "satellites.profile.attributes[0]",
    "old name",
  ],
  [{ "satellites.profile.omit": ["appliedAt"] }, "misplaced-key", "satellites.profile.omit", "applied time"],
  [
    { "satellites.profile.after": ["holding"] },
    "unknown-name",
    "satellites.profile.after[0]",
    "LNK_HOLDING or SAT_HOLDING",
  ],
  [
    { "satellites.lost": { hub: "account", source: "crm", attributes: ["name"] } },
    "key-mismatch",
    "satellites.lost.keys",
    '"account_no"',
  ],
  [
    { "satellites.e": { kind: "effectivity", link: "holding", source: "core", drivingKey: ["owner"] } },
    "unknown-name",
    "satellites.e.drivingKey[0]",
    "customer, account",
  ],
  [derived(`${SELECT} stg_crm`), "query", "sources.rule.query", "landing or staging"],
  [derived(`${SELECT} shop.landing.crm`), "query", "sources.rule.query", "landing or staging"],
  [derived(`${SELECT} hub_custmer`), "outside-table", "sources.rule.query", '"HUB_CUSTOMER"'],
  [derived(`${SELECT} hub_customer, vc_sat_total`), "cycle", "sources.rule.query", "SAT_TOTAL -> SAT_TOTAL"],
  [derived("SELECT customer_no, 1 AS totl FROM hub_customer"), "unknown-name", "sources.rule.columns.total", '"TOTL"'],
  [derived(`${SELECT} hub_customer; DROP TABLE t`), "query", "sources.rule.query", "semicolon"],
  [derived("DELETE FROM hub_customer"), "query", "sources.rule.query", "SELECT"],
  [derived(`${SELECT} hub_customer`, { waitFor: "any" }), "wait-for-any", "sources.rule.waitFor", "nonHistorized"],
  [
    { ...derived(`${SELECT} hub_customer, sat_profile`), "vault.readOnly": true, "satellites.total.orphans": "infer" },
    "read-only",
    "satellites.total",
    "hubs.customer",
  ],
  [pit({ satellites: ["holding"] }), "snapshot", "pits.p.satellites[0]", 'link "holding"'],
  [{ ...pit(), "satellites.profile.kind": "nonHistorized" }, "snapshot", "pits.p.satellites[0]", "nonHistorized"],
  [pit({ snapshots: { ...snapshots, from: "2026-02-30" } }), "snapshot", "pits.p.snapshots.from", "YYYY-MM-DD"],
  [pit({ snapshots: { ...snapshots, keep: { week: 4 } } }), "snapshot", "pits.p.snapshots.keep.week", "every week"],
  [pit({ targetLag: "5 seconds" }), "invalid-value", "pits.p.targetLag", "1 minute"],
  [
    { "hubs.town": { keys: ["t"] }, "bridges.b": { hub: "town", links: ["holding"], snapshots } },
    "snapshot",
    "bridges.b.links[0]",
    "path",
  ],
  [{ mode: "kappa" }, "unknown-key", "mode", "Move it under `vault`"],
  [{ vault: "name:shop database:SHOP" }, "invalid-value", "vault", "space after"],
  [{ "sources.crm.columns.name": "bool" }, "invalid-type", "sources.crm.columns.name", '"boolean"'],
  [{ "sources.crm.derive": { x: "UPPER(name)" } }, "invalid-value", "sources.crm.derive.x", "type, sql"],
  [{ "sources.crm.where": 'name <> "x"' }, "unknown-name", "sources.crm.where", 'named "x". If it is text'],
  [{ "sources.crm.where": "VAR_POP(score) > 1" }, "expression", "sources.crm.where", "several rows"],
  [{ "sources.crm.deletedWhen": "at" }, "expression", "sources.crm.deletedWhen", "AT IS NOT NULL"],
  [{ "links.holding.sources.core": ["owner_no"] }, "invalid-value", "links.holding.sources.core[0]", "each role"],
  [{ "satellites.profile.attributes": "name" }, "invalid-value", "satellites.profile.attributes", "brackets: [name]"],
  [
    { "satellites.profile.attributes": ["name", "name"] },
    "name-collision",
    "satellites.profile.attributes[1]",
    "given twice",
  ],
  [derived(`${SELECT} customer`), "outside-table", "sources.rule.query", "stored name: HUB_CUSTOMER"],
  [derived(`${SELECT} hub_customer WHERE $since`), "query", "sources.rule.query", "variable $SINCE"],
  [derived("SELECT customer_no, 1 AS total INTO t FROM hub_customer"), "query", "sources.rule.query", "only read"],
  [
    derived("SELECT customer_no, 1 total, 2 total FROM hub_customer"),
    "duplicate",
    "sources.rule.columns.total",
    "several",
  ],
])("%j is the one error %s at %s", (changes, rule, path, words) => {
  const { vault, problems } = checkModel(changed(changes));
  expect(problems).toMatchObject([{ severity: "error", rule, path, message: expect.stringContaining(words) }]);
  expect(vault).toBeUndefined();
});

const wide = Object.fromEntries(Array.from({ length: 31 }, (_, index) => [`a${index}`, "name"]));
const sixRoles = Object.fromEntries([..."abcdef"].map((role) => [role, "customer"]));

test.each<Case>([
  [{ "sources.idle": { columns: { a: "int" } } }, "unused-source", "sources.idle", "feeds no table"],
  [{ "hubs.town": { keys: ["t"] } }, "unfed-table", "hubs.town", "No source"],
  [{ "satellites.profile.attributes": wide }, "wide-satellite", "satellites.profile", "31 attributes"],
  [{ "links.six": { hubs: sixRoles, load: false } }, "wide-link", "links.six", "6 hubs"],
  [
    { "satellites.gone": { kind: "status", hub: "customer", source: "crm" } },
    "never-deleted",
    "satellites.gone",
    "deletedWhen",
  ],
  [{ "vault.hash": { recipe: "automatedv" } }, "recipe-ambiguity", "vault.hash.recipe", "letter case"],
  [{ "vault.hash": { recipe: "dvos" } }, "recipe-ambiguity", "vault.hash.recipe", "-1"],
  [{ "vault.types": { number: "number(9,0)" } }, "lossy-type", "vault.types.number", "BALANCE"],
  [
    { "sources.crm.collisionCodes": { account: "EU" } },
    "collision-code",
    "sources.crm.collisionCodes.account",
    "no key",
  ],
  [
    { "sources.crm.derive": { now: { type: "date", sql: "CURRENT_DATE" } } },
    "volatile-expression",
    "sources.crm.derive.now.sql",
    "each read",
  ],
  [derived(`${SELECT} hub_customer AT (OFFSET => -60)`), "unparsed-sql", "sources.rule.query", "cannot parse"],
])("%j is the one warning %s, which its name silences or raises", (changes, rule, path, words) => {
  const at = (level?: string) => checkModel(changed({ ...changes, "vault.rules": level && { [rule]: level } }));
  expect(at().problems).toMatchObject([{ severity: "warning", rule, path, message: expect.stringContaining(words) }]);
  expect(at().vault).toBeDefined();
  expect(at("off").problems).toEqual([]);
  expect(at("error").vault).toBeUndefined();
});

test("faults of shape and of meaning come in one report, each with its line, cause and fix", () => {
  const checked = checkYaml(`
vault: {name: shop, databse: SHOP}
sources:
  crm:
    columns: {no: float, price: number(9,2)}
hubs:
  customer:
    keys: [no]
    sources:
      crm:
        - no
satellites:
  profile: {hub: custmer, source: crm, attributes: [prize], lateRows: mend}`);
  expect(checked.problems.map(({ line, rule }) => `${line} ${rule}`)).toEqual([
    "2 unknown-key",
    "5 invalid-value",
    "5 invalid-type",
    "11 key-type",
    "13 invalid-value",
    "13 unknown-name",
    "13 unknown-name",
  ]);
  const line =
    'vault.yaml:13: error: satellites.profile.hub: No hub is named "custmer". Did you mean "customer"? [unknown-name]';
  expect(formatProblem(checked.problems[5]!)).toBe(line);
  expect(() => requireVault(checked)).toThrow(line);
});

test("any value in any place gives a vault or errors, and never a crash", () => {
  const model = changed({
    ...derived(`${SELECT} hub_customer, sat_profile`),
    ...pit(),
    "bridges.b": { hub: "customer", links: ["holding"], snapshots },
  });
  const paths = (value: unknown, above: string): string[] =>
    typeof value === "object"
      ? Object.entries(value!).flatMap(([key, child]) => [above + key, ...paths(child, `${above}${key}.`)])
      : [];
  const value = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, "__proto__", "constructor", '""', "customer", [], {}),
  );
  fc.assert(
    fc.property(fc.constantFrom(...paths(model, "")), value, (path, value) => {
      const { vault, problems } = checkModel(changed({ [path]: value }, model));
      expect(problems.some(({ severity }) => severity === "error")).toBe(vault === undefined);
    }),
    { seed: 2, numRuns: 1500 },
  );
});
