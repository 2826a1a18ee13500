// A Kappa vault on the three default warehouses gets one row a minute, and its scheduler starts the runs.
import { deepStrictEqual } from "node:assert";
import { table } from "./figures";
import { withVault } from "./local-vault";

const MINUTES = 5;
const MINUTE = 60_000;

const snapshots = { from: new Date(Date.now() - 7 * 1440 * MINUTE).toISOString().slice(0, 10), every: ["day"] };

const modelWith = (pit: object): object => ({
  sources: {
    crm: { appliedAt: "at", columns: { id: "varchar", tier: "number", at: "timestamp_ntz" } },
    visits: { appliedAt: "at", columns: { id: "varchar", shop: "varchar", at: "timestamp_ntz" } },
  },
  hubs: { customer: { keys: ["id"], sources: { crm: ["id"] } }, shop: { keys: ["shop"] }, guest: { keys: ["id"] } },
  links: { visit: { hubs: ["guest", "shop"], sources: { visits: { guest: ["id"], shop: ["shop"] } } } },
  satellites: { customer: { hub: "customer", source: "crm", attributes: ["tier"] } },
  pits: { customer: { hub: "customer", satellites: ["customer"], snapshots, ...pit } },
});

const customer = { stored: "SAT_CUSTOMER", row: (minute: number) => `CRM SELECT 'C1', ${minute}, SYSDATE()` };
const visit = { stored: "LNK_VISIT", row: (minute: number) => `VISITS SELECT 'G1', 'S${minute}', SYSDATE()` };

const CASES = [
  { name: "A row for a link", pit: {}, ...visit },
  { name: "A row for a satellite under a PIT", pit: {}, ...customer },
  { name: "The same, where the PIT has a `schedule`", pit: { schedule: "1 day" }, ...customer },
];

export async function benchTrickle(): Promise<string> {
  const rows = [];
  for (const { name, pit, stored, row } of CASES) {
    const counts = await withVault(modelWith(pit), { mode: "kappa" }, async ({ account, connection, run }) => {
      const firstRow = async (query: string): Promise<number[]> =>
        (await connection.execute(query)).rows[0]?.map(Number) ?? [];
      for (const source of [customer, visit]) await connection.execute(`INSERT INTO LANDING.${source.row(0)}`);
      await run();
      const [before = NaN] = await firstRow(`SELECT COUNT(*) FROM ${stored}`);
      const scheduler = await account.scheduler();
      account.advanceClock(MINUTE);
      await connection.execute("SET began = CURRENT_TIMESTAMP()");
      for (let minute = 1; minute <= MINUTES; minute++) {
        await connection.execute(`INSERT INTO LANDING.${row(minute)}`);
        deepStrictEqual(
          (await scheduler.runDue()).map(({ state, error }) => error ?? state),
          ["SUCCEEDED"],
        );
        account.advanceClock(MINUTE);
      }
      deepStrictEqual(await firstRow(`SELECT COUNT(*) FROM ${stored}`), [before + MINUTES]);
      return firstRow(`
        SELECT COUNT(*) / ${MINUTES}, COUNT(WAREHOUSE_SIZE) / ${MINUTES},
          COUNT(DISTINCT IFF(WAREHOUSE_SIZE IS NULL, NULL, WAREHOUSE_NAME))
        FROM TABLE(INFORMATION_SCHEMA.QUERY_HISTORY(END_TIME_RANGE_START => $began, RESULT_LIMIT => 10000))
        WHERE USER_NAME = 'SYSTEM' AND QUERY_TYPE NOT IN ('UNKNOWN', 'EXECUTE_IMMEDIATE', 'CALL')`);
    });
    rows.push([name, ...counts]);
  }
  return table(["Each minute", "Statements in a run", "On a warehouse", "Warehouses woken, of 3"], rows);
}
