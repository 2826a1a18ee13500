// The small vault that `dv init` writes when it has nothing to draft from.
import type { Files } from "./project";

export const SAMPLE_MODEL = `# Each source gets a landing table. With \`table: DATABASE.SCHEMA.TABLE\` it reads one of yours instead.
sources:
  customers:
    appliedAt: changed_at # when the row was true
    columns: {customer_no: varchar, name: varchar, tier: varchar, changed_at: date}
  orders:
    appliedAt: ordered_at
    columns: {order_no: varchar, customer_no: varchar, total: "number(12,2)", ordered_at: timestamp_ntz}

# A hub lists the business keys of one kind of thing.
hubs:
  customer: {keys: [customer_no], sources: {customers: [customer_no]}}
  order: {keys: [order_no], sources: {orders: [order_no]}}

# A link lists which of them belong together.
links:
  customer_order:
    hubs: [customer, order]
    sources: {orders: {customer: [customer_no], order: [order_no]}}

# A satellite keeps every version of what one source says about them.
satellites:
  customer_profile: {hub: customer, source: customers, attributes: [name, tier]}
  order_total: {hub: order, source: orders, attributes: [total]}
`;

export function sampleFiles(modelPath: string): Files {
  return {
    "data/customers.csv": `customer_no,name,tier,changed_at
C1,Ann Weber,silver,2026-01-05
C2,Bo Lindqvist,silver,2026-01-05
C1,Ann Weber,gold,2026-02-01
`,
    "data/orders.csv": `order_no,customer_no,total,ordered_at
O-100,C1,129.90,2026-01-12 09:30:00
O-101,C2,18.50,2026-01-20 17:05:00
O-102,C1,640.00,2026-01-31 11:45:00
`,
    "scenarios/customers.yaml": `# dv test scenarios
model: ${JSON.stringify(`../${modelPath}`)}
cases:
  - name: only a change is a new version
    steps:
      - load: {customers: [{customer_no: C1, tier: silver, changed_at: 2026-01-01}]}
      - load: {customers: [{customer_no: C1, tier: silver, changed_at: 2026-01-02}]}
      - load: {customers: [{customer_no: C1, tier: gold, changed_at: 2026-01-03}]}
      - query: SELECT tier, dv_applied_timestamp FROM VH_SAT_CUSTOMER_PROFILE
        rows: [[silver, 2026-01-01], [gold, 2026-01-03]]
`,
  };
}

/** The commands to try it with. */
export const SAMPLE_STEPS = [
  "test scenarios",
  "up",
  "land customers data/customers.csv",
  "land orders data/orders.csv",
  "run",
  "history customer C1",
];
