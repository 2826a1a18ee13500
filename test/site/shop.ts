export const HOSTILE = `</title></script><img src=x onerror="document.body.remove()"> & loyalty`;
export const LONG_NAME = "the_postcode_of_the_address_that_the_last_invoice_was_sent_to_before_the_customer_moved";

export const SHOP = {
  vault: { name: "shop", database: "SHOP" },
  sources: {
    crm: {
      appliedAt: "at",
      columns: { customer_no: "varchar", tier: "varchar", "<b>net</b>": "number", [LONG_NAME]: "varchar", at: "date" },
    },
    totals: {
      query: `SELECT tier, COUNT(*) AS headcount FROM VC_SAT_PROFILE GROUP BY tier`,
      columns: { tier: "varchar", headcount: "number" },
    },
  },
  hubs: {
    customer: { keys: ["customer_no"], sources: { crm: ["customer_no"] } },
    "../up": { keys: ["customer_no"], sources: { crm: ["customer_no"] } },
  },
  links: {
    knows: {
      hubs: { one: "customer", other: "customer" },
      sources: { crm: { one: ["customer_no"], other: ["tier"] } },
    },
  },
  satellites: {
    profile: { hub: "customer", source: "crm", description: HOSTILE, attributes: ["tier", "<b>net</b>", LONG_NAME] },
    referral: { link: "knows", source: "crm", attributes: ["<b>net</b>"] },
  },
  references: { tier_size: { source: "totals", keys: ["tier"], attributes: ["headcount"] } },
  dimensions: {
    customer: { hub: "customer", type: 2, attributes: { profile: { level: "tier" } } },
    date: { from: "2026-01-01", to: "2026-01-31" },
  },
  facts: {
    referrals: {
      satellite: "referral",
      description: HOSTILE,
      measures: ["<b>net</b>"],
      dimensions: { one: "customer", other: "customer" },
    },
  },
};
