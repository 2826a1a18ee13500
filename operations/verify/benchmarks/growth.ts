// Each kind of loader at one size and at ten times that. A full extract changes 2% of the keys, and lacks 1%.
import { strictEqual } from "node:assert";
import { TimedVault, numbers, type BenchOptions } from "./timed-vault";

const onCustomer = { hub: "customer", source: "crm" };
const SATELLITES = {
  standard: { ...onCustomer, attributes: ["shop"] },
  repair: { ...onCustomer, attributes: ["shop"], lateRows: "repair" },
  non_historized: { ...onCustomer, kind: "nonHistorized", attributes: ["shop"] },
  multi_active: { ...onCustomer, kind: "multiActive", attributes: ["shop"] },
  dependent_child: { ...onCustomer, kind: "dependentChild", childKeys: ["region"], attributes: ["shop"] },
  status: { ...onCustomer, kind: "status" },
  record_tracking: { ...onCustomer, kind: "recordTracking" },
  effectivity: { link: "visit", source: "crm", kind: "effectivity", drivingKey: ["customer"] },
};

/** The rows that each task must insert, for every hundred keys. */
export const INSERTED_PER_HUNDRED = {
  HUB_CUSTOMER: 0,
  LNK_VISIT: 2,
  SAT_STANDARD: 2,
  SAT_REPAIR: 2,
  SAT_NON_HISTORIZED: 99,
  SAT_MULTI_ACTIVE: 2,
  SAT_DEPENDENT_CHILD: 2,
  SAT_STATUS: 1,
  SAT_RECORD_TRACKING: 99,
  SAT_EFFECTIVITY: 5,
  REF_CODES: 2,
  PIT_CUSTOMER: 2,
  BDG_VISITS: 2,
};

/** Each table waits for the one before, so that no two are timed at once. */
const TABLES = Object.keys(INSERTED_PER_HUNDRED);
const after = (table: string): { after: string[] } => ({ after: TABLES.slice(0, TABLES.indexOf(table)).slice(-1) });

/** The first load builds both days, so the second has to correct one. */
const snapshots = { from: "2026-01-01", to: "2026-01-02", every: ["day"] };

export const EVERY_KIND = {
  sources: {
    crm: {
      appliedAt: "at",
      extract: "full",
      columns: { id: "varchar", region: "number", shop: "varchar", at: "date" },
    },
  },
  hubs: { customer: { keys: ["id"], sources: { crm: ["id"] } }, shop: { keys: ["shop"], after: ["HUB_CUSTOMER"] } },
  links: { visit: { hubs: ["customer", "shop"], sources: { crm: { customer: ["id"], shop: ["shop"] } } } },
  satellites: Object.fromEntries(
    Object.entries(SATELLITES).map(([name, satellite]) => [
      name,
      { ...satellite, ...after(`SAT_${name.toUpperCase()}`) },
    ]),
  ),
  references: { codes: { source: "crm", keys: ["id"], attributes: ["shop"], history: true, ...after("REF_CODES") } },
  pits: { customer: { hub: "customer", satellites: ["standard"], snapshots, ...after("PIT_CUSTOMER") } },
  bridges: { visits: { hub: "customer", links: ["visit"], snapshots, ...after("BDG_VISITS") } },
};

export function extract(keys: number, day: 1 | 2): string {
  const moves = day === 2 ? "IFF(MOD(n, 50) = 0, 1, 0)" : "0";
  return `
    INSERT INTO LANDING.CRM
    SELECT 'C-' || n, MOD(n, 7), 'S-' || MOD(n + ${moves}, 4999), '2026-01-0${day}'::DATE FROM ${numbers(keys)}
    ${day === 2 ? "WHERE MOD(n, 100) <> 1" : ""}`;
}

export async function benchGrowth(options: BenchOptions): Promise<void> {
  // A cold start would slow the small size, and flatter the ratios.
  await secondLoad(options, 100);
  const [small, large] = [await secondLoad(options, options.keys / 10), await secondLoad(options, options.keys)];
  for (const [index, table] of TABLES.entries()) {
    options.report({
      work: `${table} at ${options.keys} rows`,
      seconds: large[index] ?? NaN,
      baseline: "a tenth of the rows",
      baselineSeconds: small[index] ?? NaN,
      target: 12,
    });
  }
}

function secondLoad(options: BenchOptions, keys: number): Promise<number[]> {
  return TimedVault.use(options, EVERY_KIND, async (timed) => {
    await timed.run(extract(keys, 1));
    await timed.load();
    await timed.run("TRUNCATE TABLE LANDING.CRM", extract(keys, 2));
    const inserted = await timed.load();
    const seconds = [];
    for (const [table, share] of Object.entries(INSERTED_PER_HUNDRED)) {
      strictEqual(inserted.get(`TASK_LOAD_${table}`), (share * keys) / 100, `${table} took a wrong number of rows.`);
      seconds.push(await timed.secondsOf(`TASK_LOAD_${table}`));
    }
    return seconds;
  });
}
