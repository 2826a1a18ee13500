import { scratchFolders } from "../../support/dv";

const folder = scratchFolders();
const RULE = `
  WITH held AS (SELECT l.*, h.amount * 2 AS doubled FROM LNK_HOLDS l JOIN VC_SAT_HOLDING h USING (dv_hashkey_lnk_holds))
  SELECT c.customer_no, SUM(doubled) AS total, COUNT(*) AS accounts -- not SAT_PROFILE.name
  FROM held JOIN VAULT.HUB_CUSTOMER c ON c.dv_hashkey_hub_customer = held.dv_hashkey_hub_customer
  WHERE EXISTS (SELECT 1 FROM VC_SAT_PROFILE p WHERE p.dv_hashkey_hub_customer = c.dv_hashkey_hub_customer AND tier = 'a')
  GROUP BY 1`;

function shop(query = RULE, code = "LTRIM(number, '0')") {
  const snapshots = { from: "2026-01-01", every: ["day"] };
  const model = {
    vault: { name: "shop", database: "SHOP" },
    sources: {
      crm: {
        table: "RAW.CRM.CUSTOMERS",
        where: "op <> 'X'",
        derive: { code: { type: "varchar", sql: code } },
        appliedAt: "at",
        columns: { number: "varchar", name: "varchar", tier: "varchar", op: "varchar", at: "date" },
      },
      core: { columns: { owner: "varchar", account_no: "number", balance: "number(18,2)" } },
      exposure: { query, columns: { customer_no: "varchar", total: "number(18,2)", accounts: "number" } },
    },
    hubs: { customer: { keys: ["customer_no"], sources: { crm: ["code"] } }, account: { keys: ["account_no"] } },
    links: {
      holds: { hubs: ["customer", "account"], sources: { core: { customer: ["owner"], account: ["account_no"] } } },
    },
    satellites: {
      profile: { hub: "customer", source: "crm", attributes: ["name", "tier"] },
      holding: { link: "holds", source: "core", attributes: { amount: "balance" } },
      risk: { hub: "customer", source: "exposure", attributes: ["total", "accounts"] },
    },
    pits: {
      stored: { hub: "customer", satellites: ["profile"], snapshots },
      dynamic: { hub: "customer", satellites: ["profile"], snapshots, targetLag: "1 hour" },
    },
    bridges: { owned: { hub: "customer", links: ["holds"], snapshots } },
  };
  return folder({ "vault.yaml": JSON.stringify(model) });
}

const id = ({ table, column }: { table: string; column: string }): string => `${table}.${column}`;
const sourcesOf = async (name: string, query?: string): Promise<string[]> =>
  (await shop(query).json("lineage", name)).sources.map(id).sort();

test.each([
  ["SAT_PROFILE.TIER", ["CRM.TIER"]],
  ["satellites.holding.amount", ["CORE.BALANCE"]],
  ["shop.vault.vh_sat_profile.dv_applied_timestamp_end", ["CRM.AT"]],
  ["profile.dv_hashdiff", ["CRM.NAME", "CRM.TIER"]],
  ["hub_customer.customer_no", ["CORE.OWNER", "CRM.NUMBER"]],
  ["LNK_HOLDS.DV_HASHKEY_LNK_HOLDS", ["CORE.ACCOUNT_NO", "CORE.OWNER"]],
  ["risk.total", ["CORE.BALANCE"]],
  ["PIT_STORED_DAILY.PROFILE_DV_APPLIED_TIMESTAMP", ["CRM.AT"]],
  ["PIT_DYNAMIC_DAILY.PROFILE_DV_APPLIED_TIMESTAMP", ["CRM.AT"]],
  ["BDG_OWNED_DAILY.DV_HASHKEY_HUB_ACCOUNT", ["CORE.ACCOUNT_NO"]],
  ["SAT_PROFILE.DV_LOAD_TIMESTAMP", []],
])("%s comes from %j", async (name, sources) => expect(await sourcesOf(name)).toEqual(sources));

test.each([
  ["SELECT name AS total FROM SAT_PROFILE UNION ALL SELECT amount FROM SAT_HOLDING", ["CORE.BALANCE", "CRM.NAME"]],
  ["SELECT name AS total FROM SAT_PROFILE EXCEPT SELECT amount FROM SAT_HOLDING", ["CRM.NAME"]],
  ["SELECT LENGTH(name) AS n, n + 1 AS total FROM SAT_PROFILE", ["CRM.NAME"]],
  ["SELECT * RENAME tier AS total FROM SAT_PROFILE", ["CRM.TIER"]],
  ["SELECT f.value AS total FROM SAT_PROFILE, LATERAL FLATTEN(INPUT => SPLIT(name, ' ')) f", ["CRM.NAME"]],
  ["SELECT (SELECT MAX(amount) FROM SAT_HOLDING) AS total FROM SAT_PROFILE", ["CORE.BALANCE"]],
  [
    "WITH sat_profile (name) AS (SELECT amount FROM SAT_HOLDING) SELECT name AS total FROM sat_profile",
    ["CORE.BALANCE"],
  ],
])("through %s", async (query, sources) => {
  expect(await sourcesOf("risk.total", `SELECT 'c' AS customer_no, total, 1 AS accounts FROM (${query})`)).toEqual(
    sources,
  );
});

test("a source column is followed to all that it feeds, and to no more", async () => {
  const fed = (await shop().json("lineage", "core.balance")).downstream.map(({ to }: { to: never }) => id(to));
  expect(fed).toEqual(expect.arrayContaining(["SAT_HOLDING.DV_HASHDIFF", "EXPOSURE.TOTAL", "VC_SAT_RISK.TOTAL"]));
  expect(fed).not.toContain("SAT_RISK.ACCOUNTS");
});

test("a filter is shown as deciding rows", async () => {
  expect((await shop().json("lineage", "crm.tier")).influences).toEqual([
    { from: { table: "VC_SAT_PROFILE", column: "TIER" }, table: "EXPOSURE", via: "filter" },
  ]);
});

test("the text shows each step, with the expression of a derived column", async () => {
  const { stdout } = await shop().dv("lineage", "SAT_PROFILE.DV_HASHKEY_HUB_CUSTOMER");
  expect(stdout).toMatch(/└─ CRM.CODE = LTRIM\(number, '0'\) {2}\(hash\)\n +└─ CRM.NUMBER {2}\(expression\)/);
});

test("a wrong name is refused with the nearest one", async () => {
  const { status, stderr } = await shop().dv("lineage", "crm.teir");
  expect([status, stderr]).toEqual([1, expect.stringContaining('Did you mean "CRM.TIER"?')]);
});

test("every edge of the export joins two of its columns", async () => {
  const { tables, edges } = await shop().json("lineage");
  const columns = tables.flatMap(({ name, columns }: { name: string; columns: { name: string }[] }) =>
    columns.map((column) => `${name}.${column.name}`),
  );
  expect(edges.length).toBeGreaterThan(50);
  for (const { from, to } of edges) expect(columns).toEqual(expect.arrayContaining([id(from), id(to)]));
});

test("SQL that dv cannot parse is traced by its words", async () => {
  const query = "SELECT tier AS total FROM SAT_PROFILE AT (OFFSET => -60) WHERE name <> 'amount'";
  expect(await sourcesOf("risk.total", query)).toEqual(["CRM.NAME", "CRM.TIER"]);
  const { sources } = await shop(RULE, "REDUCE(SPLIT(number, '-'), '', (a, b) -> a || b)").json("lineage", "crm.code");
  expect(sources.map(id)).toEqual(["CRM.NUMBER"]);
});

// https://openlineage.io/docs/spec/facets/dataset-facets/column_lineage_facet
test("OpenLineage names real tables and columns only", async () => {
  const events = await shop().json("lineage", "--format", "openlineage", "--namespace", "snowflake://org-account");
  const event = events.find(({ job }: { job: { name: string } }) => job.name === "SHOP.VAULT.SAT_PROFILE");
  const crm = { namespace: "snowflake://org-account", name: "RAW.CRM.CUSTOMERS" };
  expect(event).toMatchObject({ schemaURL: expect.stringContaining("JobEvent"), inputs: [crm] });
  expect(event.outputs[0].facets.columnLineage).toMatchObject({
    fields: {
      TIER: { inputFields: [{ ...crm, field: "TIER", transformations: [{ type: "DIRECT", subtype: "IDENTITY" }] }] },
      DV_HASHKEY_HUB_CUSTOMER: { inputFields: [{ ...crm, field: "NUMBER", transformations: [{ masking: true }] }] },
    },
    dataset: [{ ...crm, field: "OP", transformations: [{ type: "INDIRECT", subtype: "FILTER" }] }],
  });
});
