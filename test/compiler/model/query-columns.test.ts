import { checkModel } from "../../../compiler/model";

function problemsOf(query: string): string[] {
  const { problems } = checkModel({
    vault: { name: "shop", database: "SHOP" },
    sources: {
      crm: { columns: { id: "varchar", tier: "varchar", doc: "variant" } },
      rule: { query, columns: { id: "varchar" } },
    },
    hubs: { customer: { keys: ["id"] }, chosen: { keys: ["id"], sources: { rule: ["id"] } } },
    satellites: { profile: { hub: "customer", source: "crm", attributes: ["tier", "doc"] } },
    pits: { p: { hub: "customer", satellites: ["profile"], snapshots: { from: "2026-01-01", every: ["day"] } } },
  });
  return problems.map(({ severity, rule, message }) => `${severity} ${rule}: ${message}`);
}

test.each([
  ["SELECT tierr AS id FROM VC_SAT_PROFILE", /^warning unknown-column: .* TIERR\. Did you mean "TIER"/],
  ["SELECT id FROM HUB_CUSTOMER WHERE tier = 'gold'", /column TIER\./],
  ["SELECT id FROM HUB_CUSTOMER JOIN SAT_PROFILE USING (dv_hashkey_customer)", /"DV_HASHKEY_HUB_CUSTOMER"/],
])("warns about %s", (query, problem) => {
  expect(problemsOf(query)).toEqual([expect.stringMatching(problem)]);
});

test.each([
  "SELECT doc:a.b AS id FROM VH_SAT_PROFILE WHERE DATEADD(day, 1, dv_applied_timestamp_end) > CURRENT_DATE",
  "WITH c (a) AS (SELECT tier FROM SAT_PROFILE) SELECT a || b AS id FROM c, (SELECT 1) AS d (b) ORDER BY id",
  "SELECT id FROM (SELECT * RENAME tier AS id FROM SAT_PROFILE)",
  "SELECT f.value AS id FROM SAT_PROFILE, LATERAL FLATTEN(doc) f",
  "SELECT snapshot_date AS id FROM PIT_P_DAILY",
])("accepts %s", (query) => {
  expect(problemsOf(query)).toEqual([]);
});
