import type { Edit } from "../../support/deployer";

/** A customer dimension of type 2, and the balances that join it. */
export const withStar =
  (shared: object = {}): Edit =>
  (model) => {
    const attributes = { profile: { name: { description: "As she's {{ called }}" } } };
    model.dimensions = { customer: { hub: "customer", type: 2, attributes, description: "Who buys", ...shared } };
    model.facts = {
      balances: { satellite: "holding", measures: ["balance"], dimensions: { customer: "customer" }, ...shared },
    };
  };
