import { checkModel, requireVault } from "../../../compiler/model";
import type { HubKey, QueryOrigin } from "../../../compiler/vault";
import { formatDataType } from "../../../syntax/data-types";
import { vaultOf } from "../../support/models";
import { changed, shop } from "./shop";

const resolved = (changes: Record<string, unknown>) => vaultOf(changed(changes));
const columnsOf = ({ columns }: HubKey) => columns.map(({ name }) => name).join();

test("defaults depend on the mode and the recipe", () => {
  expect(vaultOf(shop).settings).toMatchObject({
    schedule: { cron: "0 2 * * * UTC" },
    suspendAfterFailures: 0,
    timeoutMs: 24 * 3_600_000,
    hash: { algorithm: "sha1", recipe: "safe", format: "binary" },
    warehouses: {
      keys: { name: "SHOP_SHOP_HUBS_WH", size: "XSMALL" },
      satellites: { size: "SMALL" },
      snapshots: { size: "MEDIUM" },
    },
  });
  expect(resolved({ "vault.mode": "kappa", "vault.hash": { recipe: "automatedv" } }).settings).toMatchObject({
    schedule: undefined,
    suspendAfterFailures: 10,
    hash: { algorithm: "md5" },
  });
});

test.each([
  ["2 hours", { minutes: 120 }],
  ["*/15 6-18 * JAN-JUN mon,FRI Europe/Berlin", { cron: "*/15 6-18 * JAN-JUN mon,FRI Europe/Berlin" }],
  ["USING CRON 0 0 L * * UTC", { cron: "0 0 L * * UTC" }],
])("the schedule %s is read", (schedule, expected) => {
  expect(resolved({ "vault.schedule": schedule }).settings.schedule).toEqual(expected);
});

test("a stack's settings replace the model's key by key, and a warehouse whole", () => {
  const model = changed({
    "vault.hash": { algorithm: "md5" },
    "vault.warehouses": { all: { size: "small" }, snapshots: { size: "large" } },
  });
  const settings = {
    database: "shop_${T}",
    tenant: 42,
    paused: "true",
    hash: { tenant: true },
    warehouses: { all: { name: "etl" } },
  };
  expect(requireVault(checkModel(model, { settings, variables: { T: "eu" } })).settings).toMatchObject({
    name: "SHOP",
    database: "SHOP_EU",
    tenant: "42",
    paused: true,
    hash: { algorithm: "md5", tenant: true },
    warehouses: { keys: { kind: "existing", name: "ETL" }, snapshots: { kind: "managed", size: "LARGE" } },
  });
  const { problems } = checkModel(shop, { settings: { shedule: "1 day" }, settingsFile: "Pulumi.prod.yaml" });
  expect(problems).toMatchObject([{ rule: "unknown-key", file: "Pulumi.prod.yaml" }]);
});

test("one inferred loader serves all the roles of a hub, and comes after the declared ones", () => {
  const refers = {
    hubs: { from: "customer", to: "customer" },
    sources: { crm: { from: ["customer_no"], to: ["name"] } },
  };
  const [customer] = resolved({ "links.refers": refers }).hubs;
  expect(customer!.feeds.map(({ source, keys, inferred }) => [source.name, keys.map(columnsOf), inferred])).toEqual([
    ["CRM", ["CUSTOMER_NO", "NAME"], false],
    ["CORE", ["OWNER_NO"], true],
  ]);
});

test("a satellite infers its link, and that the link's hubs, from columns named like their keys", () => {
  const { hubs, links } = resolved({
    "sources.fees": { columns: { customer_no: "varchar", account_no: "number", fee: "number" } },
    "satellites.fee": { link: "holding", source: "fees", attributes: ["fee"] },
  });
  expect([...hubs, ...links].map(({ feeds }) => feeds.at(-1)!.source.name)).toEqual(["FEES", "FEES", "FEES"]);
});

test("names follow patterns, single names and double quotes", () => {
  const { hubs, links, satellites } = resolved({
    "vault.naming": {
      tables: { hub: "h_{name}", satellite: "s_{parent}_{source}" },
      columns: { hubKey: "{name}_hk", loadedAt: "ldts" },
      omit: ["ticket"],
    },
    "hubs.account.table": '"Accounts"',
    "hubs.account.columnNames": { hashKey: "acct_pk" },
    "satellites.profile.attributes": { '"fullName"': "NAME" },
  });
  expect([...hubs, ...satellites].map(({ table }) => table)).toEqual([
    "H_CUSTOMER",
    "Accounts",
    "S_CUSTOMER_CRM",
    "S_HOLDING_CORE",
  ]);
  expect(links[0]!.roles.map(({ hashKey }) => hashKey)).toEqual(["CUSTOMER_HK", "ACCT_PK"]);
  expect(satellites[0]).toMatchObject({
    hashKey: "CUSTOMER_HK",
    audit: { loaded: "LDTS", ticket: undefined },
    attributes: [{ name: "fullName" }],
  });
});

test("a stored type is found by the whole source type first, and then by its kind", () => {
  const { satellites } = resolved({
    "vault.types": { string: "variant", "varchar(20)": "varchar(50)" },
    "satellites.profile.attributes": ["name", "customer_no", "score"],
  });
  expect(satellites[0]!.attributes.map(({ type }) => formatDataType(type))).toEqual([
    "VARIANT",
    "VARCHAR(50)",
    "FLOAT",
  ]);
});

test("the limit on deletes is the satellite's, else the source's, else the vault's", () => {
  const status = { kind: "status", hub: "customer", source: "crm" };
  const full = { "sources.crm.extract": "full", "vault.maxDeletes": "7%", "satellites.profile": status };
  const share = (more: object) => resolved({ ...full, ...more }).satellites[0]!.maxDeletedShare;
  const fromSource = { "sources.crm.maxDeletes": "20%" };
  expect([{}, fromSource, { ...fromSource, "satellites.profile.maxDeletes": "0%" }].map(share)).toEqual([0.07, 0.2, 0]);
});

test("a source may take its columns from a harvest", () => {
  const model = changed({
    "sources.crm.columns": "harvest",
    "sources.crm.harvest": "june",
    "sources.crm.table": 'raw."crm.eu".c',
  });
  const harvest = jest.fn(() => shop.sources.crm.columns);
  expect(requireVault(checkModel(model, { harvest })).sources[0]!.columns).toHaveLength(4);
  expect(harvest).toHaveBeenCalledWith(
    { name: "CRM", table: { database: "RAW", schema: "crm.eu", name: "C" } },
    "june",
  );
});

// A caret marks each name that must be found without its schema.
test.each([
  ["SELECT * FROM ^vc_sat_profile -- JOIN hub_account\n WHERE name <> 'FROM lnk_holding';", ["SAT_PROFILE"]],
  [
    'SELECT * FROM vault.hub_account, (^"HUB_CUSTOMER" c JOIN ^lnk_holding USING (k)), shop.vault.sat_holding',
    ["HUB_ACCOUNT", "HUB_CUSTOMER", "LNK_HOLDING", "SAT_HOLDING"],
  ],
  [
    "WITH hub_account AS (SELECT * FROM ^hub_account), b AS (SELECT * FROM hub_account) SELECT * FROM b, hub_account",
    ["HUB_ACCOUNT"],
  ],
  ["WITH hub_account AS (SELECT 1) SELECT * FROM hub_account", []],
  ["WITH r (n) AS (SELECT 1 FROM ^hub_account UNION ALL SELECT n FROM r) SELECT * FROM r", ["HUB_ACCOUNT"]],
  [
    "SELECT *, EXTRACT(year FROM hub_account), a IS DISTINCT FROM lnk_holding FROM ^hub_customer ORDER BY a, sat_profile",
    ["HUB_CUSTOMER"],
  ],
  [
    "SELECT * FROM ^hub_customer, LATERAL FLATTEN(v) WHERE k IN (SELECT k FROM ^vh_sat_holding)",
    ["HUB_CUSTOMER", "SAT_HOLDING"],
  ],
  ["SELECT * FROM TABLE(^at_sat_profile(NULL, NULL))", ["SAT_PROFILE"]],
  [
    "SELECT * FROM ^sat_profile MATCH_RECOGNIZE (PATTERN (a+) DEFINE a AS TRUE) JOIN ^hub_account",
    ["SAT_PROFILE", "HUB_ACCOUNT"],
  ],
])("%s reads %j", (marked, reads) => {
  const { sources } = resolved({ "sources.rule": { query: marked.replaceAll("^", ""), columns: { k: "int" } } });
  const origin = sources[2]!.origin as QueryOrigin;
  expect(origin.reads).toEqual(reads);
  expect(
    origin.unqualifiedAt.reduceRight((query, at) => `${query.slice(0, at)}^${query.slice(at)}`, origin.query),
  ).toBe(marked.replace(/;$/, ""));
});
