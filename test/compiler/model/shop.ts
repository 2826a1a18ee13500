export const shop = {
  vault: { name: "shop", database: "SHOP" },
  sources: {
    crm: {
      appliedAt: "at",
      columns: { customer_no: "varchar(20)", name: "varchar", score: "float", at: "timestamp_ntz" },
    },
    core: {
      appliedAt: "at",
      columns: { owner_no: "varchar", account_no: "number", balance: "number(18,2)", at: "date" },
    },
  },
  hubs: { customer: { keys: ["customer_no"], sources: { crm: ["customer_no"] } }, account: { keys: ["account_no"] } },
  links: {
    holding: { hubs: ["customer", "account"], sources: { core: { customer: ["owner_no"], account: ["account_no"] } } },
  },
  satellites: {
    profile: { hub: "customer", source: "crm", attributes: ["name"] },
    holding: { link: "holding", source: "core", attributes: { amount: "balance" } },
  },
};

type Data = Record<string, unknown>;

/** A copy of a model with values set by their dotted paths. `undefined` removes one. */
export function changed(changes: Data, model: Data = shop): Data {
  const copy: Data = JSON.parse(JSON.stringify(model));
  for (const [path, value] of Object.entries(changes)) {
    const keys = path.split(".");
    const last = keys.pop()!;
    const holder = keys.reduce((above, key) => (above[key] ??= {}) as Data, copy);
    if (value === undefined) Reflect.deleteProperty(holder, last);
    else holder[last] = JSON.parse(JSON.stringify(value));
  }
  return copy;
}
